#pragma once

#include <set>

#include "inputs/entries.hpp"
#include "inputs/formats/text_rows.hpp"

namespace diasolve {

/// The words of FILE:WORD:WORD, which settle what a text table leaves open.
using Hints = std::set<std::string, std::less<>>;

/// One way to read a text table, and the table's size under it.
struct Dialect {
  char separator = ' ';
  char decimal_mark = '.';
  bool points_group = false;  // whether 1.234 may be a thousand and more
  std::size_t margin = 0;     // empty cells that start each row
  std::size_t named = 0;      // columns that the header names
  GlobalIndex rows = 0;
  GlobalIndex columns = 0;

  /// The numbers of a row. Returns what is wrong with it, or nothing.
  std::string parse(std::string_view row, std::vector<double>& numbers) const;
};

/// Tries each separator and decimal mark on the whole file, since any one line may fit several.
/// Refuses a file that fits none, or two that give different numbers.
Dialect find_dialect(const Blob& text, const Request& request, const Hints& hints);

}  // namespace diasolve
