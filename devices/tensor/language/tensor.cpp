#include "devices/tensor/language/tensor.hpp"

namespace diasolve::tensor {

Extents::Extents(std::initializer_list<Index> values) {
  if (values.size() > most) throw ProgramError("a tensor has at most five dimensions");
  for (const Index value : values) values_[rank_++] = value;
}

std::int64_t Extents::product() const {
  std::int64_t total = 1;
  for (int axis = 0; axis < rank_; ++axis) total *= values_[axis];
  return total;
}

Extents Extents::without(int axis) const {
  Extents rest;
  for (int kept = 0; kept < rank_; ++kept) {
    if (kept != axis) rest.values_[rest.rank_++] = values_[kept];
  }
  return rest;
}

Tensor Tensor::dense(Space space, Type type, int buffer, const Extents& shape) {
  Tensor tensor{.space = space, .type = type, .buffer = buffer, .shape = shape, .strides = shape};
  Index stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    tensor.strides[axis] = stride;
    stride *= shape[axis];
  }
  return tensor;
}

bool Tensor::is_contiguous() const {
  const Tensor whole = dense(space, type, buffer, shape);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] > 1 && strides[axis] != whole.strides[axis]) return false;
  }
  return true;
}

Tensor Tensor::slice(const Extents& part, const Extents& corner) const {
  if (part.rank() != shape.rank() || corner.rank() != shape.rank()) {
    throw ProgramError("a slice has as many dimensions as its tensor");
  }
  Tensor view = *this;
  view.shape = part;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (corner[axis] < 0 || part[axis] < 0 || part[axis] > shape[axis] - corner[axis]) {
      throw ProgramError("a slice reaches outside its tensor");
    }
    view.offset += std::int64_t{corner[axis]} * strides[axis];
  }
  return view;
}

Tensor Tensor::at(Index position, int axis) const {
  if (axis < 0 || axis >= shape.rank() || position < 0 || position >= shape[axis]) {
    throw ProgramError("a position is outside its tensor");
  }
  Tensor view = *this;
  view.offset += std::int64_t{position} * strides[axis];
  view.shape = shape.without(axis);
  view.strides = strides.without(axis);
  return view;
}

Tensor Tensor::strided_slice(const Extents& part, const Extents& steps, std::int64_t first) const {
  bool inside = is_contiguous() && part.rank() == steps.rank() && first >= 0;
  std::int64_t last = first;
  for (int axis = 0; axis < part.rank(); ++axis) {
    inside = inside && part[axis] > 0 && steps[axis] >= 0;
    last += std::int64_t{part[axis] - 1} * steps[axis];
  }
  if (!inside || last >= size()) {
    throw ProgramError("a strided slice must lie inside a contiguous tensor");
  }
  Tensor view = *this;
  view.offset += first;
  view.shape = part;
  view.strides = steps;
  return view;
}

}  // namespace diasolve::tensor
