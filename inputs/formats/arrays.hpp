#pragma once

#include <bit>
#include <functional>
#include <span>
#include <vector>

#include "inputs/bytes.hpp"
#include "inputs/entries.hpp"

namespace diasolve {

/// The numbers of a binary array, in the file's order. Indices come as doubles too, which hold any
/// that is within the limits exactly.
class Numbers {
 public:
  /// Fills the start of a buffer and returns how many numbers it gave; 0 at the end.
  using Supply = std::function<std::size_t(std::span<double>)>;

  Numbers(std::string name, std::size_t block, Supply supply)
      : name_(std::move(name)), supply_(std::move(supply)), buffer_(block) {}

  double next() {
    if (taken_ == filled_) refill();
    return buffer_[taken_++];
  }
  GlobalIndex next_index();
  /// Reads past the numbers that were not needed, so that a checksum after them is verified.
  void finish();

 private:
  void refill();

  std::string name_;
  Supply supply_;
  std::vector<double> buffer_;
  std::size_t taken_ = 0;
  std::size_t filled_ = 0;
};

struct NumberType {
  char kind = 'f';  // 'f', 'i' or 'u', as in NumPy
  int bytes = 8;
  std::endian order = std::endian::native;

  bool is_supported() const;
  /// The bits of the number at `data`.
  std::uint64_t bits(const char* data) const;
  double decode(const char* data) const;
};

/// What to do with the bytes after an array.
enum class Rest { leave, verify };

/// `count` numbers from byte `offset` on.
Numbers binary_numbers(const Blob& blob, std::int64_t offset, GlobalIndex count,
                       const NumberType& type, Rest rest);

enum class Order { by_rows, by_columns };

void read_dense(const std::string& name, Shape shape, Order order, Numbers values, EntrySink& sink);

/// The dense blocks that a compressed matrix has in place of single entries, and their order
/// within.
struct Block {
  GlobalIndex rows = 1;
  GlobalIndex columns = 1;
  Order order = Order::by_rows;
};

/// CSR, CSC or BSR, with 0-based indices. `shape.stored` is the length of `values`.
void read_compressed(const std::string& name, const Shape& shape, Order order, Numbers starts,
                     Numbers indices, Numbers values, EntrySink& sink, const Block& block = {});

/// Lists of rows, columns and values, whose indices start at `base`, for a sink that has begun.
void read_coordinates(GlobalIndex entries, int base, Numbers rows, Numbers columns, Numbers values,
                      EntrySink& sink);

/// An array's rows and columns, after dropping dimensions of 1 beyond two. Rows are -1 if more
/// than two are left.
Shape plane_of(std::vector<GlobalIndex> dimensions);

}  // namespace diasolve
