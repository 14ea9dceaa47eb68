#include "inputs/formats/fortran_fields.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "inputs/words.hpp"
#include "support/names.hpp"

namespace diasolve {
namespace {

/// Removes a small number from the start of `text`; `otherwise` if there is none.
int take_small_number(std::string_view& text, int otherwise) {
  text = trimmed(text);
  std::int16_t number = 0;
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error != std::errc()) return otherwise;
  text.remove_prefix(stop - text.data());
  return number;
}

/// Removes the next letter if it is one of `letters`, and returns it in lower case; otherwise 0.
char take_letter(std::string_view& text, std::string_view letters) {
  text = trimmed(text);
  const char letter = text.empty() ? '\0' : lower_case(text.substr(0, 1))[0];
  if (letters.find(letter) == std::string_view::npos) return 0;
  text.remove_prefix(1);
  return letter;
}

bool take_items(std::string_view& text, FortranFormat& format, int depth);

/// Takes one field, gap or group, and adds it to `format`.
bool take_item(std::string_view& text, FortranFormat& format, int depth) {
  const char letter = take_letter(text, "(xiedfg");
  if (letter == '(') return take_items(text, format, depth + 1);
  if (letter == 'x') ++format.columns;
  if (letter == 'x' || letter == 0) return letter != 0;
  if (letter == 'e') take_letter(text, "sn");
  const int width = take_small_number(text, 0);
  const int decimals = take_letter(text, ".") != 0 ? take_small_number(text, 0) : 0;
  if (letter != 'i' && take_letter(text, "e") != 0) take_small_number(text, 0);
  format.fields.push_back({letter, format.columns, static_cast<std::size_t>(width), decimals});
  format.columns += width;
  return width > 0;
}

/// Takes items up to a closing bracket. A number is a scale before P, and otherwise a repeat.
bool take_items(std::string_view& text, FortranFormat& format, int depth) {
  constexpr int deepest = 8;
  const std::size_t columns_before = format.columns;
  while (depth < deepest && take_letter(text, ")") == 0) {
    const int number = take_small_number(text, 1);
    if (take_letter(text, "p") != 0) {
      format.scale = number;
    } else {
      const std::string_view item = text;
      for (int repeat = 0; repeat < std::max(number, 1); ++repeat) {
        text = item;
        if (!take_item(text, format, depth) || format.columns > INT16_MAX) return false;
      }
    }
    take_letter(text, ",");
  }
  return format.columns > columns_before && depth < deepest;
}

/// Removes a word from `text`, or the part of it before a sign that follows its exponent.
std::string_view take_number(std::string_view& text) {
  const char* const end = text.data() + text.size();
  std::string_view word = take_word(text);
  const std::size_t letter = std::min(word.find_first_of("eEdD"), word.size());
  word = word.substr(0, word.find_first_of("+-", letter + 2));
  text = {word.data() + word.size(), end};
  return word;
}

}  // namespace

std::optional<FortranFormat> parse_fortran_format(std::string_view& text) {
  constexpr std::size_t longest_line = 1000;
  FortranFormat format;
  if (text.size() > longest_line || take_letter(text, "(") == 0 || !take_items(text, format, 0) ||
      format.fields.empty()) {
    return std::nullopt;
  }
  return format;
}

FortranFormat take_fortran_format(std::string_view& line, const LineReader& lines) {
  const std::string shown = excerpt(trimmed(line));
  if (const auto format = parse_fortran_format(line)) return *format;
  lines.refuse_line("the Fortran format at " + shown +
                    " is not understood; write one like (16I5) or (1P,4E20.12)");
}

void refuse_early_end(const LineReader& lines, const char* role) {
  lines.refuse_line(fmt::format(
      "the {} end early; the file is truncated, or a count in its header is wrong", role));
}

/// Fields may touch, and then only their width parts them. But some writers, SciPy for one, keep
/// to no exact width, so a line with the right number of words is split between them.
void FortranFields::split_line() {
  std::string_view line;
  if (!lines_.next(line)) refuse_early_end(lines_, role_);
  const std::size_t expected = std::min<std::int64_t>(left_, std::ssize(format_.fields));
  left_ -= static_cast<std::int64_t>(expected);
  taken_ = 0;
  fields_.clear();
  const FortranFormat::Field& last = format_.fields[expected - 1];
  const std::size_t width =
      std::ranges::max(format_.fields, {}, &FortranFormat::Field::width).width;
  bool words_fit = true;
  for (std::string_view rest = line; !trimmed(rest).empty();) {
    fields_.push_back(take_number(rest));
    words_fit = words_fit && fields_.back().size() <= width;
  }
  if (fields_.size() == expected && words_fit) return;
  // Columns 73 to 80 of a punched card held its serial number.
  constexpr std::size_t card_columns = 72;
  const std::size_t used = last.start + last.width;
  if (used < line.size() && used < card_columns &&
      !trimmed(line.substr(used, card_columns - used)).empty()) {
    lines_.refuse_line(fmt::format(
        "the line holds more than {} {} of width {}; mend the header's format or entry count",
        expected, role_, width));
  }
  if (line.size() <= last.start) refuse_early_end(lines_, role_);
  fields_.clear();
  for (const FortranFormat::Field& field : std::span(format_.fields).first(expected)) {
    fields_.push_back(trimmed(line.substr(field.start, field.width)));
  }
}

std::string_view FortranFields::next_field() {
  if (taken_ == fields_.size()) split_line();
  return fields_[taken_++];
}

std::int64_t FortranFields::next_integer() {
  const std::string_view field = next_field();
  const auto integer = parse_integer(field);
  if (!integer) {
    lines_.refuse_line(fmt::format("{} among the {} is not a whole number; mend it or the header",
                                   excerpt(field), role_));
  }
  return *integer;
}

double FortranFields::next_value() {
  std::string field(next_field());
  // Old compilers left a blank for an exponent's plus sign.
  if (const auto blank = field.find(' ');
      blank != std::string::npos && !is_digit(field[blank - 1])) {
    field[blank] = '+';
  }
  auto value = parse_number(field);
  const FortranFormat::Field& form = format_.fields[taken_ - 1];
  const bool real = form.letter != 'i';
  if (value && real && field.find_first_of("eEdD+-", 1) == std::string::npos) {
    *value /= std::pow(10.0, format_.scale);
  }
  if (!value || !std::isfinite(*value)) lines_.refuse_line(number_complaint(field));
  if (real && form.decimals > 0 && *value != 0 && field.find('.') == std::string::npos) {
    lines_.refuse_line(fmt::format(
        "{} could be read two ways, since Fortran takes its last {} digits for decimals; write "
        "the decimal point",
        excerpt(field), form.decimals));
  }
  return *value;
}

}  // namespace diasolve
