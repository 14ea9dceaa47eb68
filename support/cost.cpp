#include "support/cost.hpp"

#include <algorithm>

namespace diasolve {

SimulatedCost& SimulatedCost::operator+=(const SimulatedCost& more) {
  cycles += more.cycles;
  seconds += more.seconds;
  joules += more.joules;
  link_bytes += more.link_bytes;
  link_seconds += more.link_seconds;
  operations += more.operations;
  memory_bytes += more.memory_bytes;
  for (const Figure& figure : more.figures) {
    const auto found = std::ranges::find(figures, figure.name, &Figure::name);
    if (found == figures.end()) {
      figures.push_back(figure);
    } else {
      found->value += figure.value;
    }
  }
  return *this;
}

}  // namespace diasolve
