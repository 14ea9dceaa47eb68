#include <algorithm>
#include <numeric>
#include <span>

#include "devices/tensor/passes/passes.hpp"

namespace diasolve::tensor {
namespace {

/// The target, then the sources, all of one shape. Some may be absent.
using Tensors = std::array<Tensor, 3>;

Tensors tensors_of(const Operation& operation) {
  return {operation.target, operation.sources[0], operation.sources[1]};
}

Operand operand_of(const Tensor& tensor, std::int64_t elements, std::int64_t skipped = 0) {
  return {.space = tensor.space,
          .type = tensor.type,
          .read_only = tensor.read_only,
          .buffer = tensor.buffer,
          .address = (tensor.offset + skipped) * bytes_of(tensor.type),
          .elements = static_cast<Index>(elements)};
}

struct CopyAxis {
  Index size = 1;
  Index target_stride = 0;
  Index source_stride = 0;
};

/// The fewest axes that describe a copy, innermost first. The first is contiguous on both sides,
/// and there is always a second.
std::vector<CopyAxis> merged_axes(const Tensor& target, const Tensor& source) {
  std::vector<CopyAxis> axes;
  for (int axis = 0; axis < target.shape.rank(); ++axis) {
    if (target.shape[axis] == 1) continue;
    axes.push_back({target.shape[axis], target.strides[axis], source.strides[axis]});
  }
  std::ranges::sort(axes, {}, &CopyAxis::target_stride);
  std::vector<CopyAxis> merged{{1, 1, 1}};
  for (const CopyAxis& axis : axes) {
    CopyAxis& inner = merged.back();
    if (axis.target_stride == std::int64_t{inner.size} * inner.target_stride &&
        axis.source_stride == std::int64_t{inner.size} * inner.source_stride) {
      inner.size *= axis.size;
    } else {
      merged.push_back(axis);
    }
  }
  if (merged.size() == 1) merged.emplace_back();
  return merged;
}

void add_lanes(std::span<float> target, Function::Words lanes, Function::Words) {
  std::ranges::fill(target, 0.0F);
  target[0] = std::accumulate(lanes.begin() + 1, lanes.end(), lanes[0]);
}

constexpr Function sum_of_lanes{"reduce", 1, add_lanes};

class Lowering {
 public:
  Lowering(const Task& task, const Machine& machine)
      : machine_(machine), declared_(task.buffers()) {
    code_.variables = task.variables();
    code_.buffers = declared_;
    for (Buffer& buffer : code_.buffers) buffer.bytes = padded(buffer.bytes);
    code_.instructions.reserve(task.operations().size());
    for (const Operation& operation : task.operations()) lower(operation);
  }

  Code take() { return std::move(code_); }

 private:
  void lower(const Operation& operation) {
    if (operation.target && operation.target.size() == 0) return;
    switch (operation.opcode) {
      case Opcode::copy:
        return copy(operation.target, operation.sources[0]);
      case Opcode::elementwise:
        return elementwise(*operation.function, tensors_of(operation), operation.scalars[0]);
      case Opcode::sum:
        return sum(operation.target, operation.sources[0]);
      default:
        return unchanged(operation);
    }
  }

  void unchanged(const Operation& operation) {
    const bool matrix = operation.target.space == Space::accumulator;
    Instruction instruction{.opcode = operation.opcode,
                            .function = operation.function,
                            .pipe = matrix ? Pipe::matrix : Pipe::scalar,
                            .depth = operation.depth,
                            .result = operation.result,
                            .scalars = operation.scalars};
    const Tensors tensors = tensors_of(operation);
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (tensors[i]) instruction.operands[i] = operand_of(tensors[i], tensors[i].size());
    }
    code_.instructions.push_back(instruction);
  }

  // Room to round a ragged vector up: a conversion's float32 side runs to twice the multiple.
  std::int64_t padded(std::int64_t bytes) const {
    return round_up(bytes, std::int64_t{2} * machine_.vector.multiple_bytes);
  }

  /// A contiguous local tensor like `model`, in the buffer kept for `role`.
  Tensor scratch(std::size_t role, const Tensor& model) {
    if (!scratch_[role]) {
      scratch_[role] = static_cast<int>(code_.buffers.size()) + 1;
      code_.buffers.push_back({Space::local, 0, Buffering::twofold});
    }
    const int buffer = scratch_[role] - 1;
    std::int64_t& bytes = code_.buffers[buffer].bytes;
    bytes = std::max(bytes, padded(model.size() * bytes_of(model.type)));
    return Tensor::dense(Space::local, model.type, buffer, model.shape);
  }

  void copy(const Tensor& target, const Tensor& source) {
    const Route* route = machine_.route(source.space, target.space);
    if (route == nullptr) {
      if (target.space == Space::local || source.space == Space::local) {
        throw ProgramError("the machine has no route for a copy");
      }
      const Tensor halfway = scratch(0, target);
      copy(halfway, source);
      return copy(target, halfway);
    }
    const std::vector<CopyAxis> axes = merged_axes(target, source);
    const bool aligned = suits_copy_engine(target, axes, &CopyAxis::target_stride) &&
                         suits_copy_engine(source, axes, &CopyAxis::source_stride);
    Instruction instruction{
        .opcode = aligned ? Opcode::copy : Opcode::scalar_copy,
        .pipe = aligned ? route->pipe : Pipe::scalar,
        .operands = {operand_of(target, axes[0].size), operand_of(source, axes[0].size)}};
    instruction.operands[0].stride = axes[1].target_stride;
    instruction.operands[1].stride = axes[1].source_stride;
    emit_copies(instruction, axes);
  }

  bool suits_copy_engine(const Tensor& tensor, std::span<const CopyAxis> axes,
                         Index CopyAxis::*stride) const {
    const auto aligned = [&](std::int64_t elements) {
      return elements * bytes_of(tensor.type) % machine_.copy.alignment_bytes == 0;
    };
    if (!aligned(axes[0].size)) return false;
    return tensor.space == Space::global ||
           (aligned(tensor.offset) && std::ranges::all_of(axes.subspan(1), aligned, stride));
  }

  /// One instruction covers the two innermost axes, up to the limit on segments.
  void emit_copies(Instruction instruction, std::span<const CopyAxis> axes) {
    const CopyAxis& outer = axes.back();
    const bool innermost = axes.size() == 2;
    const std::int64_t step = innermost ? machine_.copy.most_segments : 1;
    const std::int64_t step_bytes = step * bytes_of(instruction.target().type);
    for (std::int64_t done = 0; done < outer.size; done += step) {
      if (innermost) {
        instruction.segments = static_cast<Index>(std::min(step, outer.size - done));
        code_.instructions.push_back(instruction);
      } else {
        emit_copies(instruction, axes.first(axes.size() - 1));
      }
      instruction.operands[0].address += step_bytes * outer.target_stride;
      instruction.operands[1].address += step_bytes * outer.source_stride;
    }
  }

  /// The fewest elements that make whole vector lines of every operand.
  std::int64_t granule(const Tensors& tensors) const {
    std::int64_t elements = 1;
    for (const Tensor& tensor : tensors) {
      if (!tensor) continue;
      elements = std::max(elements, machine_.vector.multiple_bytes / bytes_of(tensor.type));
    }
    return elements;
  }

  bool is_legal_run(const Tensor& tensor, std::int64_t multiple) const {
    const bool aligned =
        tensor.offset * bytes_of(tensor.type) % machine_.vector.alignment_bytes == 0;
    if (tensor.space != Space::local || !aligned || !tensor.is_contiguous()) return false;
    // A whole buffer may be rounded up into its padding.
    return tensor.size() % multiple == 0 ||
           (tensor.buffer < std::ssize(declared_) &&
            tensor.size() * bytes_of(tensor.type) == declared_[tensor.buffer].bytes);
  }

  void elementwise(const Function& function, Tensors tensors, Scalar scalar = {}) {
    const std::int64_t multiple = granule(tensors);
    const Tensor target = tensors[0];
    const bool target_staged = !is_legal_run(target, multiple);
    for (std::size_t i = 0; i < tensors.size(); ++i) {
      if (!tensors[i] || is_legal_run(tensors[i], multiple)) continue;
      const Tensor staged = scratch(i, tensors[i]);
      if (i > 0) copy(staged, tensors[i]);
      tensors[i] = staged;
    }
    emit_vector(function, tensors, round_up(target.size(), multiple), scalar);
    if (target_staged) copy(target, tensors[0]);
  }

  void emit_vector(const Function& function, const Tensors& tensors, std::int64_t elements,
                   Scalar scalar) {
    const std::int64_t widest =
        std::max(bytes_of(tensors[0].type), tensors[1] ? bytes_of(tensors[1].type) : 0);
    const std::int64_t step = machine_.vector.most_bytes / widest;
    for (std::int64_t done = 0; done < elements; done += step) {
      Instruction instruction{.opcode = Opcode::elementwise,
                              .function = &function,
                              .pipe = Pipe::vector,
                              .scalars = {scalar}};
      for (std::size_t i = 0; i < tensors.size(); ++i) {
        if (!tensors[i]) continue;
        instruction.operands[i] = operand_of(tensors[i], std::min(step, elements - done), done);
      }
      code_.instructions.push_back(instruction);
    }
  }

  /// Folds the row into one group of lanes, adds those up, and takes the first.
  void sum(const Tensor& target, const Tensor& row) {
    const auto lanes = static_cast<Index>(machine_.vector.reduce_group_bytes / bytes_of(row.type));
    const Tensor group = scratch(group_role, {.shape = {lanes}});
    elementwise(Function::identity, {group});
    for (Index first = 0; first < row.shape[0]; first += lanes) {
      const Tensor part = group.range(0, std::min(lanes, row.shape[0] - first));
      elementwise(Function::add, {part, part, row.range(first, part.shape[0])});
    }
    code_.instructions.push_back(
        {.opcode = Opcode::sum,
         .function = &sum_of_lanes,
         .pipe = Pipe::vector,
         .operands = {operand_of(group, lanes), operand_of(group, lanes)}});
    code_.instructions.push_back(
        {.opcode = Opcode::scalar_copy, .operands = {operand_of(target, 1), operand_of(group, 1)}});
  }

  static constexpr std::size_t group_role = 3;  // after one role for each operand

  const Machine& machine_;
  const std::vector<Buffer>& declared_;
  Code code_;
  std::array<int, group_role + 1> scratch_{};  // buffer + 1, or 0 before the first use
};

}  // namespace

Code lower(const Task& task, const Machine& machine) { return Lowering(task, machine).take(); }

}  // namespace diasolve::tensor
