#pragma once

#include <compare>
#include <span>
#include <vector>

#include "devices/tensor/kernels/product_program.hpp"

namespace diasolve::tensor {

/// Work that is the same in every row, as steps on registers that each hold one tile.
struct RowCode {
  enum class Kind : std::uint8_t {
    load,      // register `target` = array a
    store,     // array `target` = register a
    clear,     // target = 0
    scale,     // target = a * factor b
    add,       // target = a + b
    multiply,  // target = a * b
    total,     // sum `target` += the rows of a
  };
  struct Step {
    Kind kind;
    int target = 0;
    int a = 0;
    int b = 0;

    auto operator<=>(const Step&) const = default;
  };

  std::vector<Step> steps;
  std::vector<float> factors;            // the launch's arguments
  std::vector<std::span<float>> arrays;  // in global memory, padded with zeros to whole strips
  int registers = 0;
  int sums = 0;
};

/// A RowCode as a program in the tensor language. Each task leaves its part of each sum in global
/// memory, and the host adds the parts.
class RowProgram {
 public:
  /// Shares the rows evenly among the cores. The code and the machine must outlive it.
  RowProgram(const RowCode& code, const Machine& machine, Index rows);
  /// Works on each tile of a product while it is in local memory, and in place of storing it. Array
  /// 0 stands for the product, and array `x_array`, unless that is -1, for its x.
  RowProgram(const RowCode& code, const Machine& machine, const ProductProgram& product,
             int x_array);

  /// Whether the product's tasks leave enough local memory for that.
  static bool fits_beside(const RowCode& code, const ProductProgram& product);

  SimulatedCost simulate(bool double_buffering);
  /// Gives the bits that `simulate` would. A product must have been replayed first.
  void replay();

  std::int64_t bytes_of_sums() const { return std::ssize(parts_) * bytes_of(Type::float32); }
  double sum(int which) const;

 private:
  class Recorder;

  const RowCode& code_;
  const Machine& machine_;
  const ProductProgram* product_ = nullptr;
  int x_array_ = -1;
  std::vector<std::vector<RowRange>> tiles_;  // of each task
  std::vector<float> parts_;                  // by task, then by sum
};

}  // namespace diasolve::tensor
