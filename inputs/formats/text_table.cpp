#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "inputs/formats/formats.hpp"
#include "inputs/formats/text_dialect.hpp"
#include "inputs/words.hpp"
#include "support/names.hpp"

namespace diasolve {
namespace {

using Names = std::initializer_list<std::string_view>;

const Names index_names{"", "index", "row", "i", "node", "id"};
const Names row_names{"i", "row", "rows"};
const Names column_names{"j", "col", "cols", "column"};
const Names time_names{"t", "time"};

Hints hints_in(const Blob& text, const Request& request) {
  Hints hints;
  for (const std::string_view word : split_cells(request.variable, ':')) {
    if (std::ranges::count(Names{"comma", "point", "dense", "numbered", "triplets"}, word) == 0) {
      refuse(text.name, "is a table, with no array " + excerpt(word) +
                            "; its name may end in :comma, :point, :dense, :numbered or :triplets");
    }
    hints.emplace(word);
  }
  return hints;
}

/// The first word of a heading, so "Time [s]" is "time". A capital T may be a temperature.
std::string name_in(std::string_view heading) {
  heading = heading.substr(0, heading.find_first_of(" _([/", 1));
  return heading == "T" ? "T" : lower_case(heading);
}

/// What a column's heading and numbers say about its meaning.
struct Column {
  std::size_t place = 0;
  std::string name = "?";
  double first = 0;
  double most = 0;
  bool counts = true;   // up from 0 or 1
  bool indices = true;  // whole, and not negative
  bool has_zero = false;
  bool rises = true;

  void note(GlobalIndex row, double value) {
    if (row == 0) first = value;
    rises = rises && (row == 0 || value > most);
    most = std::max(most, value);
    counts = counts && (first == 0 || first == 1) && value == first + static_cast<double>(row);
    indices = indices && value >= 0 && value < 0x1p53 && value == std::trunc(value);
    has_zero = has_zero || value == 0;
  }

  bool is_named(Names names) const { return std::ranges::count(names, name) > 0; }
};

/// Finds what a table's columns mean, and reads it.
class TextTable {
 public:
  TextTable(const Blob& text, const Request& request)
      : text_(text),
        request_(request),
        hints_(hints_in(text, request)),
        dialect_(find_dialect(text, request, hints_)) {
    columns_.resize(dialect_.columns);
    for (std::size_t place = 0; place < columns_.size(); ++place) columns_[place].place = place;
    read_headings();
    for_each_row([&](GlobalIndex row, std::span<const double> numbers, std::int64_t) {
      for (Column& column : columns_) column.note(row, numbers[column.place]);
    });
  }

  void read(Contents& contents) {
    EntrySink& sink = contents[main_part];
    const bool is_signal = request_.wanted == Wanted::table;
    const bool headed_as_triplets = !hints_.contains("dense") &&
                                    request_.wanted == Wanted::matrix && has_named(row_names) &&
                                    has_named(column_names);
    if (!hints_.contains("dense")) drop_row_numbers(headed_as_triplets);
    if (headed_as_triplets) {
      put_first(column_names);
      put_first(row_names);
    }
    if (headed_as_triplets || hints_.contains("triplets") || looks_like_triplets())
      return read_triplets(sink);
    is_signal ? put_first(time_names) : refuse_row_numbers();
    const auto width = std::ssize(columns_);
    sink.begin(text_.name, {dialect_.rows, width, saturated_product(dialect_.rows, width)});
    for_each_row([&](GlobalIndex row, std::span<const double> numbers, std::int64_t line) {
      if (is_signal) contents.lines.push_back(line);
      for (GlobalIndex column = 0; column < width; ++column) {
        sink.add_dense(row, column, numbers[columns_[column].place]);
      }
    });
  }

 private:
  template <class Visit>
  void for_each_row(Visit visit) const {
    TextRows rows(text_);
    std::vector<double> numbers;
    GlobalIndex row = 0;
    for (std::string_view line; rows.next(line); ++row) {
      dialect_.parse(line, numbers);
      if (row == dialect_.rows || std::ssize(numbers) != dialect_.columns) break;
      visit(row, numbers, rows.lines().number());
    }
    if (row != dialect_.rows) refuse(text_.name, "changed while it was read; try again");
  }

  /// Names the columns after the furthest heading that has as many; nearer ones hold units.
  void read_headings() {
    TextRows rows(text_);
    std::string_view first_row;
    rows.next(first_row);
    for (const Heading& heading : rows.headings()) {
      Cells names = split_cells(heading.text, dialect_.separator);
      names.erase(names.begin(), names.begin() + std::min(dialect_.margin, names.size()));
      const bool is_nearest = &heading == rows.headings().data() && !heading.comment;
      // ",0" is pandas' header, unless it has a header above it.
      const bool is_first =
          &heading == &rows.headings().back() || (&heading)[1].comment ||
          std::ranges::count(split_cells((&heading)[1].text, dialect_.separator), "") > 0 ||
          split_cells((&heading)[1].text, dialect_.separator).size() != names.size();
      if (is_nearest && names.size() == columns_.size() && (!names[0].empty() || !is_first) &&
          std::ranges::any_of(names, stands_for_number)) {
        refuse(
            text_.name, heading.line,
            excerpt(heading.text) +
                " is part numbers; mend it if it is a row, or start it with # if it is a header");
      }
      if (dialect_.separator == ' ') {
        std::erase_if(names, [](std::string_view name) { return name.find_first_of("[(") == 0; });
      }
      // R writes no name at all over its row numbers.
      if (is_nearest && names.size() + 1 == columns_.size() && first_row.starts_with("\"1\"")) {
        names.insert(names.begin(), "");
      }
      const bool may_have_notes = !heading.comment && dialect_.separator != ' ';
      if (may_have_notes ? names.size() < columns_.size() : names.size() != columns_.size())
        continue;
      // A title or a row of group names has a name missing, and a comment may be anything.
      const bool doubtful = heading.comment || std::ranges::count(names, "") > 0;
      if (doubtful && columns_[0].name != "?") continue;
      for (Column& column : columns_) column.name = name_in(names[column.place]);
    }
  }

  bool has_named(Names names) const {
    return std::ranges::any_of(columns_, [&](const Column& one) { return one.is_named(names); });
  }

  void put_first(Names names) {
    const auto found =
        std::ranges::find_if(columns_, [&](const Column& one) { return one.is_named(names); });
    if (found != columns_.end()) std::rotate(columns_.begin(), found, found + 1);
  }

  /// Drops a column that is headed as an index and counts up, or that cannot be anything else.
  void drop_row_numbers(bool headed_as_triplets) {
    const bool is_signal = request_.wanted == Wanted::table;
    if (hints_.contains("numbered")) {
      require_rising_numbers();
      columns_.erase(columns_.begin());
    }
    // pandas leaves the time without a name too, when it is the index.
    if (is_signal && columns_.size() < 3) return;
    const bool spare = headed_as_triplets || (is_signal && has_named(time_names));
    std::erase_if(columns_, [&](const Column& one) {
      if (headed_as_triplets && one.is_named(row_names)) return false;
      // Further right, an i is as likely to be a current.
      const bool headed = one.is_named(index_names) && (one.place == 0 || one.name.size() > 1);
      return headed && (one.counts || (spare && one.name.empty()));
    });
  }

  [[noreturn]] void refuse_doubt(const char* doubt, const char* hint) const {
    refuse(text_.name,
           fmt::format(
               "{1}; give the file as {0}:{2}, or as {0}:dense to take every number as a value",
               text_.name, doubt, hint));
  }

  void require_rising_numbers() const {
    if (columns_[0].rises) return;
    refuse(
        text_.name,
        fmt::format("the row numbers in the first column are out of order; sort the rows by them, "
                    "or give the file as {}:dense if they are values",
                    text_.name));
  }

  void refuse_row_numbers() const {
    if (columns_.size() < 2 || columns_[0].place != 0 || hints_.contains("dense")) return;
    const char* hint = "numbered to skip it";
    if (columns_[0].is_named(index_names)) {
      require_rising_numbers();
      refuse_doubt("the first column is headed like row numbers, but does not count up", hint);
    }
    const bool in_series = columns_[0].name.ends_with('1') && columns_[1].name.ends_with('2');
    const bool square = request_.wanted == Wanted::matrix && dialect_.rows == dialect_.columns;
    if (columns_[0].counts && dialect_.rows > 1 && !in_series && !square) {
      refuse_doubt("the first column counts up like row numbers", hint);
    }
  }

  bool may_be_triplets() const {
    return columns_.size() == 3 && columns_[0].indices && columns_[1].indices;
  }
  GlobalIndex first_index() const { return columns_[0].has_zero || columns_[1].has_zero ? 0 : 1; }
  GlobalIndex size_by(const Column& indices) const {
    return static_cast<GlobalIndex>(indices.most) + 1 - first_index();
  }

  bool looks_like_triplets() const {
    if (request_.wanted != Wanted::matrix || hints_.contains("dense") || !may_be_triplets())
      return false;
    const char* hint = "triplets if every row is an entry";
    const Column& rows = columns_[0];
    const Column& columns = columns_[1];
    const Column& values = columns_[2];
    const GlobalIndex known = request_.known_rows;
    // A dense table would be the system's matrix, or B, or C. A lumped mass has as many rows as B.
    const bool spans_system = size_by(rows) == known && size_by(columns) == known;
    if (known < 0 ? dialect_.rows == 3 : known == 3 || (dialect_.rows == known && !spans_system)) {
      const GlobalIndex size = std::max(size_by(rows), size_by(columns));
      if (values.has_zero || size > std::max(known, dialect_.rows)) return false;
      refuse_doubt("could be a dense matrix, or rows of 'row column value'", hint);
    }
    if (rows.name == "?" && rows.first == 0 && columns.first == 1 && values.first == 2) {
      refuse_doubt("the first row may be pandas' header, and must then be removed", hint);
    }
    if (dialect_.rows > 1 && rows.first == rows.most && columns.first == columns.most &&
        values.first > 0 && values.first == std::trunc(values.first)) {
      refuse_doubt("the first row may be a size, and then needs a Matrix Market banner above it",
                   hint);
    }
    return true;
  }

  void read_triplets(EntrySink& sink) const {
    if (!may_be_triplets()) {
      refuse(text_.name, "triplets are rows of two whole numbers, from 0 or 1, and a value");
    }
    sink.begin(text_.name, {size_by(columns_[0]), size_by(columns_[1]), dialect_.rows});
    for_each_row([&](GlobalIndex, std::span<const double> numbers, std::int64_t) {
      const auto index = [&](int axis) {
        return static_cast<GlobalIndex>(numbers[columns_[axis].place]) - first_index();
      };
      sink.add_checked(index(0), index(1), numbers[columns_[2].place]);
    });
  }

  const Blob& text_;
  const Request& request_;
  Hints hints_;
  Dialect dialect_;
  std::vector<Column> columns_;  // those that are read, in the order in which they are
};

}  // namespace

void read_text_table(const Blob& text, const Request& request, Contents& contents) {
  TextTable(text, request).read(contents);
}

}  // namespace diasolve
