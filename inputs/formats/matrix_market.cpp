#include "inputs/formats/matrix_market.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>

#include "inputs/formats/formats.hpp"
#include "inputs/limits.hpp"
#include "inputs/words.hpp"
#include "support/names.hpp"

namespace diasolve {
namespace {

bool starts_comment(std::string_view text) {
  return text.starts_with('%') || text.starts_with('#');
}

bool is_idle(std::string_view line) {
  if (!line.empty() && is_digit(line.front())) return false;
  line = trimmed(line);
  return line.empty() || starts_comment(line);
}

/// The next word of the banner, which must be one of `known`.
std::string banner_word(std::string_view& banner, const LineReader& lines, const char* role,
                        const std::vector<std::string>& known) {
  std::string word = lower_case(take_word(banner));
  if (word.empty()) {
    lines.refuse_line(fmt::format(
        "the banner lacks its {}; a whole one is '%%MatrixMarket matrix coordinate real general'",
        role));
  }
  if (std::find(known.begin(), known.end(), word) == known.end()) {
    lines.refuse_line(fmt::format("the banner's {} {} is not known; did you mean {}?", role,
                                  excerpt(word), nearest_name(word, known)));
  }
  return word;
}

GlobalIndex parse_index(std::string_view word, const LineReader& lines, const char* axis,
                        GlobalIndex size) {
  if (word.empty()) {
    lines.refuse_line(fmt::format("the {} index is missing; is the file truncated?", axis));
  }
  const auto index = parse_integer(word);
  if (!index) {
    lines.refuse_line(
        fmt::format("the {} index {} is not a whole number; mend it, and separate "
                    "the numbers of an entry with spaces",
                    axis, excerpt(word)));
  }
  if (*index == 0) {
    lines.refuse_line(fmt::format(
        "the {} index is 0, so the file looks 0-based; Matrix Market counts from 1, so add 1 to "
        "every index",
        axis));
  }
  if (*index < 0 || *index > size) {
    lines.refuse_line(
        fmt::format("the {} index {} is out of range (1 to {}); mend the entry or the size line",
                    axis, *index, size));
  }
  return *index - 1;
}

/// Reads a few digits and the blanks after them. Gives -1 if there are no digits, and stops at any
/// other character, so that the next field fails.
GlobalIndex scan_index(const char*& next, const char* end) {
  constexpr std::ptrdiff_t most_digits = 12;
  const char* const stop = next + std::min(most_digits, end - next);
  GlobalIndex index = 0;
  for (; next != stop && is_digit(*next); ++next) index = 10 * index + (*next - '0');
  if (next != end && !is_blank(*next)) return -1;
  while (next != end && is_blank(*next)) ++next;
  return index - 1;
}

}  // namespace

bool is_matrix_market(std::string_view head) {
  if (head.starts_with("\xef\xbb\xbf")) head.remove_prefix(3);
  // A banner in the wrong place must be refused, or its entries would pass for a table.
  if (lower_case(head).find("%matrixmarket") != std::string::npos) return true;
  head = trimmed(head);
  if (!head.starts_with('%')) return false;
  const std::string line = lower_case(head.substr(0, head.find_first_of("\r\n")));
  const auto holds = [&](const char* words) { return line.find(words) != std::string::npos; };
  return holds("%%matrix") || holds("matrix coordinate") || holds("matrix array");
}

MatrixMarketFile::MatrixMarketFile(Blob text, EntrySink& sink)
    : text_(std::move(text)), sink_(sink) {
  LineReader lines(text_, limits::matrix_line);
  const Symmetry symmetry = read_banner(lines);
  sink.begin(text_.name, read_size(lines, symmetry));
  body_ = {.first = lines.offset(), .lines_before = lines.number()};
}

Symmetry MatrixMarketFile::read_banner(LineReader& lines) {
  std::string_view banner;
  while (lines.next(banner) && trimmed(banner).empty()) lines.note_idle();
  banner.remove_prefix(std::min(banner.find_first_not_of("% \t"), banner.size()));
  if (lower_case(take_word(banner)) != "matrixmarket") {
    lines.refuse_line(
        "the banner is misspelt or not first; start the file with the one word %%MatrixMarket");
  }
  vector_ = banner_word(banner, lines, "object", {"matrix", "vector"}) == "vector";
  array_ = banner_word(banner, lines, "format", {"coordinate", "array"}) == "array";
  const std::string field =
      banner_word(banner, lines, "field",
                  {"real", "double", "integer", "unsigned-integer", "pattern", "complex"});
  if (field == "complex") refuse_complex(text_.name);
  pattern_ = field == "pattern";
  if (pattern_ && array_) lines.refuse_line("an array cannot be a pattern; declare it real");
  const std::string symmetry = banner_word(banner, lines, "symmetry",
                                           {"general", "symmetric", "skew-symmetric", "hermitian"});
  if (symmetry == "general") return Symmetry::general;
  if (vector_) lines.refuse_line("a vector has no symmetry; declare it general");
  return symmetry == "skew-symmetric" ? Symmetry::skew : Symmetry::symmetric;
}

Shape MatrixMarketFile::read_size(LineReader& lines, Symmetry symmetry) const {
  std::string_view line;
  while (true) {
    if (!lines.next(line)) refuse_damaged(text_.name, "the size line is missing");
    if (!is_idle(line)) break;
    lines.note_idle();
  }
  std::string_view rest = line;
  const auto take_count = [&] { return parse_integer(take_word(rest)).value_or(-1); };
  Shape shape{.rows = take_count(), .symmetry = symmetry};
  shape.columns = vector_ ? 1 : take_count();
  if (!array_) shape.stored = take_count();
  if (std::min({shape.rows, shape.columns, shape.stored}) < 0 || !is_idle(rest)) {
    lines.refuse_line(fmt::format("the size line is {}; write it as '{}{}', in whole numbers",
                                  excerpt(line), vector_ ? "LENGTH" : "ROWS COLUMNS",
                                  array_ ? "" : " ENTRIES"));
  }
  if (array_) {
    shape.stored = saturated_product(shape.rows, shape.columns);
    const GlobalIndex below = std::max<GlobalIndex>(shape.stored - shape.rows, 0) / 2;
    if (symmetry == Symmetry::symmetric) shape.stored -= below;
    if (symmetry == Symmetry::skew) shape.stored = below;
  }
  return shape;
}

std::int64_t MatrixMarketFile::line_start(std::int64_t offset) const {
  LineReader lines(text_, limits::matrix_line, offset - 1);
  std::string_view rest;
  lines.next(rest);
  return lines.offset();
}

MatrixMarketFile::Tally MatrixMarketFile::count(const Stretch& stretch) const {
  LineReader lines(text_, limits::matrix_line, stretch.first);
  Tally tally;
  for (std::string_view line; lines.offset() < stretch.last && lines.next(line); ++tally.lines) {
    if (!is_idle(line)) ++tally.entries;
  }
  return tally;
}

GlobalIndex MatrixMarketFile::first_array_row(GlobalIndex column) const {
  const Symmetry symmetry = sink_.shape().symmetry;
  if (symmetry == Symmetry::general) return 0;
  return symmetry == Symmetry::skew ? column + 1 : column;
}

MatrixMarketFile::Place MatrixMarketFile::array_place(std::int64_t entry) const {
  const Shape& shape = sink_.shape();
  if (entry >= shape.stored) return {};
  GlobalIndex column = 0;
  for (; entry >= shape.rows - first_array_row(column); ++column) {
    entry -= shape.rows - first_array_row(column);
  }
  return {first_array_row(column) + entry, column};
}

/// The quick way through a line as programs write it. False leaves the line to `parse_entry`.
bool MatrixMarketFile::parse_plain_entry(std::string_view line, Place& place, double& value) const {
  line = trimmed(line);
  const char* next = line.data();
  const char* const end = next + line.size();
  if (!array_) {
    place.row = scan_index(next, end);
    place.column = vector_ ? 0 : scan_index(next, end);
    if (place.row < 0 || place.row >= sink_.shape().rows || place.column < 0 ||
        place.column >= sink_.shape().columns) {
      return false;
    }
  }
  if (pattern_) return next == end;
  const auto [stop, error] = std::from_chars(next, end, value);
  return error == std::errc() && stop == end && std::isfinite(value);
}

void MatrixMarketFile::parse_entry(std::string_view line, const LineReader& lines, Place& place,
                                   double& value) const {
  if (!array_) {
    const Shape& shape = sink_.shape();
    place.row = parse_index(take_word(line), lines, "row", shape.rows);
    place.column = vector_ ? 0 : parse_index(take_word(line), lines, "column", shape.columns);
  }
  if (!pattern_) {
    const std::string_view word = take_word(line);
    if (word.empty()) {
      lines.refuse_line(
          "the value is missing; the file is truncated, or its banner should say pattern");
    }
    const auto number = parse_number(word);
    if (!number || !std::isfinite(*number)) lines.refuse_line(number_complaint(word));
    value = *number;
  }
  if (is_idle(line)) return;
  lines.refuse_line(fmt::format(
      "{} follows the entry; {}", excerpt(trimmed(line)),
      pattern_ ? "a pattern has no values, so the banner should say real"
               : "write one entry a line, with one real value (complex values are not supported)"));
}

MatrixMarketFile::Tally MatrixMarketFile::read(const Stretch& stretch) const {
  const Shape& shape = sink_.shape();
  LineReader lines(text_, limits::matrix_line, stretch.first, stretch.lines_before);
  Place place = array_ ? array_place(stretch.entries_before) : Place{};
  Tally tally;
  for (std::string_view line; lines.offset() < stretch.last && lines.next(line);) {
    if (is_idle(line)) {
      lines.note_idle();
      continue;
    }
    if (stretch.entries_before + tally.entries++ >= shape.stored) {
      lines.refuse_line(fmt::format(
          "there are more entries than the {} that the size line promises; mend the entry count{}",
          shape.stored,
          array_ && shape.symmetry != Symmetry::general
              ? ", or declare the array general if it holds both triangles"
              : ""));
    }
    double value = 1;
    if (!parse_plain_entry(line, place, value)) parse_entry(line, lines, place, value);
    if (shape.symmetry != Symmetry::general) {
      tally.triangles.note(place.row, place.column, value, lines.number());
    }
    if (!array_ || value != 0) sink_.add(place.row, place.column, value);
    if (array_ && ++place.row == shape.rows) place.row = first_array_row(++place.column);
  }
  tally.lines = lines.number() - stretch.lines_before;
  return tally;
}

void MatrixMarketFile::finish(const Tally& total) const {
  total.triangles.check(text_.name, sink_.shape().symmetry);
  if (total.entries == sink_.shape().stored) return;
  refuse(text_.name, body_.lines_before + total.lines,
         fmt::format("the file ends after {} of the {} entries that its size line promises; it is "
                     "truncated, or the entry count is wrong",
                     total.entries, sink_.shape().stored));
}

void read_matrix_market(const Blob& text, const Request&, Contents& contents) {
  const MatrixMarketFile file(text, contents[main_part]);
  file.finish(file.read(file.body()));
}

}  // namespace diasolve
