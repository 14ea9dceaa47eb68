#include "devices/tensor/kernels/row_code.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "devices/tensor/passes/passes.hpp"
#include "support/errors.hpp"
#include "support/names.hpp"

namespace diasolve::tensor {
namespace {

using Kind = RowCode::Kind;

Index longest_of(std::span<const RowRange> tiles) {
  return std::ranges::max(tiles, {}, &RowRange::size).size();
}

/// Calls add(first, count) to fold lanes [first, first + count) onto those from 0, until one strip
/// holds the whole sum.
template <class Add>
void fold_lanes(Index lanes, Add add) {
  while (lanes > strip_rows) {
    const Index kept = round_up(lanes / 2, strip_rows);
    add(kept, lanes - kept);
    lanes = kept;
  }
}

bool has_step(const RowCode& code, Kind kind, int RowCode::Step::*field, int value) {
  return std::ranges::any_of(code.steps, [&](const RowCode::Step& step) {
    return step.kind == kind && step.*field == value;
  });
}

constexpr Index replayed_rows = 256;  // at a time, so that the registers stay in the host's cache

/// `lanes` has the first sum's lanes for these rows, and the others' follow `pitch` apart.
void replay_rows(const RowCode& code, RowRange rows, float* registers, float* lanes, Index pitch) {
  const Index count = rows.size();
  const auto held = [registers](int number) { return registers + number * replayed_rows; };
  const auto each = [count](float* target, auto value) {
#pragma omp simd
    for (Index i = 0; i < count; ++i) target[i] = value(i);
  };
  for (const RowCode::Step& step : code.steps) {
    if (step.kind == Kind::load) {
      std::copy_n(&code.arrays[step.a][rows.first], count, held(step.target));
      continue;
    }
    const float* a = held(step.a);
    if (step.kind == Kind::store) {
      std::copy_n(a, count, &code.arrays[step.target][rows.first]);
    } else if (step.kind == Kind::total) {
      float* sum = lanes + step.target * pitch;
      each(sum, [=](Index i) { return sum[i] + a[i]; });
    } else if (step.kind == Kind::clear) {
      std::fill_n(held(step.target), count, 0.0F);
    } else if (step.kind == Kind::scale) {
      each(held(step.target), [a, by = code.factors[step.b]](Index i) { return a[i] * by; });
    } else if (step.kind == Kind::add) {
      each(held(step.target), [a, b = held(step.b)](Index i) { return a[i] + b[i]; });
    } else {
      each(held(step.target), [a, b = held(step.b)](Index i) { return a[i] * b[i]; });
    }
  }
}

}  // namespace

/// Records one task.
class RowProgram::Recorder {
 public:
  Recorder(const RowProgram& program, std::span<const Tensor> arrays, Task& task, Index longest)
      : code_(program.code_), arrays_(arrays), task_(task) {
    for (int number = 0; number < code_.registers; ++number) {
      // Beside a product, the loads already have all of its time to arrive in.
      const bool copied =
          has_step(code_, Kind::store, &RowCode::Step::a, number) ||
          (!program.product_ && has_step(code_, Kind::load, &RowCode::Step::target, number));
      registers_.push_back(
          task.allocate(Type::float32, {longest}, copied ? Buffering::twofold : Buffering::single));
    }
    for (int sum = 0; sum < code_.sums; ++sum) {
      task.fill(lanes_.emplace_back(task.allocate(Type::float32, {longest})), {0});
    }
  }

  /// `product`, if there is one, has array 0's rows.
  void add_tile(RowRange rows, const Tensor& product = {}) {
    std::vector<Tensor> held;
    held.reserve(registers_.size());
    for (const Tensor& whole : registers_) held.push_back(whole.range(0, rows.size()));
    const auto in_memory = [&](int array) { return arrays_[array].range(rows.first, rows.size()); };
    for (const auto [kind, target, a, b] : code_.steps) {
      if (kind == Kind::load && product && a == 0) {
        held[target] = product;
      } else if (kind == Kind::load) {
        task_.copy(held[target], in_memory(a));
      } else if (kind == Kind::store) {
        task_.copy(in_memory(target), held[a]);
      } else if (kind == Kind::total) {
        const Tensor lanes = lanes_[target].range(0, rows.size());
        task_.apply(Function::add, lanes, lanes, held[a]);
      } else if (kind == Kind::clear) {
        task_.fill(held[target], {0});
      } else if (kind == Kind::scale) {
        task_.apply(Function::multiply, held[target], held[a], Scalar{code_.factors[b]});
      } else {
        task_.apply(kind == Kind::add ? Function::add : Function::multiply, held[target], held[a],
                    held[b]);
      }
    }
  }

  void finish(const Tensor& parts) {
    for (int sum = 0; sum < code_.sums; ++sum) {
      const Tensor& lanes = lanes_[sum];
      fold_lanes(lanes.shape[0], [&](Index first, Index count) {
        const Tensor kept = lanes.range(0, count);
        task_.apply(Function::add, kept, kept, lanes.range(first, count));
      });
      task_.copy(parts.range(sum, 1), task_.sum(lanes.range(0, strip_rows)));
    }
  }

 private:
  const RowCode& code_;
  std::span<const Tensor> arrays_;
  Task& task_;
  std::vector<Tensor> registers_;
  std::vector<Tensor> lanes_;  // of each sum
};

RowProgram::RowProgram(const RowCode& code, const Machine& machine, Index rows)
    : code_(code), machine_(machine), tiles_(machine.cores()), parts_(tiles_.size() * code.sums) {
  const Index height = Budget(machine).tile_rows;
  const std::int64_t strips = divide_up(rows, strip_rows);
  const auto start = [&](int task) {
    return static_cast<Index>(strips * task / machine.cores()) * strip_rows;
  };
  for (int task = 0; task < machine.cores(); ++task) {
    for (Index first = start(task); first < start(task + 1); first += height) {
      tiles_[task].push_back({first, std::min(first + height, start(task + 1))});
    }
  }
}

RowProgram::RowProgram(const RowCode& code, const Machine& machine, const ProductProgram& product,
                       int x_array)
    : code_(code),
      machine_(machine),
      product_(&product),
      x_array_(x_array),
      tiles_(product.tasks()),
      parts_(tiles_.size() * code.sums) {
  for (int task = 0; task < product.tasks(); ++task) {
    for (const Tile& tile : product.tiles_of(task)) tiles_[task].push_back(tile.rows);
  }
}

bool RowProgram::fits_beside(const RowCode& code, const ProductProgram& product) {
  const auto twofold = std::ranges::count(code.steps, Kind::store, &RowCode::Step::kind);
  return code.registers - 1 + twofold + code.sums <= product.spare_tiles();
}

SimulatedCost RowProgram::simulate(bool double_buffering) {
  GlobalMemory global = product_ ? product_->global() : GlobalMemory();
  std::vector<Tensor> arrays;
  for (int number = 0; number < std::ssize(code_.arrays); ++number) {
    const std::span<float> array = code_.arrays[number];
    if (product_ && (number == 0 || number == x_array_)) {
      arrays.push_back(number == 0 ? Tensor() : product_->x_range(0, std::ssize(array)));
    } else if (has_step(code_, Kind::store, &RowCode::Step::target, number)) {
      arrays.push_back(global.bind(array));
    } else {
      arrays.push_back(global.bind(std::span<const float>(array)));
    }
  }
  const auto tasks = static_cast<int>(tiles_.size());
  const Tensor parts = global.bind(std::span(parts_), {tasks, code_.sums});
  if (const Memory& memory = machine_.memories[Space::global]; global.bytes() > memory.bytes) {
    throw InputError(fmt::format(
        "a kernel and its vectors need {} of the device's {}, which holds {}; use more ranks",
        readable_bytes(global.bytes()), memory.name, readable_bytes(memory.bytes)));
  }
  const auto code = [&](int number) {
    Task task;
    if (tiles_[number].empty()) return Code();
    Recorder recorder(*this, arrays, task, longest_of(tiles_[number]));
    if (product_) {
      product_->record_tiles(
          task, number, [&](RowRange rows, const Tensor& sum) { recorder.add_tile(rows, sum); });
    } else {
      for (const RowRange rows : tiles_[number]) recorder.add_tile(rows);
    }
    recorder.finish(parts.at(number));
    return compile(task, machine_, double_buffering);
  };
  return run(machine_, {.tasks = tasks, .code = code}, global);
}

void RowProgram::replay() {
  std::vector<float> registers(std::size_t{replayed_rows} * code_.registers);
  std::vector<float> lanes;
  auto part = parts_.begin();
  for (const std::vector<RowRange>& tiles : tiles_) {
    const Index pitch = tiles.empty() ? strip_rows : longest_of(tiles);
    lanes.assign(static_cast<std::size_t>(pitch) * std::max(code_.sums, 1), 0);
    for (const RowRange tile : tiles) {
      for (Index first = tile.first; first < tile.last; first += replayed_rows) {
        replay_rows(code_, {first, std::min(first + replayed_rows, tile.last)}, registers.data(),
                    &lanes[first - tile.first], pitch);
      }
    }
    for (int sum = 0; sum < code_.sums; ++sum) {
      float* own = lanes.data() + sum * pitch;
      fold_lanes(pitch, [own](Index first, Index count) {
        std::transform(own, own + count, own + first, own, std::plus());
      });
      *part++ = std::accumulate(own, own + strip_rows, 0.0F);
    }
  }
}

double RowProgram::sum(int which) const {
  double total = 0;
  for (std::size_t i = which; i < parts_.size(); i += code_.sums) total += parts_[i];
  return total;
}

}  // namespace diasolve::tensor
