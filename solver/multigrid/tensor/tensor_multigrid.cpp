#include "solver/multigrid/tensor/tensor_multigrid.hpp"

#include "devices/account/account.hpp"
#include "devices/tensor/kernels/tensor_device.hpp"
#include "solver/multigrid/intake.hpp"
#include "solver/multigrid/kernels.hpp"
#include "solver/multigrid/own_communicator.hpp"
#include "solver/multigrid/points.hpp"
#include "solver/multigrid/row_scaling.hpp"
#include "solver/multigrid/tensor/level_matrices.hpp"
#include "solver/multigrid/tensor/tensor_level.hpp"
#include "support/collective.hpp"

namespace diasolve {
namespace {

using multigrid::CardMatrix;
using multigrid::Orientation;
using tensor::Formula;

class TensorCycle final : public Multigrid {
 public:
  TensorCycle(DeviceChoice choice, MPI_Comm comm, const multigrid::GridRows& grid_rows,
              const Share& rows, const Lattice& lattice, const MultigridSettings& settings)
      : comm_(comm),
        place_(workplace_for(std::move(choice))),
        rows_(rows),
        placement_({comm_.get(), rank_in(comm), size_of(comm), settings.threads,
                    &multigrid::kernels_for(settings.instruction_set)},
                   grid_rows, lattice),
        intake_(take_in(grid_rows, placement_, settings.symmetric)),
        row_factors_(undo_row_scaling(intake_.matrix)),
        direct_(rows_are_points(placement_, rows.size()) && !row_factors_ &&
                !on_any_rank(comm, !intake_.isolated.empty())),
        given_(place_.zeros(rows.size())),
        result_(place_.zeros(rows.size())),
        b_(place_.zeros(own_points(placement_.slab()))),
        x_(place_.zeros(b_.size())) {
    if (!intake_.isolated.empty()) {
      isolated_inverses_ = place_.zeros(rows.size());
      for (const auto [row, inverse] : intake_.isolated) {
        isolated_inverses_->on_host()[row] = inverse;
      }
    }
    levels_for(Orientation::plain);
  }

  void apply(Orientation orientation, const Vector& r, Vector& z) override {
    const Account::Scope charged(*place_.choice.account, SolvePhase::preconditioner);
    if (!r.device_rows()) std::ranges::copy(r.on_host(), given_.on_host_to_overwrite().begin());
    solve(levels_for(orientation), r.device_rows() ? r : given_, z.device_rows() ? z : result_);
    if (z.device_rows()) return;
    std::ranges::copy(std::as_const(result_).on_host(), z.on_host_to_overwrite().begin());
  }

  std::string describe() const override {
    std::string text;
    int number = 0;
    for (const auto* level = &levels_[0]->finest; level != nullptr; level = level->next()) {
      text += describe_level(number++, level->slab(), level->stencil(), placement_.given_axes());
    }
    return text + "on the simulated device, with two Jacobi sweeps each way\n";
  }

 private:
  struct Levels {
    Levels(multigrid::Workplace& place, const multigrid::GridOperator& matrix,
           Orientation orientation)
        : finest(place, matrix, orientation) {}

    multigrid::TensorLevel finest;
    // Unless the rows are the points as they stand.
    std::optional<CardMatrix> to_points;
    std::optional<CardMatrix> to_rows;
  };

  multigrid::Workplace workplace_for(DeviceChoice choice) const {
    // What was asked for the caller's matrix need not suit the cycle's.
    choice.request.kernel = "auto";
    choice.request.tune = choice.verify = false;
    if (!choice.account) choice.account = std::make_shared<Account>();
    const auto& device = dynamic_cast<const tensor::TensorDevice&>(*choice.device);
    return {comm_.get(), choice, device.card(choice.request)};
  }

  Levels& levels_for(Orientation orientation) {
    if (intake_.matrix.symmetric() && !row_factors_) orientation = Orientation::plain;
    std::optional<Levels>& levels = levels_[static_cast<int>(orientation)];
    if (levels) return *levels;
    levels.emplace(place_, intake_.matrix, orientation);
    if (!direct_) add_the_way_to_the_points(*levels, orientation);
    return *levels;
  }

  /// The rows' factors go on the way in, or for the transpose on the way out. Isolated rows take
  /// neither way.
  void add_the_way_to_the_points(Levels& levels, Orientation orientation) {
    const multigrid::Slab& slab = placement_.slab();
    const Share points = share_of_points(slab);
    const multigrid::Partners partners(placement_, rows_);
    std::vector<double> by_row(rows_.size(), 1);
    for (const multigrid::IsolatedRow& isolated : intake_.isolated) by_row[isolated.row] = 0;
    std::vector<double> by_point(points.size());
    std::vector<double> staged;
    placement_.stage(by_row, staged);
    for_each_line(slab, [&](Index y, Index z, Index point) {
      const auto [direct, start] = placement_.origin(y, z);
      double* line = direct ? &by_row[start] : &staged[start];
      double* scaled = orientation == Orientation::plain ? &by_point[point] : line;
      std::copy_n(line, slab.sides[0], &by_point[point]);
      if (!row_factors_) return;
      std::transform(scaled, scaled + slab.sides[0], row_factors_->line(y, z), scaled,
                     std::multiplies());
    });
    placement_.unstage(staged, by_row);
    levels.to_points.emplace(
        place_, multigrid::picking_matrix(points, rows_.total, partners.row_of_point, by_point),
        rows_);
    levels.to_rows.emplace(
        place_, multigrid::picking_matrix(rows_, points.total, partners.point_of_row, by_row),
        points);
  }

  void solve(Levels& levels, const Vector& r, Vector& z) {
    const double size =
        reduce(comm_.get(), MPI_MAX, Formula(place_.card, r.size()).read(r).magnitude.size);
    place_.choice.account->sum();
    if (direct_) return levels.finest.solve(r, z, size, intake_.scale);
    levels.to_points->multiply(r, b_, size);
    levels.finest.solve(b_, x_, size);
    levels.to_rows->multiply(x_, z, [&](Formula& f, Formula::Value x) {
      const Formula::Part isolated =
          isolated_inverses_ ? f.times({&*isolated_inverses_}, f.read(r)) : Formula::Part();
      f.write(z, f.sum({{intake_.scale, x}, isolated}));
    });
  }

  multigrid::OwnCommunicator comm_;
  multigrid::Workplace place_;
  Share rows_;
  multigrid::Placement placement_;
  multigrid::Intake intake_;
  std::optional<multigrid::Field> row_factors_;  // the finest level is these times the matrix
  bool direct_;
  Vector given_;  // these two stand in for vectors of the host's
  Vector result_;
  Vector b_;
  Vector x_;
  std::optional<Vector> isolated_inverses_;
  std::array<std::optional<Levels>, 2> levels_;  // by orientation, from its first use
};

}  // namespace

bool speaks_tensor_language(const DeviceChoice& choice) {
  return dynamic_cast<const tensor::TensorDevice*>(choice.device) != nullptr;
}

std::unique_ptr<Multigrid> multigrid_on_tensor_device(const DeviceChoice& choice,
                                                      const GridSystem& system) {
  const auto& [comm, rows, lattice, settings, points] = system;
  return std::make_unique<TensorCycle>(choice, comm, multigrid::GridRows(comm, rows, points),
                                       rows.rows, lattice, settings);
}

}  // namespace diasolve
