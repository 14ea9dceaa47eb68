#include "solver/multigrid/gpu/gpu_multigrid.hpp"

#include "devices/gpu/gpu_device.hpp"
#include "devices/gpu/vectors.hpp"
#include "solver/multigrid/gpu/card_level.hpp"
#include "solver/multigrid/intake.hpp"
#include "solver/multigrid/kernels.hpp"
#include "solver/multigrid/own_communicator.hpp"
#include "solver/multigrid/row_scaling.hpp"
#include "support/agreement.hpp"

namespace diasolve {
namespace {

using multigrid::Orientation;
using multigrid::Placement;
using multigrid::Shuffle;

std::vector<Shuffle::Wish> wishes_for(std::span<const GlobalIndex> sources) {
  std::vector<Shuffle::Wish> wishes(sources.size());
  for (Index i = 0; i < std::ssize(sources); ++i) wishes[i] = {i, sources[i]};
  return wishes;
}

/// From the rows to the finest level's points, and back.
struct PointShuffles {
  /// Collective.
  PointShuffles(const gpu::Link& link, Placement& placement, const Share& rows) {
    const multigrid::Slab& slab = placement.slab();
    const multigrid::Partners partners(placement, rows);
    to_points = {link, slab.team.comm, rows, wishes_for(partners.row_of_point)};
    to_rows = {link, slab.team.comm, share_of_points(slab), wishes_for(partners.point_of_row)};
  }

  Shuffle to_points;
  Shuffle to_rows;
};

class GpuCycle final : public Multigrid {
 public:
  GpuCycle(gpu::Link link, MPI_Comm comm, const RowsView& view, const Lattice& lattice,
           const MultigridSettings& settings, std::span<const GlobalIndex> points)
      : link_(std::move(link)), comm_(comm) {
    const multigrid::GridRows rows(comm, view, points);
    Placement placement({comm_.get(), rank_in(comm), size_of(comm), settings.threads,
                         &multigrid::kernels_for(settings.instruction_set)},
                        rows, lattice);
    given_axes_ = placement.given_axes();
    multigrid::Intake intake = take_in(rows, placement, settings.symmetric);
    scale_ = intake.scale;
    take_isolated_rows(intake.isolated);
    const std::optional<multigrid::Field> factors = undo_row_scaling(intake.matrix);
    if (factors) take_row_factors(*factors, placement.slab());
    if (!rows_are_points(placement, view.rows.size())) {
      shuffles_.emplace(link_, placement, view.rows);
    }
    finest_.emplace(link_, std::move(intake.matrix));
  }

  void apply(Orientation orientation, const Vector& r, Vector& z) override {
    gpu::Operands operands(link_);
    const gpu::Entries given{operands.read(r)};
    const gpu::Entries result{operands.overwrite(z)};
    gpu::Entries b = given;
    if (shuffles_) shuffles_->to_points.run(b = finest_->b(), given);
    if (row_factors_.size() > 0 && orientation == Orientation::plain) {
      scale_rows(finest_->b(), b);
      b = finest_->b();
    }
    const gpu::Entries x = shuffles_ ? finest_->x() : result;
    finest_->solve(orientation, b, x, scale_);
    if (orientation == Orientation::transposed) scale_rows(x, x);
    if (shuffles_) shuffles_->to_rows.run(result, x);
    gpu::move(link_, isolated_rows_.count(), {result.vector, isolated_rows_.handle()},
              {given.vector, isolated_rows_.handle()}, {isolated_inverses_.handle()});
    operands.hand_back();
  }

  std::string describe() const override {
    std::string text;
    int number = 0;
    for (const multigrid::CardLevel* level = &*finest_; level != nullptr; level = level->next()) {
      text += describe_level(number++, level->slab(), level->stencil(), given_axes_);
    }
    return text + "on the GPU, with two Jacobi sweeps each way\n";
  }

 private:
  void take_isolated_rows(std::span<const multigrid::IsolatedRow> isolated) {
    std::vector<Index> rows;
    std::vector<double> inverses;
    for (const auto [row, inverse] : isolated) {
      rows.push_back(row);
      inverses.push_back(inverse);
    }
    isolated_rows_ = {link_, rows};
    isolated_inverses_ = {link_, inverses};
  }

  void take_row_factors(const multigrid::Field& factors, const multigrid::Slab& slab) {
    std::vector<double> by_point(own_points(slab));
    for_each_line(slab, [&](Index y, Index z, Index point) {
      std::copy_n(factors.line(y, z), slab.sides[0], &by_point[point]);
    });
    row_factors_ = {link_, by_point};
  }

  void scale_rows(gpu::Entries to, gpu::Entries from) const {
    gpu::move(link_, row_factors_.count(), to, from, {row_factors_.handle()});
  }

  gpu::Link link_;
  multigrid::OwnCommunicator comm_;
  std::array<int, 3> given_axes_{};
  double scale_ = 1;
  gpu::Buffer<Index> isolated_rows_;
  gpu::Buffer<double> isolated_inverses_;
  gpu::Buffer<double> row_factors_;  // the finest level is these times the matrix, if there are any
  std::optional<PointShuffles> shuffles_;
  std::optional<multigrid::CardLevel> finest_;
};

}  // namespace

std::unique_ptr<Multigrid> multigrid_on_gpu(const KernelRequest& request,
                                            const GridSystem& system) {
  const auto& [comm, rows, lattice, settings, points] = system;
  gpu::Link link;
  agree(comm, [&] { link = gpu_link(request); });
  return std::make_unique<GpuCycle>(link, comm, rows, lattice, settings, points);
}

}  // namespace diasolve
