#pragma once

#include <memory>

#include "solver/petsc/aij_follower.hpp"
#include "solver/petsc/closing.hpp"
#include "solver/system/operators.hpp"

namespace diasolve {

/// A matrix on a device, as our shells and solvers share it. It speaks up for -dia_view when it
/// goes. Collective.
class DeviceMatrix {
 public:
  DeviceMatrix(std::shared_ptr<const System> system, const DeviceChoice& choice);
  /// Follows another program's AIJ matrix.
  DeviceMatrix(Mat assembled, const DeviceChoice& choice);

  /// Null for a System of our own.
  Mat followed() const { return follower_ ? follower_->matrix() : nullptr; }
  /// For a multiply.
  Operators& operators();
  /// For whatever asks for the matrix's traits.
  const System& system() { return follower_ ? follower_->agreed_system() : *system_; }

 private:
  void start(const System& system, const DeviceChoice& choice);

  std::shared_ptr<const System> system_;
  std::optional<AijFollower> follower_;
  std::optional<Operators> operators_;
  std::optional<ClosingView> closing_;  // last, since it reads the others as it goes
};

}  // namespace diasolve
