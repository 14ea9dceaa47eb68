#pragma once

#include <vector>

#include "devices/tensor/language/operation.hpp"

namespace diasolve::tensor {

/// Records what one core does, as if each operation finished before the next began. The caller's
/// C++ loops unroll into the record. Targets come first. A misuse throws ProgramError.
class Task {
 public:
  /// A tensor in one of the core's memories. A twofold one gets a second buffer, so that its next
  /// contents can arrive while the present ones are in use.
  Tensor allocate(Type type, const Extents& shape, Buffering buffering = Buffering::single,
                  Space space = Space::local);

  /// Between tensors of one shape and type, in any spaces.
  void copy(const Tensor& target, const Tensor& source);

  void fill(const Tensor& target, Scalar value);
  void apply(const Function& function, const Tensor& target, const Tensor& a, const Tensor& b = {});
  void apply(const Function& function, const Tensor& target, const Tensor& a, Scalar b) {
    record({Opcode::elementwise, &function, target, {a}, {b}});
  }
  /// Like `apply`, into a new tensor, so that calls can be nested.
  Tensor make(const Function& function, const Tensor& a, const Tensor& b = {});
  /// A new tensor of one element, added up on the vector unit.
  Tensor sum(const Tensor& row);

  /// target[i] = source[indices[i]].
  void gather(const Tensor& target, const Tensor& source, const Tensor& indices);
  /// target[indices[i]] += source[i], in order.
  void scatter_add(const Tensor& target, const Tensor& source, const Tensor& indices);
  /// The products added to zero in order, on the scalar unit.
  Scalar dot(const Tensor& a, const Tensor& b);
  void set(const Tensor& element, Scalar value);

  /// Waits until every core of the cluster has finished all that came before its own barrier.
  void barrier() { record({.opcode = Opcode::barrier}); }

  /// Any operation. A scalar one without a target gives its result.
  Scalar record(Operation operation);

  const std::vector<Operation>& operations() const { return operations_; }
  const std::vector<Buffer>& buffers() const { return buffers_; }
  int variables() const { return variables_; }

 private:
  std::vector<Operation> operations_;
  std::vector<Buffer> buffers_;
  int variables_ = 0;
};

}  // namespace diasolve::tensor
