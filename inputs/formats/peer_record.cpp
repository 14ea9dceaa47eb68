#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "inputs/formats/formats.hpp"
#include "inputs/lines.hpp"
#include "inputs/words.hpp"
#include "support/names.hpp"

namespace diasolve {
namespace {

constexpr std::int64_t longest_line = 1 << 20;
constexpr int most_header_lines = 10;

bool tells_the_sizes(std::string_view line) {
  const std::string lower = lower_case(line.substr(0, 200));
  return lower.find("npts") != std::string::npos && lower.find("dt") != std::string::npos &&
         std::ranges::any_of(lower, is_digit) && !trimmed(line).starts_with('#');
}

struct Sizes {
  std::int64_t count;
  double spacing;
};

/// "NPTS= 5590, DT= .0050 SEC", or in older files "5590 0.0050 NPTS, DT".
Sizes read_sizes(LineReader& lines) {
  std::string_view line;
  while (lines.next(line) && !tells_the_sizes(line)) continue;
  std::string words = lower_case(line);
  const bool spacing_first = words.find("dt") < words.find("npts");
  if (const std::size_t unit = words.find("sec"); unit != std::string::npos) words[unit] = ' ';
  std::ranges::replace_if(
      words, [](char letter) { return letter == ',' || letter == '='; }, ' ');
  std::vector<double> numbers;
  for (std::string_view rest = words; !trimmed(rest).empty();) {
    if (const auto number = parse_number(take_word(rest))) numbers.push_back(*number);
  }
  numbers.resize(std::max<std::size_t>(numbers.size(), 2));
  if (spacing_first) std::swap(numbers[0], numbers[1]);
  const double count = numbers[0];
  if (!(count >= 1 && count < 1e9 && count == std::trunc(count) && numbers[1] > 0 &&
        numbers[1] < 1e100)) {
    lines.refuse_line(excerpt(line) +
                      " must give a count and a time step, as in NPTS= 5590, DT= .0050 SEC");
  }
  return {static_cast<std::int64_t>(count), numbers[1]};
}

/// Fields of a fixed width leave no blank before a minus sign.
std::string_view take_field(std::string_view& word) {
  std::size_t end = 1;
  while (end < word.size() && (word[end] != '-' || !is_digit(word[end - 1]))) ++end;
  const std::string_view field = word.substr(0, end);
  word.remove_prefix(end);
  return field;
}

}  // namespace

bool is_peer_record(const Blob& text) {
  LineReader lines(text, std::numeric_limits<std::int32_t>::max());
  std::string_view line;
  while (lines.number() < most_header_lines && lines.next(line)) {
    if (tells_the_sizes(line)) return true;
  }
  return false;
}

void read_peer_record(const Blob& text, const Request& /*request*/, Contents& contents) {
  LineReader lines(text, longest_line);
  const auto [count, spacing] = read_sizes(lines);
  std::vector<double> values;
  for (std::string_view line; lines.next(line);) {
    // DOS ended its files with this byte.
    line = trimmed(line.substr(0, line.find('\x1a')));
    if (line.empty()) lines.note_idle();
    for (std::string_view word; !word.empty() || !(word = take_word(line)).empty();) {
      const std::string_view field = take_field(word);
      const std::optional<double> value = parse_number(field);
      if (!value || !std::isfinite(*value)) lines.refuse_line(number_complaint(field));
      // Some files fill their last line with zeros.
      if (std::ssize(values) == count && *value == 0) continue;
      if (std::ssize(values) == count) {
        lines.refuse_line(fmt::format("the record goes on past its NPTS of {}", count));
      }
      values.push_back(*value);
      contents.lines.push_back(lines.number());
    }
  }
  if (std::ssize(values) < count) {
    refuse(text.name, fmt::format("ends after {} of the {} values that its NPTS promises; fetch "
                                  "the whole record",
                                  values.size(), count));
  }
  EntrySink& sink = contents[main_part];
  sink.begin(text.name, {count, 2, 2 * count});
  for (std::int64_t row = 0; row < count; ++row) {
    sink.add_dense(row, 0, static_cast<double>(row) * spacing);
    sink.add_dense(row, 1, values[row]);
  }
}

}  // namespace diasolve
