#include "inputs/signal.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <sstream>

#include "support/agreement.hpp"
#include "support/checksum.hpp"
#include "support/names.hpp"

namespace diasolve {

Signal::Signal(MPI_Comm comm, const std::string& sources, std::int64_t inputs,
               const SignalOptions& options) {
  std::error_code missing;
  const bool one_file =
      on_any_rank(comm, std::filesystem::exists(sources.substr(0, sources.rfind(':')), missing) ||
                            std::filesystem::exists(sources, missing));
  const std::int64_t count = one_file ? 1 : std::ranges::count(sources, ',') + 1;
  if (count == 1) {
    parts_.emplace_back(comm, sources, inputs, options);
  } else if (count == inputs) {
    std::istringstream words(sources + ',');
    for (std::string source; std::getline(words, source, ',');) {
      parts_.emplace_back(comm, source, 1, options);
    }
  } else {
    throw InputError(fmt::format("-signal lists {} signals, and B has {}; give one, or one each",
                                 count, counted(inputs, "input")));
  }
  if (!last_time() && (options.spacing || options.outside != SignalOptions::Outside::refused)) {
    throw InputError("-signal_dt and -signal_outside are for a -signal that is a file");
  }
}

std::optional<double> Signal::last_time() const {
  std::optional<double> last;
  for (const Waveform& part : parts_) last = std::max(last, part.last_time());
  return last;
}

void Signal::evaluate(double time, std::span<double> inputs) const {
  for (std::size_t i = 0; i < parts_.size(); ++i) parts_[i].evaluate(time, share_of(i, inputs));
}

void Signal::describe(double start, double end, std::span<Stretch> inputs) const {
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    parts_[i].describe(start, end, share_of(i, inputs));
  }
}

void Signal::require_until(double time) const {
  for (const Waveform& part : parts_) part.require_until(time);
}

double Signal::longest_step(double time) const {
  double longest = INFINITY;
  for (const Waveform& part : parts_) longest = std::min(longest, part.longest_step(time));
  return longest;
}

double Signal::hertz() const {
  return std::ranges::max_element(parts_, {}, &Waveform::hertz)->hertz();
}

double Signal::peak() const {
  return std::ranges::max_element(parts_, {}, &Waveform::peak)->peak();
}

std::uint64_t Signal::fingerprint(double time) const {
  std::uint64_t sum = parts_.front().fingerprint(time);
  for (std::size_t i = 1; i < parts_.size(); ++i)
    sum += checksum_term(i, parts_[i].fingerprint(time));
  return sum;
}

}  // namespace diasolve
