#pragma once

#include <functional>
#include <vector>

#include "devices/tensor/kernels/packed_matrix.hpp"
#include "devices/tensor/kernels/result_path.hpp"
#include "devices/tensor/simulator/simulator.hpp"

namespace diasolve::tensor {

/// How the rows are worked through. The last three are Algorithms 1 to 3 of Dai, Zhang and Liu.
enum class Algorithm {
  tiled,
  row_scalar,   // copies in the offsets and the row's reach of x, and sums on the scalar unit
  row_copied,   // copies each run of x's entries, then multiplies and reduces
  row_indexed,  // fetches x's entries through the offset list, then multiplies and reduces
};

struct ProgramOptions {
  Algorithm algorithm = Algorithm::tiled;
  int tasks = 0;  // 0: one for each core if tiled, else one for each row
  bool staged = false;
  bool double_buffering = true;
};

/// y = A x as a program in the tensor language, with its arrays in global memory.
class ProductProgram {
 public:
  /// The layout and the machine must outlive it. Only the tiled algorithm takes a remainder.
  ProductProgram(const Layout& layout, const CsrView& matrix, const Machine& machine,
                 const ProgramOptions& options);
  ProductProgram(const ProductProgram&) = delete;
  ProductProgram& operator=(const ProductProgram&) = delete;

  PackedMatrix& packed() { return packed_; }
  const GlobalMemory& global() const { return global_; }
  Launch launch() const;
  void replay();

  // For a program that goes on with each tile's rows of y, in place of storing them.
  int tasks() const { return static_cast<int>(task_starts_.size()) - 1; }
  std::span<const Tile> tiles_of(int task) const {
    return packed_.tiles_of({task_starts_[task], task_starts_[task + 1]});
  }
  using Take = std::function<void(RowRange rows, const Tensor& sum)>;
  void record_tiles(Task& task, int number, const Take& take) const;
  Tensor x_range(Index first, Index count) const { return x_.range(packed_.margin + first, count); }
  /// The local memory that is left for it, in tiles.
  int spare_tiles() const;

 private:
  Task tiled_task(int number) const;
  Task row_task(int number) const;
  Tensor row_product(Task& task, const Tile& tile, Index row) const;

  class TiledTask;

  const Machine& machine_;
  ProgramOptions options_;
  Budget budget_;
  PackedMatrix packed_;
  std::vector<Index> task_starts_;
  GlobalMemory global_;
  Tensor values_;
  Tensor indices_;
  Tensor x_;
  ResultPath results_;
};

}  // namespace diasolve::tensor
