#include "solver/petsc/vec_window.hpp"

#include <algorithm>

namespace diasolve {
namespace {

/// Whether a Vec is nothing but its rows, so that it can work on an array of ours.
bool is_plain(Vec vector) {
  if (type_of(vector) == VECSEQ) return true;
  if (type_of(vector) != VECMPI) return false;
  Vec with_ghosts = nullptr;
  check(VecGhostGetLocalForm(vector, &with_ghosts));
  if (!with_ghosts) return true;
  check(VecGhostRestoreLocalForm(vector, &with_ghosts));
  return false;
}

class LentArray {
 public:
  LentArray(Vec vector, std::span<const double> rows) : vector_(vector) {
    check(VecPlaceArray(vector, rows.data()));
  }
  LentArray(const LentArray&) = delete;
  ~LentArray() { static_cast<void>(VecResetArray(vector_)); }

 private:
  Vec vector_;
};

}  // namespace

void VecWindow::show(const Vector& x, Vector& y, const std::function<void(Vec, Vec)>& use) {
  if (!x_) {
    x_ = new_vector_like(model_);
    y_ = new_vector_like(model_);
    lends_arrays_ = is_plain(model_);
  }
  if (lends_arrays_) {
    const LentArray input(x_, x.on_host());
    const LentArray output(y_, y.on_host_to_overwrite());
    return use(x_, y_);
  }
  std::ranges::copy(x.on_host(), WriteRows(x_).begin());
  use(x_, y_);
  std::ranges::copy(ReadRows(y_), y.on_host_to_overwrite().begin());
}

}  // namespace diasolve
