#include "solver/time/time_system.hpp"

#include <algorithm>
#include <cmath>

#include "support/agreement.hpp"

namespace diasolve {

Forcing::Forcing(const RowBlock& input_matrix, std::shared_ptr<const InputSignal> signal)
    : input_count_(input_matrix.columns), signal_(std::move(signal)) {
  input_matrix.for_each_entry([&](GlobalIndex row, GlobalIndex input, double weight) {
    if (weight != 0)
      terms_.push_back(
          {static_cast<Index>(row - input_matrix.rows.first), static_cast<Index>(input), weight});
  });
  for (const Term& term : terms_) {
    if (rows_.empty() || rows_.back() != term.row) rows_.push_back(term.row);
  }
  loads_.resize(rows_.size());
}

double Forcing::largest() const {
  double largest = 0;
  for (const Term& term : terms_) largest = std::max(largest, std::abs(term.weight));
  return signal_ ? largest * signal_->peak() : 0;
}

std::vector<double> Forcing::at(double time) const {
  std::vector<double> inputs(input_count_);
  if (signal_) signal_->evaluate(time, inputs);
  return inputs;
}

std::vector<Stretch> Forcing::over(const TimeStep& step) const {
  std::vector<Stretch> inputs(input_count_);
  if (signal_) signal_->describe(step.start, step.end, inputs);
  return inputs;
}

void Forcing::add_to(Vector& y, RowFactors scale, std::span<const double> inputs) const {
  if (terms_.empty()) return;
  const std::span<const double> factors =
      scale.of_row ? scale.of_row->on_host() : std::span<const double>();
  auto term = terms_.begin();
  for (std::size_t i = 0; i < rows_.size(); ++i) {
    double sum = 0;
    for (; term != terms_.end() && term->row == rows_[i]; ++term) {
      sum += term->weight * inputs[term->input];
    }
    loads_[i] = (scale.of_row ? factors[rows_[i]] : scale.of_all) * sum;
  }
  y.add_to_rows(rows_, loads_);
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
  return matrix ? matrix->view().diagonal() : std::vector(system.initial.size(), absent);
}

std::vector<double> row_sizes(const TimeSystem& system, const System* matrix) {
  std::vector<double> sums(system.initial.size(), matrix ? 0 : 1);
  if (!matrix) return sums;
  matrix->view().for_each_entry(
      [&](Index row, GlobalIndex, double value) { sums[row] += std::abs(value); });
  return sums;
}

std::optional<std::vector<double>> massless_rows(const TimeSystem& system) {
  if (!system.mass || system.mass->traits().empty_rows == 0) return {};
  std::vector<double> marks = system.mass->view().largest_entries();
  for (double& mark : marks) mark = mark == 0 ? 1 : 0;
  return marks;
}

}  // namespace diasolve
