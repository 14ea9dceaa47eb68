#include "solver/multigrid/multigrid.hpp"

#include <cmath>
#include <limits>

#include "solver/multigrid/cycle_cost.hpp"
#include "solver/multigrid/intake.hpp"
#include "solver/multigrid/level.hpp"
#include "solver/multigrid/own_communicator.hpp"
#include "solver/multigrid/row_scaling.hpp"
#include "support/agreement.hpp"

namespace diasolve {
namespace {

using multigrid::Level;
using multigrid::Orientation;

/// Carries the caller's doubles to the levels' floats and back.
class HostCycle final : public Multigrid {
 public:
  HostCycle(MPI_Comm comm, const multigrid::GridRows& rows, const Lattice& lattice,
            const MultigridSettings& settings)
      : comm_(comm),
        account_(settings.account ? settings.account : std::make_shared<Account>()),
        placement_({comm_.get(), rank_in(comm), size_of(comm), settings.threads,
                    &multigrid::kernels_for(settings.instruction_set), account_.get()},
                   rows, lattice),
        intake_(take_in(rows, placement_, settings.symmetric)),
        row_factors_(undo_row_scaling(intake_.matrix)),
        finest_(std::move(intake_.matrix)),
        cost_(finest_, placement_) {}

  void apply(Orientation orientation, const Vector& given, Vector& result) override;
  std::string describe() const override;

 private:
  /// Starts the cycle on scale r, and returns the size of its largest entry.
  float start(Orientation orientation, std::span<const double> r, double scale);
  /// The largest entry outside the isolated rows; infinite if any is not finite.
  double largest_of(std::span<const double> r) const;
  void finish(Orientation orientation, double scale, std::span<double> z);

  multigrid::OwnCommunicator comm_;
  std::shared_ptr<Account> account_;
  multigrid::Placement placement_;
  multigrid::Intake intake_;
  std::optional<multigrid::Field> row_factors_;  // the finest level is these times the matrix
  Level finest_;
  multigrid::CycleCost cost_;
  std::vector<double> staged_;
};

float HostCycle::start(Orientation orientation, std::span<const double> r, double scale) {
  const multigrid::Slab& slab = placement_.slab();
  const multigrid::Kernels& kernels = *slab.team.kernels;
  const multigrid::Diagonal inverse_pivots = finest_.factors().inverse_pivots();
  std::vector<float> sizes(finest_.blocks() + 1);
  finest_.start(orientation, [&](int block, Index plane) {
    float size = sizes[block];
    for (Index y = 0; y < slab.sides[1]; ++y) {
      const auto [direct, first] = placement_.origin(y, plane);
      const double* source = direct ? &r[first] : &staged_[first];
      const float* mask = inverse_pivots.on(finest_.matrix().lines().number(y, plane));
      float* b = finest_.b().line(y, plane);
      size = std::max(size, kernels.narrow(source, scale, mask, b, slab.sides[0]));
      if (row_factors_ && orientation == Orientation::plain) {
        const std::array scaled{multigrid::Product{b, row_factors_->line(y, plane)}};
        kernels.add_products(nullptr, scaled, b, slab.sides[0]);
      }
    }
    sizes[block] = size;
  });
  float largest = *std::max_element(sizes.begin(), sizes.end());
  MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_FLOAT, MPI_MAX, comm_.get());
  return largest;
}

double HostCycle::largest_of(std::span<const double> r) const {
  double largest = 0;
  auto isolated = intake_.isolated.begin();
  for (Index row = 0; row < std::ssize(r); ++row) {
    if (isolated != intake_.isolated.end() && isolated->row == row) {
      ++isolated;
    } else if (!(std::abs(r[row]) <= largest)) {
      largest = std::isnan(r[row]) ? std::numeric_limits<double>::infinity() : std::abs(r[row]);
    }
  }
  MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, comm_.get());
  return largest;
}

void HostCycle::finish(Orientation orientation, double scale, std::span<double> z) {
  const multigrid::Slab& slab = placement_.slab();
  finest_.finish(orientation, [&](int, Index plane) {
    for (Index y = slab.sides[1] - 1; y >= 0; --y) {
      const auto [direct, first] = placement_.origin(y, plane);
      double* target = direct ? &z[first] : &staged_[first];
      slab.team.kernels->widen(finest_.x().line(y, plane), finest_.b().line(y, plane), scale,
                               target, slab.sides[0]);
      if (row_factors_ && orientation == Orientation::transposed) {
        std::transform(target, target + slab.sides[0], row_factors_->line(y, plane), target,
                       std::multiplies());
      }
    }
  });
  placement_.unstage(staged_, z);
}

void HostCycle::apply(Orientation orientation, const Vector& given, Vector& result) {
  const std::span<const double> r = given.on_host();
  const std::span<double> z = result.on_host_to_overwrite();
  const Account::Scope charged(*account_, SolvePhase::preconditioner);
  cost_.charge(*account_);
  placement_.stage(r, staged_);
  // Most residuals fit float32 as they are, and finding that out first would cost a pass. A scale
  // kept from the last call would make the bits depend on the calls before.
  double scale = 1;
  if (const float size = start(orientation, r, scale); size < 0x1p-50F || size > 0x1p50F) {
    finest_.clear();
    const double largest = largest_of(r);
    if (std::isinf(largest)) {
      std::fill(z.begin(), z.end(), std::numeric_limits<double>::quiet_NaN());
      return;
    }
    scale = std::ldexp(1.0, -std::ilogb(std::max(largest, std::numeric_limits<double>::min())));
    if (largest == 0) scale = 1;
    start(orientation, r, scale);
  }
  finish(orientation, intake_.scale / scale, z);
  for (const auto [row, inverse] : intake_.isolated) z[row] = inverse * r[row];
}

std::string HostCycle::describe() const {
  std::string text;
  int number = 0;
  for (const Level* level = &finest_; level != nullptr; level = level->next()) {
    text += describe_level(number++, level->matrix().slab(), level->matrix().stencil(),
                           placement_.given_axes());
  }
  return text;
}

}  // namespace

std::unique_ptr<Multigrid> multigrid_on_host(const GridSystem& system) {
  const auto& [comm, rows, lattice, settings, points] = system;
  return std::make_unique<HostCycle>(comm, multigrid::GridRows(comm, rows, points), lattice,
                                     settings);
}

}  // namespace diasolve
