#include "devices/tensor/kernels/product_program.hpp"

#include <algorithm>
#include <utility>

#include "devices/tensor/passes/passes.hpp"

namespace diasolve::tensor {
namespace {

std::vector<Index> share_by_rows(Index rows, int tasks, int cores) {
  if (tasks == 0) tasks = round_up(std::max(rows, 1), cores);
  const std::int64_t each = divide_up(rows, tasks);
  std::vector<Index> starts(tasks + 1);
  for (int task = 0; task <= tasks; ++task) {
    starts[task] = static_cast<Index>(std::min<std::int64_t>(task * each, rows));
  }
  return starts;
}

}  // namespace

/// Records one task of the tiled kernel.
class ProductProgram::TiledTask {
 public:
  TiledTask(const ProductProgram& program, Task& task)
      : program_(program),
        budget_(program.budget_),
        task_(task),
        sums_(task.allocate(Type::float32, {budget_.tile_rows}, Buffering::twofold)),
        products_(task.allocate(Type::float32, {budget_.tile_rows})),
        diagonals_(task.allocate(Type::float32, {budget_.values}, Buffering::twofold)),
        window_(task.allocate(Type::float32, {budget_.window}, Buffering::twofold)),
        entries_(task.allocate(Type::float32, {budget_.chunk})),
        positions_(task.allocate(Type::int32, {2 * budget_.chunk})),
        gathered_(task.allocate(Type::float32, {budget_.chunk})),
        resident_(task.allocate(Type::float32, {budget_.resident})) {}

  Tensor product(const Tile& tile) {
    const Tensor sum = sums_.range(0, tile.rows.size());
    task_.fill(sum, {0});
    Index first = 0;
    for (const Index last : band_ends(tile.offsets, tile.rows.size(), budget_)) {
      add_band(sum, tile, first, last);
      first = last;
    }
    for (const Chunk& chunk : tile.chunks) add_chunk(sum, chunk);
    return sum;
  }

 private:
  void add_band(const Tensor& sum, const Tile& tile, Index first, Index last) {
    const Index rows = tile.rows.size();
    const Index batch = budget_.values / rows;
    const Offset lowest = tile.offsets[first];
    const Tensor window = window_.range(0, tile.offsets[last - 1] - lowest + rows);
    const Tensor product = products_.range(0, rows);
    task_.copy(window, program_.x_range(tile.rows.first + lowest, window.shape[0]));
    for (Index k = first; k < last; ++k) {
      if (k % batch == 0) {
        const Index count = std::min(batch, static_cast<Index>(tile.offsets.size()) - k) * rows;
        task_.copy(diagonals_.range(0, count),
                   program_.values_.range(tile.first_value + k * rows, count));
      }
      // Lowering copies a misaligned part of the window to an aligned place.
      task_.apply(Function::multiply, product, diagonals_.range(k % batch * rows, rows),
                  window.range(tile.offsets[k] - lowest, rows));
      task_.apply(Function::add, sum, sum, product);
    }
  }

  void add_chunk(const Tensor& sum, const Chunk& chunk) {
    const Index padded = chunk.padded();
    const Tensor entries = entries_.range(0, padded);
    const Tensor gathered = gathered_.range(0, padded);
    task_.copy(positions_.range(0, 2 * padded),
               program_.indices_.range(chunk.first_index, 2 * padded));
    task_.copy(entries, program_.values_.range(chunk.first_value, padded));
    task_.gather(gathered.range(0, chunk.entries), x_for(chunk),
                 positions_.range(0, chunk.entries));
    task_.apply(Function::multiply, gathered, entries, gathered);
    task_.scatter_add(sum, gathered.range(0, chunk.entries),
                      positions_.range(padded, chunk.entries));
  }

  Tensor x_for(const Chunk& chunk) {
    const Tensor far = program_.x_range(chunk.window.first, chunk.window.size());
    if (!chunk.resident) return far;
    const Tensor near = resident_.range(0, chunk.window.size());
    if (std::exchange(resident_window_, chunk.window) != chunk.window) task_.copy(near, far);
    return near;
  }

  const ProductProgram& program_;
  const Budget& budget_;
  Task& task_;
  Tensor sums_;
  Tensor products_;
  Tensor diagonals_;
  Tensor window_;
  Tensor entries_;
  Tensor positions_;
  Tensor gathered_;
  Tensor resident_;
  RowRange resident_window_;
};

ProductProgram::ProductProgram(const Layout& layout, const CsrView& matrix, const Machine& machine,
                               const ProgramOptions& options)
    : machine_(machine),
      options_(options),
      budget_(machine),
      packed_(pack(layout, matrix, machine, options.tasks > 0 ? options.tasks : machine.cores(),
                   options.algorithm != Algorithm::tiled)),
      task_starts_(options.algorithm == Algorithm::tiled
                       ? packed_.task_starts
                       : share_by_rows(matrix.rows, options.tasks, machine.cores())),
      values_(global_.bind(std::span<const float>(packed_.values))),
      indices_(global_.bind(std::span<const Index>(packed_.indices))),
      x_(global_.bind(std::span<const float>(packed_.x))),
      results_(global_.bind(std::span(packed_.y)), task_starts_, machine.cores_per_cluster,
               options.staged ? budget_.shared : 0) {}

void ProductProgram::record_tiles(Task& task, int number, const Take& take) const {
  TiledTask recorder(*this, task);
  for (const Tile& tile : tiles_of(number)) take(tile.rows, recorder.product(tile));
}

int ProductProgram::spare_tiles() const {
  if (options_.algorithm != Algorithm::tiled || options_.staged) return 0;
  const bool keeps_x = std::ranges::any_of(packed_.tiles, [](const Tile& tile) {
    return std::ranges::any_of(tile.chunks, &Chunk::resident);
  });
  return keeps_x ? 0 : budget_.resident / budget_.tile_rows;
}

Task ProductProgram::tiled_task(int number) const {
  Task task;
  record_tiles(task, number, [&](RowRange rows, const Tensor& sum) {
    task.copy(results_.place(task, number, rows), sum);
  });
  results_.finish(task, number);
  return task;
}

Task ProductProgram::row_task(int number) const {
  Task task;
  for (Index row = task_starts_[number]; row < task_starts_[number + 1]; ++row) {
    const Tensor sum = row_product(task, packed_.tiles_of({row, row + 1}).front(), row);
    task.copy(results_.place(task, number, {row, row + 1}), sum);
  }
  results_.finish(task, number);
  return task;
}

// As published, these apply vector instructions to a few elements and reduce into a scalar. The
// vector unit takes whole lines, so here the operands are padded with zeros.
Tensor ProductProgram::row_product(Task& task, const Tile& tile, Index row) const {
  const std::span<const Offset> offsets = tile.offsets;
  const auto count = static_cast<Index>(offsets.size());
  if (count == 0) {
    const Tensor zero = task.allocate(Type::float32, {1});
    task.set(zero, {0});
    return zero;
  }
  const bool scalar = options_.algorithm == Algorithm::row_scalar;
  const Index padded = round_up(count, strip_rows);
  const Tensor entries = task.allocate(Type::float32, {padded});
  const Tensor factors = task.allocate(Type::float32, {padded});
  if (!scalar) {
    task.fill(entries, {0});
    task.fill(factors, {0});
  }
  task.copy(entries.range(0, count),
            values_.strided_slice({count}, {tile.rows.size()},
                                  tile.first_value + (row - tile.rows.first)));
  if (options_.algorithm == Algorithm::row_copied) {
    for (Index first = 0, last = 1; first < count; first = last++) {
      while (last < count && offsets[last] == offsets[last - 1] + 1) ++last;
      task.copy(factors.range(first, last - first), x_range(row + offsets[first], last - first));
    }
  } else {
    const Tensor positions = task.allocate(Type::int32, {padded});
    task.copy(positions, indices_.range(tile.first_offset, padded));
    Tensor reach = x_range(row + offsets.front(), offsets.back() - offsets.front() + 1);
    if (scalar && reach.shape[0] <= 2 * budget_.resident) {
      const Tensor far = std::exchange(reach, task.allocate(Type::float32, reach.shape));
      task.copy(reach, far);
    }
    task.gather(factors.range(0, count), reach, positions.range(0, count));
  }
  if (!scalar) return task.sum(task.make(Function::multiply, entries, factors));
  const Tensor sum = task.allocate(Type::float32, {1});
  task.set(sum, task.dot(entries.range(0, count), factors.range(0, count)));
  return sum;
}

Launch ProductProgram::launch() const {
  Launch launch{.tasks = tasks(), .code = [this](int number) {
                  const bool tiled = options_.algorithm == Algorithm::tiled;
                  return compile(tiled ? tiled_task(number) : row_task(number), machine_,
                                 options_.double_buffering);
                }};
  if (results_.is_staged()) {
    launch.memory_core_code = [this](int group) {
      return compile(results_.memory_core_task(group), machine_);
    };
  }
  return launch;
}

void ProductProgram::replay() {
  const bool reduces =
      options_.algorithm == Algorithm::row_copied || options_.algorithm == Algorithm::row_indexed;
  replay_product(packed_, reduces ? machine_.vector.reduce_group_bytes / Index{sizeof(float)} : 1);
}

}  // namespace diasolve::tensor
