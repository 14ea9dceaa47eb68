#include "inputs/signal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>
#include <numbers>

#include "support/checksum.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"
#include "support/options.hpp"

namespace diasolve {
namespace {

double frequency_in(const std::string& name, const std::string& source) {
  const Option frequency{.name = fmt::format("-signal {}:HZ", name),
                         .kind = Option::Kind::real,
                         .help = fmt::format("a frequency, as in {}:50", name),
                         .least = std::numeric_limits<double>::min()};
  Settings settings;
  settings.set(frequency, source.substr(std::min(name.size() + 1, source.size())));
  return settings.real(frequency);
}

}  // namespace

Signal::Signal(MPI_Comm comm, const std::string& source, std::int64_t inputs) : source_(source) {
  const std::string name = source.substr(0, source.find(':'));
  if (source == "step") {
    shape_ = Shape::step;
  } else if (name == "sine" || name == "ricker") {
    shape_ = name == "sine" ? Shape::sine : Shape::ricker;
    hertz_ = frequency_in(name, source);
  } else {
    try {
      table_ = read_table(comm, source);
    } catch (const Error& error) {
      throw InputError(
          fmt::format("-signal takes step, sine:HZ, ricker:HZ or a file: {}", error.what()));
    }
    for (GlobalIndex row = 0; row < table_.rows; ++row) times_.push_back(table_.at(row, 0));
    check_table(inputs);
  }
}

std::string Signal::place(GlobalIndex row) const {
  return table_.lines.empty() ? fmt::format("{}, row {}", source_, row + 1)
                              : fmt::format("{}, line {}", source_, table_.lines[row]);
}

void Signal::check_table(std::int64_t inputs) const {
  if (table_.columns != inputs + 1) {
    throw InputError(fmt::format(
        "-signal: {} has {}, but needs {}: the time, then one for each of B's {}", source_,
        counted(table_.columns, "column"), inputs + 1, counted(inputs, "input")));
  }
  if (const auto back = std::ranges::is_sorted_until(times_); back != times_.end()) {
    throw InputError(
        fmt::format("-signal: {}: time goes backwards, from {} to {}; sort the rows by time",
                    place(back - times_.begin()), back[-1], back[0]));
  }
  if (times_.front() > 0) {
    throw InputError(fmt::format(
        "-signal: {}: the signal starts at time {}, and the run at 0; add a row for time 0",
        place(0), times_.front()));
  }
}

void Signal::require_until(double time) const {
  if (shape_ != Shape::table || times_.back() >= time * (1 - 1e-12)) return;
  throw InputError(fmt::format(
      "-signal: {}: the signal ends at time {}, too soon for a run to {}; extend it, or "
      "lower -ts_max_time",
      place(table_.rows - 1), times_.back(), time));
}

void Signal::evaluate(double time, std::span<double> inputs) const {
  using std::numbers::pi;
  switch (shape_) {
    case Shape::step:
      std::ranges::fill(inputs, 1);
      return;
    case Shape::sine:
      std::ranges::fill(inputs, std::sin(2 * pi * hertz_ * time));
      return;
    case Shape::ricker: {
      // The peak comes one period in, where the wavelet has all but started from rest.
      const double square = std::pow(pi * (hertz_ * time - 1), 2);
      std::ranges::fill(inputs, (1 - 2 * square) * std::exp(-square));
      return;
    }
    case Shape::table:
      break;
  }
  const GlobalIndex later = std::ranges::upper_bound(times_, time) - times_.begin();
  const GlobalIndex earlier = std::max<GlobalIndex>(later - 1, 0);
  const bool between = later > 0 && later < table_.rows;
  const double weight = between ? (time - times_[earlier]) / (times_[later] - times_[earlier]) : 0;
  for (std::size_t input = 0; input < inputs.size(); ++input) {
    inputs[input] = std::lerp(table_.at(earlier, input + 1),
                              table_.at(between ? later : earlier, input + 1), weight);
  }
}

double Signal::longest_step(double time) const {
  const bool waving = shape_ == Shape::sine || (shape_ == Shape::ricker && hertz_ * time < 3);
  if (waving) return 0.1 / hertz_;
  // A step that was aimed at a row's time may have ended a rounding short of it.
  const auto next = std::ranges::upper_bound(times_, time * (1 + 1e-14));
  return next == times_.end() ? std::numeric_limits<double>::infinity() : *next - time;
}

double Signal::peak() const {
  double largest = shape_ == Shape::table ? 0 : 1;
  for (GlobalIndex row = 0; row < table_.rows; ++row) {
    for (GlobalIndex column = 1; column < table_.columns; ++column) {
      largest = std::max(largest, std::abs(table_.at(row, column)));
    }
  }
  return largest;
}

std::uint64_t Signal::fingerprint(double time) const {
  GlobalIndex rows = std::ranges::upper_bound(times_, time) - times_.begin();
  // Between two rows, the later has shaped the signal too.
  if (rows > 0 && rows < table_.rows && times_[rows - 1] < time * (1 - 1e-12)) ++rows;
  return checksum(std::span(table_.values).first(rows * table_.columns)) +
         checksum_term(static_cast<std::uint64_t>(shape_), std::bit_cast<std::uint64_t>(hertz_));
}

}  // namespace diasolve
