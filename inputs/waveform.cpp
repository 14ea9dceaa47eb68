#include "inputs/waveform.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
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

Waveform::Waveform(MPI_Comm comm, const std::string& source, std::int64_t inputs,
                   const SignalOptions& options)
    : source_(source), options_(options) {
  const std::string name = source.substr(0, source.find(':'));
  if (source == "step") {
    shape_ = Shape::step;
  } else if (name == "sine" || name == "ricker") {
    shape_ = name == "sine" ? Shape::sine : Shape::ricker;
    hertz_ = frequency_in(name, source);
  } else {
    try {
      table_ =
          options.table ? *options.table : read_table(comm, source, options.spacing.has_value());
    } catch (const Error& error) {
      throw InputError(
          fmt::format("-signal takes step, sine:HZ, ricker:HZ or a file: {}", error.what()));
    }
    if (options.spacing) add_times(inputs);
    for (GlobalIndex row = 0; row < table_.rows; ++row) times_.push_back(table_.at(row, 0));
    check_table(inputs);
    if (options.outside == SignalOptions::Outside::zero) add_zeros_outside();
  }
}

void Waveform::add_times(std::int64_t inputs) {
  // MATLAB's records often lie along a row.
  if (table_.rows == 1 && inputs == 1) table_ = {table_.columns, 1, table_.values};
  if (table_.columns != inputs) {
    throw InputError(
        fmt::format("-signal: {} has {}, but with -signal_dt needs {}, one for each input{}",
                    source_, counted(table_.columns, "column"), inputs,
                    table_.columns == inputs + 1
                        ? "; if it gives its own times, as a PEER record does, remove -signal_dt"
                        : ""));
  }
  std::vector<double> values;
  for (GlobalIndex row = 0; row < table_.rows; ++row) {
    values.push_back(static_cast<double>(row) * options_.spacing.value_or(0));
    for (GlobalIndex input = 0; input < inputs; ++input) values.push_back(table_.at(row, input));
  }
  table_.values = std::move(values);
  ++table_.columns;
}

/// As a jump at each end, beyond which a table stays level.
void Waveform::add_zeros_outside() {
  std::vector<double> row(table_.columns);
  times_.push_back(row[0] = times_.back());
  table_.values.insert(table_.values.end(), row.begin(), row.end());
  if (times_.front() > 0) {
    times_.insert(times_.begin(), row[0] = times_.front());
    table_.values.insert(table_.values.begin(), row.begin(), row.end());
  }
  table_.rows = std::ssize(times_);
}

std::optional<double> Waveform::last_time() const {
  return times_.empty() ? std::nullopt : std::optional(times_.back());
}

std::string Waveform::place(GlobalIndex row) const {
  return table_.lines.empty() ? fmt::format("{}, row {}", source_, row + 1)
                              : fmt::format("{}, line {}", source_, table_.lines[row]);
}

void Waveform::check_table(std::int64_t inputs) const {
  if (table_.columns != inputs + 1) {
    throw InputError(fmt::format(
        "-signal: {} has {}, but needs {}: the time, then one for each of B's {}{}", source_,
        counted(table_.columns, "column"), inputs + 1, counted(inputs, "input"),
        table_.columns == inputs ? ". If its rows are evenly spaced, give -signal_dt" : ""));
  }
  if (const auto back = std::ranges::is_sorted_until(times_); back != times_.end()) {
    throw InputError(
        fmt::format("-signal: {}: time goes backwards, from {} to {}; sort the rows by time",
                    place(back - times_.begin()), back[-1], back[0]));
  }
  if (times_.front() > 0 && options_.outside == SignalOptions::Outside::refused) {
    throw InputError(fmt::format(
        "-signal: {}: the signal starts at time {}, and the run at 0; say what comes before with "
        "-signal_outside zero or hold",
        place(0), times_.front()));
  }
}

void Waveform::require_until(double time) const {
  if (options_.outside != SignalOptions::Outside::refused) return;
  if (shape_ != Shape::table || times_.back() >= time * (1 - 1e-12)) return;
  throw InputError(fmt::format(
      "-signal: {}: the signal ends at time {}, too soon for a run to {}; say what follows with "
      "-signal_outside zero or hold, or lower -ts_max_time",
      place(table_.rows - 1), times_.back(), time));
}

double Waveform::named_value(double time) const {
  using std::numbers::pi;
  if (shape_ == Shape::step) return options_.scale;
  if (shape_ == Shape::sine) return options_.scale * std::sin(2 * pi * hertz_ * time);
  // The peak comes one period in, where the wavelet has all but started from rest.
  const double square = std::pow(pi * (hertz_ * time - 1), 2);
  return options_.scale * (1 - 2 * square) * std::exp(-square);
}

double Waveform::table_value(GlobalIndex later, double time, std::size_t input) const {
  const auto at = [&](GlobalIndex row) {
    return options_.scale * table_.at(row, static_cast<GlobalIndex>(input) + 1);
  };
  if (later == 0 || later == table_.rows) return at(std::min(later, table_.rows - 1));
  const double weight = (time - times_[later - 1]) / (times_[later] - times_[later - 1]);
  return std::lerp(at(later - 1), at(later), std::clamp(weight, 0.0, 1.0));
}

void Waveform::evaluate(double time, std::span<double> inputs) const {
  if (shape_ != Shape::table) {
    std::ranges::fill(inputs, named_value(time));
    return;
  }
  // A record's last value holds at its own time, whatever follows it.
  const bool at_the_end = std::abs(time - times_.back()) <= 1e-12 * time &&
                          options_.outside == SignalOptions::Outside::zero;
  const GlobalIndex later = (at_the_end ? std::ranges::lower_bound(times_, times_.back())
                                        : std::ranges::upper_bound(times_, time)) -
                            times_.begin();
  for (std::size_t i = 0; i < inputs.size(); ++i) inputs[i] = table_value(later, time, i);
}

void Waveform::describe(double start, double end, std::span<Stretch> inputs) const {
  if (shape_ != Shape::table) {
    Stretch all{named_value(start), named_value(end)};
    all.bend = 2 * (named_value((start + end) / 2) - all.mean()) / 3;  // by Simpson's rule
    std::ranges::fill(inputs, all);
    return;
  }
  // A row that is a rounding away from an end of the step lies on it.
  const double slack = std::min(1e-9 * (end - start) + 1e-15 * end, (end - start) / 4);
  const GlobalIndex before = std::ranges::lower_bound(times_, start - slack) - times_.begin();
  const GlobalIndex first = std::ranges::upper_bound(times_, start + slack) - times_.begin();
  const GlobalIndex last = std::ranges::lower_bound(times_, end - slack) - times_.begin();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    Stretch& input = inputs[i] = {table_value(first, start, i), table_value(last, end, i)};
    double stray = std::abs(table_value(before, start, i) - input.start);
    double from = 0;  // s at the latest row
    double gap = 0;   // u - chord there
    for (GlobalIndex row = first; row <= last; ++row) {
      const double to = row < last ? (times_[row] - start) / (end - start) : 1;
      const double next_gap =
          row < last ? options_.scale * table_.at(row, static_cast<GlobalIndex>(i) + 1) -
                           std::lerp(input.start, input.end, to)
                     : 0;
      input.excess += (to - from) * (gap + next_gap) / 2;
      input.late_excess += (to - from) * (gap * (2 * from + to) + next_gap * (from + 2 * to)) / 6;
      stray = std::max(stray, std::abs(next_gap));
      from = to;
      gap = next_gap;
    }
    input.rough = stray > std::abs(input.end - input.start) / 4 + 1e-12 * std::abs(input.end);
  }
}

double Waveform::longest_step(double time) const {
  const bool waving = shape_ == Shape::sine || (shape_ == Shape::ricker && hertz_ * time < 3);
  if (waving) return 0.1 / hertz_;
  // A step that was aimed at a row's time may have ended a rounding short of it.
  const auto next = std::ranges::upper_bound(times_, time * (1 + 1e-13));
  return next == times_.end() ? std::numeric_limits<double>::infinity() : *next - time;
}

double Waveform::peak() const {
  double largest = shape_ == Shape::table ? 0 : 1;
  for (GlobalIndex row = 0; row < table_.rows; ++row) {
    for (GlobalIndex column = 1; column < table_.columns; ++column) {
      largest = std::max(largest, std::abs(table_.at(row, column)));
    }
  }
  return std::abs(options_.scale) * largest;
}

std::uint64_t Waveform::fingerprint(double time) const {
  GlobalIndex rows = std::ranges::upper_bound(times_, time) - times_.begin();
  // Between two rows, the later has shaped the signal too.
  if (rows > 0 && rows < table_.rows && times_[rows - 1] < time * (1 - 1e-12)) ++rows;
  const std::uint64_t scaling =
      options_.scale == 1 ? 0 : scramble(std::bit_cast<std::uint64_t>(options_.scale));
  return scaling + checksum(std::span(table_.values).first(rows * table_.columns)) +
         checksum_term(static_cast<std::uint64_t>(shape_), std::bit_cast<std::uint64_t>(hertz_));
}

}  // namespace diasolve
