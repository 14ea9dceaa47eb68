#include "inputs/formats/text_rows.hpp"

#include <algorithm>
#include <array>

#include "inputs/limits.hpp"
#include "inputs/words.hpp"

namespace diasolve {
namespace {

constexpr std::string_view filler = ",;| \t\"";

/// The first cell that is not empty, whichever the separator is.
std::string_view first_cell(std::string_view line) {
  line.remove_prefix(std::min(line.find_first_not_of(filler), line.size()));
  return trimmed(line.substr(0, line.find_first_of(",;|\t\"")));
}

bool is_comment(std::string_view line) {
  // A spreadsheet quotes a comment that holds its separator.
  if (line.starts_with('"')) line.remove_prefix(1);
  if (line.starts_with('#')) return !stands_for_number(first_cell(line));
  return line.starts_with('%') || line.starts_with('!') || line.starts_with("//") ||
         line.starts_with("```");
}

/// Without a comment at its end, or the brackets that Python and MATLAB print around an array.
std::string_view bare(std::string_view line) {
  for (std::size_t place = 1; place + 1 < line.size(); ++place) {
    if (!is_blank(line[place - 1]) || is_digit(line[place])) continue;
    // A per cent sign at the end of a cell belongs to its number, which is then refused.
    const bool per_cent = line[place] == '%' && line.find_first_of(",;|\t", place) == place + 1;
    if (!per_cent && is_comment(line.substr(place))) line = line.substr(0, place);
  }
  while (trimmed(line).starts_with('[')) line = trimmed(line).substr(1);
  return line.find('[') == std::string_view::npos ? line.substr(0, line.find(']')) : line;
}

/// "2024 results" is a title, and ",0,1" is how pandas heads columns without names.
bool starts_table(std::string_view line) {
  const Cells cells = split_cells(line, line.front());
  bool counts = line.find_first_of(",;|") == 0;
  for (std::size_t i = 1; counts && i < cells.size(); ++i)
    counts = cells[i] == std::to_string(i - 1);
  std::string_view rest = first_cell(line);
  return !counts && stands_for_number(take_word(rest)) &&
         (rest.empty() || stands_for_number(take_word(rest)));
}

/// Removes the marks from a start like 12,345,678. Leaves any other text as it is.
void remove_grouping(std::string& text, char decimal_mark) {
  const auto digits_from = [&](std::size_t place) {
    return std::min(text.find_first_not_of("0123456789", place), text.size()) - place;
  };
  const std::size_t first = text.starts_with('-') || text.starts_with('+') ? 1 : 0;
  std::size_t place = first + digits_from(first);
  const char mark = text[place];
  if (place == first || place > first + 3 || text[first] == '0' || mark == decimal_mark ||
      std::string_view(",. '").find(mark) == std::string_view::npos) {
    return;
  }
  std::string joined = text.substr(0, place);
  for (; text[place] == mark && digits_from(place + 1) == 3; place += 4) {
    joined.append(text, place + 1, 3);
  }
  if (place == text.size() || text[place] == decimal_mark) text = joined + text.substr(place);
}

}  // namespace

Cells split_cells(std::string_view line, char separator) {
  Cells cells;
  cells.reserve(4);
  while (!trimmed(line).empty()) {
    while (is_blank(line.front()) && (separator == ' ' || line.front() != separator)) {
      line.remove_prefix(1);
    }
    const std::size_t closing =
        line[0] == '"' || line[0] == '\'' ? line.find(line[0], 1) : std::string_view::npos;
    const auto stop = std::find_if(
        line.begin() + (closing == std::string_view::npos ? 0 : closing), line.end(),
        [&](char letter) { return separator == ' ' ? is_blank(letter) : letter == separator; });
    const std::string_view cell = trimmed({line.begin(), stop});
    const bool quoted = closing != std::string_view::npos && cell.size() == closing + 1;
    cells.push_back(quoted ? trimmed(cell.substr(1, closing - 1)) : cell);
    line = {stop == line.end() ? stop : stop + 1, line.end()};
  }
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

std::optional<double> parse_cell(std::string_view cell, char decimal_mark) {
  if (const auto value = decimal_mark == '.' ? parse_number(cell) : std::nullopt) return value;
  // No number is this long, and a line without separators can be very long.
  constexpr std::size_t longest_cell = 2000;
  if (cell.size() > longest_cell) return std::nullopt;
  // The minus sign, en dash, apostrophe and spaces of typography; the last is Latin-1's.
  constexpr std::array<std::pair<std::string_view, const char*>, 7> signs{{{"\u2212", "-"},
                                                                           {"\u2013", "-"},
                                                                           {"\u2019", "'"},
                                                                           {"\u202f", " "},
                                                                           {"\u2009", " "},
                                                                           {"\u00a0", " "},
                                                                           {"\xa0", " "}}};
  std::string text(cell);
  for (const auto& [sign, ascii] : signs) {
    for (std::size_t at = 0; (at = text.find(sign)) != std::string_view::npos;)
      text.replace(at, sign.size(), ascii);
  }
  text = trimmed(text);
  remove_grouping(text, decimal_mark);
  if (decimal_mark == ',') {
    if (text.find('.') != std::string_view::npos || text.ends_with(',')) return std::nullopt;
    std::ranges::replace(text, ',', '.');
  }
  return parse_number(text);
}

bool stands_for_number(std::string_view cell) {
  constexpr std::array<std::string_view, 11> missing{"NA",    "N/A",     "n/a",     "#N/A",
                                                     "#NV",   "#DIV/0!", "#VALUE!", "#NUM!",
                                                     "#REF!", "#NAME?",  "#NULL!"};
  return parse_cell(cell, '.') || parse_cell(cell, ',') || std::ranges::count(missing, cell) > 0;
}

TextRows::TextRows(const Blob& text) : lines_(text, limits::table_line) {}

bool TextRows::next(std::string_view& row) {
  constexpr std::size_t most_headings = 4;
  for (std::string_view line; lines_.next(line); lines_.note_idle()) {
    const bool comment = is_comment(trimmed(line));
    row = comment ? trimmed(line).substr(1) : bare(line);
    if (row.find_first_not_of(filler) == std::string_view::npos) continue;
    started_ = started_ || (!comment && starts_table(row));
    if (started_ && !comment) return true;
    if (started_) continue;
    headings_.insert(headings_.begin(), {std::string(row), lines_.number(), comment});
    if (headings_.size() > most_headings) headings_.pop_back();
  }
  return false;
}

}  // namespace diasolve
