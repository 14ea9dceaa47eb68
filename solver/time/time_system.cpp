#include "solver/time/time_system.hpp"

#include <algorithm>
#include <cmath>

#include "support/agreement.hpp"

namespace diasolve {

Forcing::Forcing(const RowBlock& input_matrix, Signal signal)
    : input_count_(input_matrix.columns), signal_(std::move(signal)) {
  input_matrix.for_each_entry([&](GlobalIndex row, GlobalIndex input, double weight) {
    if (weight != 0)
      terms_.push_back(
          {static_cast<Index>(row - input_matrix.rows.first), static_cast<Index>(input), weight});
  });
}

double Forcing::largest_weight() const {
  double largest = 0;
  for (const Term& term : terms_) largest = std::max(largest, std::abs(term.weight));
  return largest;
}

void Forcing::add_to(Vector& y, RowFactors scale, double time) const {
  if (terms_.empty()) return;
  std::vector<double> inputs(input_count_);
  signal_(time, inputs);
  for (const auto [row, input, weight] : terms_) {
    y.on_host()[row] +=
        (scale.of_row ? scale.of_row->on_host()[row] : scale.of_all) * (weight * inputs[input]);
  }
}

bool is_diagonal(const System* matrix) {
  if (!matrix) return true;
  bool off_diagonal = false;
  matrix->view().for_each_entry([&](Index row, GlobalIndex column, double value) {
    off_diagonal = off_diagonal || (value != 0 && column != matrix->rows().first + row);
  });
  return !on_any_rank(matrix->comm(), off_diagonal);
}

std::vector<double> diagonal_of(const TimeSystem& system, const System* matrix, double absent) {
  return matrix ? diagonal_of(matrix->view()) : std::vector(system.initial.size(), absent);
}

std::optional<std::vector<double>> massless_rows(const TimeSystem& system) {
  if (!system.mass || system.mass->traits().empty_rows == 0) return {};
  std::vector<double> marks = largest_entries(system.mass->view());
  for (double& mark : marks) mark = mark == 0 ? 1 : 0;
  return marks;
}

}  // namespace diasolve
