#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "inputs/lines.hpp"

namespace diasolve {

using Cells = std::vector<std::string_view>;

/// Splits a line at a separator, where ' ' stands for any run of blanks. Cells lose their padding
/// and quotes, and the empty ones at the end of a line are dropped.
Cells split_cells(std::string_view line, char separator);

/// A cell as a number, where `decimal_mark` is '.' or ','. The other mark, a space or an apostrophe
/// may group thousands.
std::optional<double> parse_cell(std::string_view cell, char decimal_mark);

/// Whether a cell is a number under either mark, or stands for a missing one, as #N/A does.
bool stands_for_number(std::string_view cell);

/// What stands above a table's first row of numbers.
struct Heading {
  std::string text;  // without the mark of a comment
  std::int64_t line;
  bool comment;
};

/// The lines of a text table from the first that starts with a number, without comments and
/// brackets.
class TextRows {
 public:
  explicit TextRows(const Blob& text);

  bool next(std::string_view& row);
  const LineReader& lines() const { return lines_; }
  /// The last few, the nearest to the numbers first.
  const std::vector<Heading>& headings() const { return headings_; }

 private:
  LineReader lines_;
  std::vector<Heading> headings_;
  bool started_ = false;
};

}  // namespace diasolve
