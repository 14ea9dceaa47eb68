#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <vector>

#include "support/huge_pages.hpp"
#include "support/indices.hpp"

namespace diasolve {

/// One number of a matrix, at a 0-based place.
struct Entry {
  std::uint32_t row;
  std::uint32_t column;
  double value;
};

using Chunk = std::vector<Entry>;
constexpr std::size_t chunk_entries = 1 << 18;

enum class Symmetry { general, symmetric, skew };

struct Shape {
  GlobalIndex rows = 0;
  GlobalIndex columns = 0;
  GlobalIndex stored = 0;  // numbers in the file
  Symmetry symmetry = Symmetry::general;
  bool vector_per_row = false;  // settles which way the vectors of a square array lie
};

/// A file holds one main array, and perhaps vectors that go with it.
enum Part { main_part, right_hand_side_part, guess_part, part_count };

enum class Wanted { matrix, vectors, table };

struct Request {
  Wanted wanted = Wanted::matrix;
  std::string variable;         // the NAME of FILE:NAME
  GlobalIndex known_rows = -1;  // the system's size, where the caller knows it
  GlobalIndex largest_index = std::numeric_limits<GlobalIndex>::max();
  bool may_be_one_column = false;  // of a table
  bool right_hand_sides = true;    // whether those stored with a matrix are read
};

/// Refuses dimensions beyond the caller's index type.
void check_index_range(const std::string& name, GlobalIndex rows, GlobalIndex columns,
                       GlobalIndex largest_index);

/// Where a parser puts one array. Entries leave in chunks, so no parser holds a matrix.
class EntrySink {
 public:
  /// Vectors that go with `matrix` may be as long as it is, however few entries they have.
  EntrySink(const Request& request, std::function<void(Chunk)> deliver,
            const EntrySink* matrix = nullptr)
      : request_(request), deliver_(std::move(deliver)), matrix_(matrix) {}

  /// Comes before any entry, and refuses a shape that is past a limit. `name` starts messages.
  void begin(const std::string& name, const Shape& shape);

  /// A finite value inside the shape. Adds its mirror image too, if the shape has a symmetry.
  void add(GlobalIndex row, GlobalIndex column, double value) {
    push(row, column, value);
    if (shape_.symmetry != Symmetry::general && row != column) {
      push(column, row, shape_.symmetry == Symmetry::skew ? -value : value);
    }
  }

  /// Any value at any place: refuses those that `add` does not take.
  void add_checked(GlobalIndex row, GlobalIndex column, double value);

  /// A value of a dense array, whose zeros are not entries.
  void add_dense(GlobalIndex row, GlobalIndex column, double value) {
    if (value != 0) add_checked(row, column, value);
  }

  /// Refuses a size that `entries` do not back, for arrays that may be longer than their contents.
  void check_backed(GlobalIndex entries) const;

  /// Entries that another sink has checked.
  void pass_on(Chunk chunk) { deliver_(std::move(chunk)); }

  void flush();
  const Shape& shape() const { return shape_; }

 private:
  void push(GlobalIndex row, GlobalIndex column, double value) {
    if (chunk_.size() == chunk_entries) {
      flush();
      reserve_large(chunk_, chunk_entries);
    }
    chunk_.push_back({static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(column), value});
  }

  Request request_;
  std::function<void(Chunk)> deliver_;
  const EntrySink* matrix_;
  std::string name_;
  Shape shape_;
  Chunk chunk_;
};

/// All that a parser yields.
class Contents {
 public:
  Contents(const Request& request, const std::function<void(Part, Chunk)>& deliver);
  Contents(const Contents&) = delete;

  EntrySink& operator[](Part part) { return sinks_[part]; }
  void flush();

  std::vector<std::int64_t> lines;  // of each row, when a table is read from text

 private:
  std::vector<EntrySink> sinks_;
};

/// The lines of the first entries below and above the diagonal, of a file that should store
/// one triangle.
struct Triangles {
  static constexpr std::int64_t none = std::numeric_limits<std::int64_t>::max();
  std::int64_t lower = none;
  std::int64_t upper = none;

  void note(GlobalIndex row, GlobalIndex column, double value, std::int64_t line) {
    if (value == 0 || row == column) return;
    std::int64_t& first = row > column ? lower : upper;
    if (first == none) first = line;
  }

  /// Refuses entries in both triangles.
  void check(const std::string& name, Symmetry symmetry) const;
};

/// Throws the InputError "NAME: MESSAGE", or "NAME, line N: MESSAGE".
[[noreturn]] void refuse(const std::string& name, const std::string& message);
[[noreturn]] void refuse(const std::string& name, std::int64_t line, const std::string& message);
[[noreturn]] void refuse_complex(const std::string& name);
[[noreturn]] void refuse_damaged(const std::string& name, const std::string& cause);

/// rows * columns, or the largest integer where that would overflow.
GlobalIndex saturated_product(GlobalIndex rows, GlobalIndex columns);

}  // namespace diasolve
