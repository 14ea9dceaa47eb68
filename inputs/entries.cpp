#include "inputs/entries.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "inputs/limits.hpp"
#include "support/errors.hpp"

namespace diasolve {

void refuse(const std::string& name, const std::string& message) {
  throw InputError(fmt::format("{}: {}", name, message));
}

void refuse(const std::string& name, std::int64_t line, const std::string& message) {
  refuse(fmt::format("{}, line {}", name, line), message);
}

void refuse_complex(const std::string& name) {
  refuse(name,
         "holds complex values, and diasolve works with real ones; save the real part, or the "
         "equivalent real system of twice the size");
}

void refuse_damaged(const std::string& name, const std::string& cause) {
  refuse(name, cause + "; the file is truncated or damaged, so copy or save it again");
}

GlobalIndex saturated_product(GlobalIndex rows, GlobalIndex columns) {
  GlobalIndex product = 0;
  return __builtin_mul_overflow(rows, columns, &product) ? std::numeric_limits<GlobalIndex>::max()
                                                         : product;
}

void check_index_range(const std::string& name, GlobalIndex rows, GlobalIndex columns,
                       GlobalIndex largest_index) {
  if (std::max(rows, columns) <= largest_index) return;
  refuse(name, fmt::format("the size {} x {} is beyond this PETSc's index type, which ends at {}; "
                           "build with a PETSc configured --with-64-bit-indices",
                           rows, columns, largest_index));
}

void EntrySink::begin(const std::string& name, const Shape& shape) {
  const std::string size = fmt::format("the size {} x {}", shape.rows, shape.columns);
  if (shape.rows < 0 || shape.columns < 0 || shape.stored < 0) {
    refuse(name, "a size or count is negative; mend the header");
  }
  check_index_range(name, shape.rows, shape.columns, request_.largest_index);
  const GlobalIndex longest = std::max(shape.rows, shape.columns);
  if (longest > limits::dimension) {
    refuse(name,
           fmt::format("{} is past the limit of {} rows or columns in a file; check the header",
                       size, limits::dimension));
  }
  if (request_.wanted == Wanted::table &&
      saturated_product(shape.rows, shape.columns) > limits::table_values) {
    refuse(name, fmt::format("{} is past the limit of {} numbers in a table; use fewer rows", size,
                             limits::table_values));
  }
  if (shape.symmetry != Symmetry::general && shape.rows != shape.columns) {
    refuse(name, size + " is not square, yet the header declares a symmetry; mend one of them");
  }
  name_ = name;
  shape_ = shape;
  check_backed(shape.stored);
}

void EntrySink::check_backed(GlobalIndex entries) const {
  const GlobalIndex longest = std::max(shape_.rows, shape_.columns);
  const GlobalIndex backed =
      limits::unbacked_dimension + limits::dimension_per_entry * std::min(entries, longest);
  if (longest <= std::max({backed, request_.known_rows, matrix_ ? matrix_->shape_.rows : 0}))
    return;
  refuse(name_, fmt::format("the size {} x {} is past the limit of {} rows or columns for a file "
                            "with {} entries; check the header",
                            shape_.rows, shape_.columns, backed, entries));
}

void EntrySink::add_checked(GlobalIndex row, GlobalIndex column, double value) {
  if (row < 0 || row >= shape_.rows || column < 0 || column >= shape_.columns) {
    refuse_damaged(name_, fmt::format("the 0-based index ({}, {}) is out of range for {} x {}", row,
                                      column, shape_.rows, shape_.columns));
  }
  if (!std::isfinite(value)) {
    refuse(name_, fmt::format("the value in row {}, column {} (counting from 1) is {}; every value "
                              "must be finite",
                              row + 1, column + 1, std::isnan(value) ? "NaN" : "infinite"));
  }
  add(row, column, value);
}

void EntrySink::flush() {
  if (!chunk_.empty()) deliver_(std::exchange(chunk_, {}));
}

Contents::Contents(const Request& request, const std::function<void(Part, Chunk)>& deliver) {
  sinks_.reserve(part_count);
  for (const Part part : {main_part, right_hand_side_part, guess_part}) {
    sinks_.emplace_back(
        request, [=](Chunk chunk) { deliver(part, std::move(chunk)); },
        part == main_part ? nullptr : sinks_.data());
  }
}

void Contents::flush() {
  for (EntrySink& sink : sinks_) sink.flush();
}

void Triangles::check(const std::string& name, Symmetry symmetry) const {
  if (symmetry == Symmetry::general || lower == none || upper == none) return;
  refuse(name, std::max(lower, upper),
         fmt::format("the header says {}symmetric, but the file holds entries in both triangles "
                     "(line {} is in the other); declare it general if it lists the whole "
                     "matrix, or keep one triangle",
                     symmetry == Symmetry::skew ? "skew-" : "", std::min(lower, upper)));
}

}  // namespace diasolve
