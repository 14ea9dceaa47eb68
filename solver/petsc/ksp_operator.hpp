#pragma once

#include "solver/krylov/monitor.hpp"
#include "solver/petsc/shell.hpp"
#include "solver/petsc/vec_window.hpp"

namespace diasolve {

/// The operator of another program's KSP, on a device if it is an AIJ matrix or one of our shells.
/// Kept from solve to solve. Collective.
class KspOperator {
 public:
  /// Catches up with the KSP, at the start of a solve.
  void follow(KSP ksp);

  Space& space() { return device_ ? device_->operators().space() : *own_space_; }
  VecWindow& window() { return *window_; }
  /// The matrix for a PETSc solver to multiply by.
  Mat fast_matrix() const { return fast_.matrix; }
  Operator& fast();
  Operator& exact();
  Operator& fall_back();
  /// Null unless the operator's entries are known.
  const System* system() const { return system_; }
  const RowWeights& weights();

 private:
  struct ByPetsc final : Operator {
    void multiply(const Vector& x, Vector& y) override;
    bool single_precision() const override {
      return device && device->operators().fast().single_precision();
    }

    Owned<Mat> matrix;
    bool transposed = false;
    VecWindow* window = nullptr;
    DeviceMatrix* device = nullptr;
  };

  std::shared_ptr<DeviceMatrix> device_;
  Owned<Mat> own_shell_;
  std::optional<Space> own_space_;
  std::optional<VecWindow> window_;
  const System* system_ = nullptr;
  ByPetsc fast_;
  ByPetsc exact_;
  std::optional<RowWeights> weights_;
  Revision weighed_;
};

}  // namespace diasolve
