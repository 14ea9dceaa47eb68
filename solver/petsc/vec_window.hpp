#pragma once

#include <functional>

#include "devices/vector.hpp"
#include "solver/petsc/handles.hpp"

namespace diasolve {

/// Shows our vectors to PETSc as duplicates of one of the program's, which keep its DM, ghost
/// points and type. Collective.
class VecWindow {
 public:
  explicit VecWindow(Vec model) : model_(Owned<Vec>::share(model)) {}

  /// Calls `use` with x, and with y, which it is to set.
  void show(const Vector& x, Vector& y, const std::function<void(Vec x, Vec y)>& use);

 private:
  Owned<Vec> model_;
  Owned<Vec> x_;
  Owned<Vec> y_;
  bool lends_arrays_ = false;
};

}  // namespace diasolve
