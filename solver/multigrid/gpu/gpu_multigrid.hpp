#pragma once

#include "devices/device.hpp"
#include "solver/multigrid/multigrid.hpp"

namespace diasolve {

/// Multigrid's counterpart for vectors that are on GPUs, one to each rank. It is set up on the
/// host, and then only halos cross the link. Collective.
class GpuMultigrid {
 public:
  /// The rest is as for Multigrid.
  GpuMultigrid(const KernelRequest& request, MPI_Comm comm, const RowsView& rows,
               const Lattice& lattice, const MultigridSettings& settings,
               std::span<const GlobalIndex> points = {});
  ~GpuMultigrid();

  void apply(const Vector& r, Vector& z);
  void apply_transpose(const Vector& r, Vector& z);

  /// The levels, one line each.
  std::string describe() const;

 private:
  class Cycle;
  std::unique_ptr<Cycle> cycle_;
};

}  // namespace diasolve
