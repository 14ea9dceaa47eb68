#include "inputs/formats/text_dialect.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "inputs/limits.hpp"
#include "inputs/words.hpp"
#include "support/checksum.hpp"

namespace diasolve {
namespace {

bool is_note(std::string_view cell) {
  return cell.empty() || (cell.find_first_of("0123456789") > 1 && !stands_for_number(cell));
}

/// An x for each tab-separated cell that holds something, and a space for each other.
std::string filled_cells(std::string_view row) {
  std::string filled = " ";
  for (const char letter : row) {
    if (letter == '\t') filled += ' ';
    if (!is_blank(letter)) filled.back() = 'x';
  }
  return filled;
}

/// A dialect on trial.
struct Trial : Dialect {
  std::uint64_t sum = 0;  // tells whether two trials read the same numbers
  bool padded = false;    // some cell is like 05
  std::string first_filled;
  std::vector<double> numbers;

  std::string take(std::string_view row, const Request& request) {
    if (std::string fault = parse(row, numbers); !fault.empty()) return fault;
    if (rows++ == 0) columns = std::ssize(numbers);
    if (std::ssize(numbers) != columns) {
      return fmt::format(
          "the row has a length of {}, but the first has {}; give every row as many numbers, with "
          "one decimal mark",
          numbers.size(), columns);
    }
    if (request.wanted == Wanted::table && columns < 2 && !request.may_be_one_column)
      return "a signal needs the time and a value, or else -signal_dt";
    // Runs of blanks would hide the empty cells of a file with tabs.
    if (separator == ' ' || separator == '\n') {
      const std::string filled = filled_cells(row);
      if (rows == 1) first_filled = filled;
      if (filled.size() == first_filled.size() && filled != first_filled)
        return number_complaint("");
    }
    for (std::size_t at = 0;
         separator == ',' && (at = row.find(",0", at)) != std::string_view::npos; ++at) {
      padded = padded || (at + 2 < row.size() && is_digit(row[at + 2]));
    }
    sum += checksum(numbers, rows * columns);
    return {};
  }
};

/// The line just above the numbers, but for comments.
const Heading* header_among(const std::vector<Heading>& headings) {
  const auto found = std::ranges::find(headings, false, &Heading::comment);
  return found == headings.end() ? nullptr : &*found;
}

std::vector<Trial> trials_for(std::string_view row, const Heading* header, const Hints& hints) {
  std::vector<Trial> trials;
  // No line holds the last of these, so under it each is one number.
  for (const char separator : std::string_view(";|\t, \n")) {
    if (separator != ' ' && separator != '\n' && row.find(separator) == std::string_view::npos)
      continue;
    const Cells cells = split_cells(row, separator);
    for (const char mark : {'.', ','}) {
      if (hints.contains(mark == '.' ? "comma" : "point")) continue;
      Trial& trial = trials.emplace_back();
      trial.separator = separator;
      trial.decimal_mark = mark;
      trial.points_group = separator == ';' || hints.contains("comma");
      trial.margin = std::ranges::find_if_not(cells, &std::string_view::empty) - cells.begin();
      trial.named = header != nullptr ? split_cells(header->text, separator).size() : 0;
    }
  }
  return trials;
}

/// Stops a file that is far too long before all of it is read.
void check_row_count(GlobalIndex rows, const Request& request, const LineReader& lines) {
  if (request.wanted == Wanted::table && rows > limits::table_values) {
    lines.refuse_line(fmt::format("past the limit of {} numbers in a table; use fewer rows",
                                  limits::table_values));
  }
  if (request.wanted == Wanted::vectors && rows / 2 > request.known_rows + limits::idle_lines) {
    lines.refuse_line(
        fmt::format("far too many numbers for a vector of length {}; give the vector that belongs "
                    "to this matrix",
                    request.known_rows));
  }
}

/// Of several dialects that fit every row, keeps those that the rest of the evidence speaks for.
void narrow_down(std::vector<Trial>& trials, const std::vector<Heading>& headings,
                 const Request& request, const Hints& hints, bool commas) {
  const auto prefer = [&](auto test) {
    if (std::ranges::any_of(trials, test)) std::erase_if(trials, std::not_fn(test));
  };
  // Spaces group thousands only beside a decimal comma.
  prefer([&](const Trial& one) {
    return one.separator != '\n' || (commas && one.decimal_mark == ',');
  });
  prefer(
      [&](const Trial& one) { return hints.contains(one.separator == ',' ? "point" : "comma"); });
  // "a,b" names two columns and "b" one, but "Load, kN" may name either.
  if (!headings.empty() && headings[0].text.find(", ") == std::string_view::npos) {
    const auto names = std::ssize(split_cells(headings[0].text, ','));
    const bool counts =
        names > 1 || (!headings[0].comment && split_cells(headings[0].text, ' ').size() == 1);
    prefer([&](const Trial& one) { return counts && one.columns == names; });
  }
  prefer([](const Trial& one) { return !one.padded; });
  prefer([&](const Trial& one) {
    if (request.wanted == Wanted::matrix) return one.rows == one.columns;
    return one.rows == request.known_rows || one.columns == request.known_rows;
  });
}

}  // namespace

std::string Dialect::parse(std::string_view row, std::vector<double>& numbers) const {
  const Cells cells = split_cells(row, separator);
  numbers.clear();
  for (auto cell = cells.begin(); cell != cells.end(); ++cell) {
    const auto column = static_cast<std::size_t>(cell - cells.begin());
    if (column < margin && cell->empty()) continue;
    if (column < margin)
      return excerpt(*cell) + " is in a column that the first row leaves empty; fill in every cell";
    const bool point_alone = decimal_mark == ',' && cell->find(',') == std::string_view::npos &&
                             cell->find('.') != std::string_view::npos;
    const auto value =
        point_alone && !points_group ? std::nullopt : parse_cell(*cell, decimal_mark);
    if (value && std::isfinite(*value)) {
      numbers.push_back(*value);
    } else if (column > margin && column < named && std::all_of(cell, cells.end(), is_note)) {
      break;
    } else if (parse_cell(*cell, decimal_mark == '.' ? ',' : '.') && !value) {
      return excerpt(*cell) +
             " does not fit the decimal mark of the rows before it; use one mark throughout";
    } else {
      return number_complaint(*cell);
    }
  }
  return {};
}

Dialect find_dialect(const Blob& text, const Request& request, const Hints& hints) {
  TextRows rows(text);
  std::string_view row;
  const bool has_rows = rows.next(row);
  const Heading* header = header_among(rows.headings());
  if (!has_rows) {
    const bool near_miss = header != nullptr && header->text.find_first_of("0123456789") < 3;
    if (near_miss)
      refuse(text.name, header->line,
             number_complaint(trimmed(header->text)) + ", and remove any column of labels");
    refuse(text.name, "holds no rows of numbers; give text in which every row starts with one");
  }
  std::vector<Trial> trials = trials_for(row, header, hints);
  Heading example{excerpt(row), rows.lines().number()};  // the first row with a comma, if any
  bool commas = false;
  do {
    if (!commas && row.find(',') != std::string_view::npos) {
      commas = true;
      example = {excerpt(row), rows.lines().number()};
    }
    std::string first_fault;
    for (auto trial = trials.begin(); trial != trials.end();) {
      const std::string fault = trial->take(row, request);
      if (first_fault.empty()) first_fault = fault;
      trial = fault.empty() ? trial + 1 : trials.erase(trial);
    }
    if (trials.empty()) rows.lines().refuse_line(first_fault);
    check_row_count(trials[0].rows, request, rows.lines());
  } while (rows.next(row));

  narrow_down(trials, rows.headings(), request, hints, commas);
  if (std::ranges::count(trials, trials[0].sum, &Trial::sum) == std::ssize(trials))
    return trials[0];
  refuse(text.name, example.line,
         fmt::format("{0} could be read two ways; give the file as {1}:comma if it has decimal "
                     "commas, or as {1}:point if it has none",
                     example.text, text.name));
}

}  // namespace diasolve
