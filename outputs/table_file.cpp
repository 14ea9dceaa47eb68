#include "outputs/table_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <bit>
#include <sstream>

#include "support/names.hpp"

namespace diasolve {
namespace {

using hdf5::chunk_entries;

std::string ending_of(const std::filesystem::path& name) {
  return lower_case(name.extension().string());
}

/// A result's answer as columns, which are read a piece at a time.
class Columns {
 public:
  explicit Columns(const StoredFile& result) : result_(result) {
    // Outputs have a row for each time or load case. A vector is stored as one row.
    are_outputs_ = result.has("/x") && result.has("/y") && result.shape("/y").columns > 0;
    dataset_ = are_outputs_ || !result.has("/x") ? "y" : "x";
    const StoredFile::Shape shape = result.shape(dataset_);
    rows = are_outputs_ ? shape.rows : shape.columns;
    count_ = are_outputs_ ? shape.columns : shape.rows;
    if (are_outputs_ && result.has("/time")) names.emplace_back("time");
    std::istringstream stored(result.text_attribute(dataset_, "columns"));
    for (std::int64_t i = 1; i <= count_; ++i) {
      if (std::getline(stored, names.emplace_back(), ',')) continue;
      names.back() = count_ == 1 ? dataset_ : dataset_ + std::to_string(i);
    }
  }

  /// Up to `most` values of a column, from row `first` on.
  std::vector<double> read(std::int64_t column, std::int64_t first, std::int64_t most) const {
    std::vector<double> values(std::min(most, rows - first));
    column -= std::ssize(names) - count_;
    if (column < 0) {
      result_.read("time", first, values);
    } else if (are_outputs_) {
      result_.read_column(dataset_, column, first, values);
    } else {
      result_.read(dataset_, column * rows + first, values);
    }
    return values;
  }

  template <class Visit>
  void in_column_order(Visit visit) const {
    for (std::int64_t column = 0; column < std::ssize(names); ++column) {
      for (std::int64_t first = 0; first < rows; first += chunk_entries) {
        visit(read(column, first, chunk_entries));
      }
    }
  }

  std::vector<std::string> names;
  std::int64_t rows = 0;

 private:
  const StoredFile& result_;
  std::string dataset_;
  bool are_outputs_;
  std::int64_t count_;  // of the columns, less the time
};

void write_text(const Columns& columns, const char* separator, OutputFile& file) {
  // NumPy skips this line as a comment, and pandas takes it for the header.
  file.write(fmt::format("# {}\n", fmt::join(columns.names, separator)));
  const std::int64_t step = divide_up<std::int64_t>(chunk_entries, std::ssize(columns.names));
  std::vector<std::vector<double>> block(columns.names.size());
  for (std::int64_t first = 0; first < columns.rows; first += step) {
    for (std::int64_t column = 0; column < std::ssize(block); ++column) {
      block[column] = columns.read(column, first, step);
    }
    std::string text;
    for (std::size_t row = 0; row < block[0].size(); ++row) {
      for (const std::vector<double>& column : block) {
        fmt::format_to(std::back_inserter(text), "{}{}", column[row],
                       &column == &block.back() ? "\n" : separator);
      }
    }
    file.write(text);
  }
}

void write_matrix_market(const Columns& columns, OutputFile& file) {
  file.write(fmt::format("%%MatrixMarket matrix array real general\n% {}\n{} {}\n",
                         fmt::join(columns.names, " "), columns.rows, columns.names.size()));
  columns.in_column_order([&](const std::vector<double>& values) {
    file.write(fmt::format("{}\n", fmt::join(values, "\n")));
  });
}

void write_npy(const Columns& columns, OutputFile& file) {
  const std::string header =
      fmt::format("{{'descr': '{}f8', 'fortran_order': True, 'shape': ({},{}), }}",
                  std::endian::native == std::endian::little ? '<' : '>', columns.rows,
                  columns.names.size() == 1 ? "" : std::to_string(columns.names.size()));
  // Version 1.0, and the length (118) that makes the numbers start at byte 128.
  file.write({"\x93NUMPY\x01\x00\x76\x00", 10});
  file.write(fmt::format("{:117}\n", header));
  columns.in_column_order([&](const std::vector<double>& values) {
    file.write({reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double)});
  });
}

}  // namespace

bool names_a_table(const std::filesystem::path& name) {
  const std::string ending = ending_of(name);
  return ending == ".csv" || ending == ".txt" || ending == ".mtx" || ending == ".npy";
}

void write_table(const StoredFile& result, const std::filesystem::path& name, OutputFile& file) {
  const Columns columns(result);
  const std::string ending = ending_of(name);
  if (ending == ".mtx") return write_matrix_market(columns, file);
  if (ending == ".npy") return write_npy(columns, file);
  write_text(columns, ending == ".csv" ? "," : " ", file);
}

}  // namespace diasolve
