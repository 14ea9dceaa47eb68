#include "devices/tensor/language/task.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

namespace diasolve::tensor {
namespace {

void require(bool holds, const char* rule) {
  if (!holds) throw ProgramError(rule);
}

bool is_run_of(const Tensor& tensor, Type type) {
  return tensor.type == type && tensor.is_contiguous();
}

void require_indexed(const Tensor& listed, const Tensor& indexed, const Tensor& indices) {
  require(is_run_of(listed, Type::float32) && is_run_of(indexed, Type::float32) &&
              is_run_of(indices, Type::int32) && listed.size() == indices.size(),
          "gather and scatter take contiguous float32 tensors and one int32 index an element");
}

using Words = Function::Words;

void pass_on(std::span<float> target, Words a, Words) { std::ranges::copy(a, target.begin()); }

template <class Formula>
void combine(std::span<float> target, Words a, Words b) {
  for (std::size_t i = 0; i < target.size(); ++i) target[i] = Formula()(a[i], b[i]);
}

void add_products(std::span<float> target, Words a, Words b) {
  target[0] = std::inner_product(a.begin(), a.end(), b.begin(), 0.0F);
}

constexpr Function dot_product{"dot", 2, add_products};

}  // namespace

const Function Function::identity{"fill", 1, pass_on};
const Function Function::add{"add", 2, combine<std::plus<>>};
const Function Function::multiply{"multiply", 2, combine<std::multiplies<>>};

Scalar Task::record(Operation operation) {
  if (operation.opcode == Opcode::scalar && !operation.target) operation.result = variables_++;
  operations_.push_back(operation);
  return {.variable = operation.result};
}

Tensor Task::allocate(Type type, const Extents& shape, Buffering buffering, Space space) {
  require(is_private(space), "a task allocates only in its core's own memories");
  buffers_.push_back({space, shape.product() * bytes_of(type), buffering});
  return Tensor::dense(space, type, static_cast<int>(buffers_.size()) - 1, shape);
}

void Task::copy(const Tensor& target, const Tensor& source) {
  require(target.shape == source.shape && target.type == source.type,
          "a copy takes tensors of one shape and type");
  record({.opcode = Opcode::copy, .target = target, .sources = {source}});
}

void Task::fill(const Tensor& target, Scalar value) {
  require(target.type == Type::float32, "fill takes a float32 tensor");
  record({.opcode = Opcode::elementwise, .target = target, .scalars = {value}});
}

void Task::apply(const Function& function, const Tensor& target, const Tensor& a, const Tensor& b) {
  require(function.arity == (b ? 2 : 1), "the function takes another number of operands");
  for (const Tensor* each : {&target, &a, &b}) {
    require(!*each || (each->shape == target.shape && each->type == Type::float32),
            "an element-wise operation takes float32 tensors of one shape");
  }
  record({Opcode::elementwise, &function, target, {a, b}});
}

Tensor Task::make(const Function& function, const Tensor& a, const Tensor& b) {
  const Tensor result = allocate(a.type, a.shape);
  apply(function, result, a, b);
  return result;
}

Tensor Task::sum(const Tensor& row) {
  require(row.shape.rank() == 1 && row.type == Type::float32, "sum takes one row of float32");
  const Tensor result = allocate(Type::float32, {1});
  record({.opcode = Opcode::sum, .target = result, .sources = {row}});
  return result;
}

void Task::gather(const Tensor& target, const Tensor& source, const Tensor& indices) {
  require_indexed(target, source, indices);
  record({.opcode = Opcode::gather, .target = target, .sources = {source, indices}});
}

void Task::scatter_add(const Tensor& target, const Tensor& source, const Tensor& indices) {
  require_indexed(source, target, indices);
  record({.opcode = Opcode::scatter_add, .target = target, .sources = {source, indices}});
}

Scalar Task::dot(const Tensor& a, const Tensor& b) {
  require(is_run_of(a, Type::float32) && is_run_of(b, Type::float32) && a.shape == b.shape,
          "dot takes contiguous float32 tensors of one shape");
  return record({.opcode = Opcode::scalar, .function = &dot_product, .sources = {a, b}});
}

void Task::set(const Tensor& element, Scalar value) {
  require(element.size() == 1 && element.type == Type::float32, "set takes one float32");
  record({.opcode = Opcode::scalar, .target = element, .scalars = {value}});
}

}  // namespace diasolve::tensor
