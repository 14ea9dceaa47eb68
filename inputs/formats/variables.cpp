#include "inputs/formats/variables.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "inputs/limits.hpp"
#include "inputs/words.hpp"

namespace diasolve {
namespace {

using Choice = std::vector<const Variable*>;

/// "Problem.A" and "/Problem/A" are the same variable.
std::string as_path(std::string name) {
  std::replace(name.begin(), name.end(), '.', '/');
  return name.starts_with('/') ? name : '/' + name;
}

Choice named(const std::vector<Variable>& variables, const std::string& name) {
  const std::string path = as_path(name);
  return select(variables, [&](const Variable& other) { return as_path(other.name) == path; });
}

/// The variable `name` beside a matrix called A; null if there is none.
const Variable* companion(const std::vector<Variable>& variables, const Variable& matrix,
                          const std::string& name) {
  const std::string path = as_path(matrix.name);
  if (!path.ends_with("/A")) return nullptr;
  const Choice found = named(variables, path.substr(0, path.size() - 1) + name);
  return found.size() == 1 && found[0]->shape.rows != 0 ? found[0] : nullptr;
}

bool fits(const Variable& variable, const Request& request) {
  const Shape& shape = variable.shape;
  if (request.wanted == Wanted::vectors) {
    return (shape.rows == request.known_rows) != (shape.columns == request.known_rows);
  }
  return shape.rows > 1 && shape.columns > 1;
}

Choice candidates(const std::vector<Variable>& variables, const Request& request) {
  if (!request.variable.empty()) {
    const Choice exact = named(variables, request.variable);
    const std::string ending = as_path(request.variable);
    const auto ends_so = [&](const Variable& other) {
      return as_path(other.name).ends_with(ending);
    };
    return exact.empty() ? select(variables, ends_so) : exact;
  }
  if (variables.size() == 1) return {variables.data()};
  const bool matrix = request.wanted == Wanted::matrix;
  if (Choice usual = named(variables, matrix ? "Problem.A" : "Problem.b"); !usual.empty()) {
    return usual;
  }
  Choice fitting = select(variables, [&](const Variable& other) { return fits(other, request); });
  if (const Choice system = named(variables, "A"); matrix && system.size() == 1) {
    std::erase(fitting, companion(variables, *system[0], "b"));
    std::erase(fitting, companion(variables, *system[0], "x0"));
    if (fitting.empty()) return {system[0]};
  }
  if (!fitting.empty()) return fitting;
  return select(variables, [](const Variable& other) { return other.shape.rows >= 0; });
}

const Variable& choose(const std::string& file, const std::vector<Variable>& variables,
                       const Request& request) {
  const Choice chosen = candidates(variables, request);
  if (chosen.size() == 1) return *chosen[0];
  std::vector<std::string> choices;
  for (const Variable& variable : variables) {
    if (variable.shape.rows < 0) continue;
    choices.push_back(
        fmt::format("{} ({} x {})", variable.name, variable.shape.rows, variable.shape.columns));
  }
  refuse_with_choices(file,
                      chosen.empty() && !request.variable.empty()
                          ? "has no variable " + excerpt(request.variable)
                          : "holds several arrays",
                      choices);
}

}  // namespace

Variable unreadable_variable(const std::string& name, const std::string& reason) {
  return {
      name, {.rows = -1}, [reason](const std::string& full, EntrySink&) { refuse(full, reason); }};
}

Variable non_numeric_variable(const std::string& name) {
  return unreadable_variable(name, "is not an array of numbers; name one that is");
}

Variable many_dimensional_variable(const std::string& name) {
  return unreadable_variable(name, "has more than two dimensions; save it as a matrix or a vector");
}

void refuse_with_choices(const std::string& file, const std::string& cause,
                         const std::vector<std::string>& choices) {
  if (choices.empty()) refuse(file, "holds no matrix or vector of numbers; give a file that does");
  constexpr std::size_t most_listed = 30;
  std::string list;
  for (std::size_t place = 0; place < std::min(choices.size(), most_listed); ++place) {
    list += (place == 0 ? "" : ", ") + printable(choices[place]);
  }
  if (choices.size() > most_listed)
    list += fmt::format(" and {} more", choices.size() - most_listed);
  refuse(file, fmt::format("{}; pick one with {}:NAME, from {}", cause, file, list));
}

void check_variable_count(const std::string& file, std::size_t count) {
  if (count <= limits::members) return;
  refuse(file, fmt::format("is past the limit of {} variables; save the one you need by itself",
                           limits::members));
}

void read_variable(const std::string& file, const std::vector<Variable>& variables,
                   const Request& request, Contents& contents) {
  const auto read = [&](const Variable* variable, Part part) {
    if (variable == nullptr) return;
    variable->read(file + ":" + printable(variable->name), contents[part]);
  };
  const Variable& chosen = choose(file, variables, request);
  read(&chosen, main_part);
  if (request.wanted != Wanted::matrix) return;
  if (request.right_hand_sides) read(companion(variables, chosen, "b"), right_hand_side_part);
  const Variable* guess = companion(variables, chosen, "x0");
  if (guess != nullptr && guess->shape.rows > 0) read(guess, guess_part);
}

}  // namespace diasolve
