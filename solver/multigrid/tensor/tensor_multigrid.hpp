#pragma once

#include "devices/device_choice.hpp"
#include "solver/multigrid/multigrid.hpp"

namespace diasolve {

/// Multigrid's counterpart on devices of the tensor language, one to each rank. It is set up on the
/// host, and then only halos cross the link. Collective.
class TensorMultigrid {
 public:
  /// Whether this rank's device is one of those.
  static bool runs_on(const DeviceChoice& choice);

  /// The cost goes to the request's `resident_cost`. The rest is as for Multigrid.
  TensorMultigrid(const DeviceChoice& choice, MPI_Comm comm, const RowsView& rows,
                  const Lattice& lattice, const MultigridSettings& settings,
                  std::span<const GlobalIndex> points = {});
  ~TensorMultigrid();

  void apply(const Vector& r, Vector& z);
  void apply_transpose(const Vector& r, Vector& z);

  /// The levels, one line each.
  std::string describe() const;

 private:
  class Cycle;
  std::unique_ptr<Cycle> cycle_;
};

}  // namespace diasolve
