// The PC type diamg: structured multigrid on the grid that the matrix lies on.

#include "solver/petsc/diamg.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <petscdmda.h>

#include <charconv>

#include "devices/gpu/gpu_device.hpp"
#include "devices/host/host_device.hpp"
#include "solver/multigrid/find_grid.hpp"
#include "solver/multigrid/gpu/gpu_multigrid.hpp"
#include "solver/multigrid/tensor/tensor_multigrid.hpp"
#include "solver/petsc/ksp_adapter.hpp"
#include "solver/petsc/options.hpp"
#include "support/agreement.hpp"

namespace diasolve {
namespace {

/// A grid's sides, and the place on it of each of this rank's rows.
struct Boxes {
  GridSides sides;
  std::vector<GlobalIndex> points;
};

/// A DMDA numbers its points box by box, one box to a rank. It serves if it has a point a row.
std::optional<Boxes> boxes_of(DM dm, const Share& rows) {
  if (!dm || type_of(dm) != DMDA) return {};
  DMDALocalInfo box;
  check(DMDAGetLocalInfo(dm, &box));
  if (on_any_rank(comm_of(dm), box.xm * box.ym * box.zm != rows.size())) return {};
  Boxes boxes{{box.mx, box.my, box.mz}};
  for (GlobalIndex k = box.zs; k < box.zs + box.zm; ++k) {
    for (GlobalIndex j = box.ys; j < box.ys + box.ym; ++j) {
      for (GlobalIndex i = box.xs; i < box.xs + box.xm; ++i)
        boxes.points.push_back(i + box.mx * (j + box.my * k));
    }
  }
  return boxes;
}

class Diamg final : public PcType {
 public:
  std::optional<Lattice> told_grid;

 private:
  void set_from_options(PC pc) override {
    if (const auto text = find_option("-grid", prefix_of(pc))) sides_ = parse_grid(*text);
  }

  void set_up(PC pc) override {
    reset();
    pc_ = pc;
    Mat matrix = nullptr;
    check(PCGetOperators(pc, nullptr, &matrix));
    if (const auto device = wrapped_by(matrix); device && !was_changed(matrix)) {
      // Only a matrix of ours has an account for a simulated device's work.
      const Operators& operators = device->operators();
      if (!operators.fell_back() &&
          !on_any_rank(comm_of(pc), !speaks_tensor_language(operators.choice()))) {
        simulated_for_ = device;
      }
      return build(pc, device->followed(), device->system(), device->operators().choice());
    }
    Owned<Mat> converted;
    if (!is_aij(matrix)) {
      PetscBool has_rows = PETSC_FALSE;
      check(MatHasOperation(matrix, MATOP_GET_ROW, &has_rows));
      if (!has_rows)
        throw InputError("-pc_type diamg needs a matrix with entries, not one of type " +
                         type_of(matrix));
      check(MatConvert(matrix, MATAIJ, MAT_INITIAL_MATRIX, converted.out()));
    }
    AijFollower follower(converted ? converted.get() : matrix);
    build(pc, matrix, follower.system(), device_from_options(comm_of(pc), prefix_of(pc)));
  }

  void build(PC pc, Mat matrix, const System& system, const DeviceChoice& choice) {
    DM dm = nullptr;
    if (matrix) check(MatGetDM(matrix, &dm));
    if (!dm) check(PCGetDM(pc, &dm));
    std::optional<Boxes> boxes = boxes_of(dm, system.rows());
    std::optional<Lattice> grid = told_grid;
    if (boxes) grid = fit_grid(system.comm(), system.view(), boxes->sides, boxes->points);
    if (!grid) {
      boxes.reset();
      grid = grid_of(system, sides_);
    }
    if (!grid) {
      throw InputError(
          "-pc_type diamg needs a matrix that lies on a grid, with one unknown a point and entries "
          "for its nearest 26 neighbours at most, and this one does not; choose another "
          "preconditioner, such as hypre or gamg");
    }
    const GridSystem on_grid{system.comm(),
                             system.view(),
                             *grid,
                             {.threads = choice.request.threads,
                              .instruction_set = instruction_set_for(choice.request),
                              .symmetric = system.traits().free_rows_symmetric,
                              .account = choice.account},
                             boxes ? std::span(boxes->points) : std::span<GlobalIndex>()};
    if (simulated_for_) {
      cycle_ = multigrid_on_tensor_device(choice, on_grid);
    } else if (on_any_rank(system.comm(), choice.device != &gpu_device())) {
      cycle_ = multigrid_on_host(on_grid);
    } else {
      cycle_ = multigrid_on_gpu(choice.request, on_grid);
    }
  }

  /// A fall-back to the host takes the cycle along.
  Multigrid& cycle() {
    if (simulated_for_ && simulated_for_->operators().fell_back()) set_up(pc_);
    return *cycle_;
  }

  bool stays_on_device() override {
    return simulated_for_ && !simulated_for_->operators().fell_back();
  }
  void apply(const Vector& r, Vector& z) override {
    cycle().apply(multigrid::Orientation::plain, r, z);
  }
  void apply_transpose(const Vector& r, Vector& z) override {
    cycle().apply(multigrid::Orientation::transposed, r, z);
  }
  std::string describe() const override { return cycle_ ? cycle_->describe() : "not set up"; }
  void reset() override {
    cycle_.reset();
    simulated_for_.reset();
  }

  PC pc_ = nullptr;
  std::optional<GridSides> sides_;
  std::unique_ptr<Multigrid> cycle_;
  std::shared_ptr<DeviceMatrix> simulated_for_;
};

}  // namespace

GridSides parse_grid(const std::string& text) {
  GridSides sides{1, 1, 1};
  const char* next = text.data();
  for (GlobalIndex& side : sides) {
    const auto [end, error] = std::from_chars(next, text.data() + text.size(), side);
    if (error != std::errc() || side < 1) break;
    if (*end == '\0') return sides;
    if (*end != 'x' && *end != 'X' && *end != ',') break;
    next = end + 1;
  }
  throw InputError(fmt::format(
      "-grid takes the points along each axis, the fastest first, as in 64x48x32; not '{}'", text));
}

std::string grid_name(const GridSides& sides) {
  return fmt::format("{}", fmt::join(std::span(sides).first(sides[2] > 1   ? 3
                                                            : sides[1] > 1 ? 2
                                                                           : 1),
                                     "x"));
}

std::optional<Lattice> grid_of(const System& system, const std::optional<GridSides>& sides) {
  if (!sides) return find_grid(system.comm(), system.view());
  const auto [nx, ny, nz] = *sides;
  const GlobalIndex rows = system.rows().total;
  if (rows % nx != 0 || rows / nx % ny != 0 || rows / nx / ny != nz) {
    throw InputError(fmt::format("-grid {} does not have a point for each of the {} rows",
                                 grid_name(*sides), rows));
  }
  if (const auto grid = fit_grid(system.comm(), system.view(), *sides)) return grid;
  throw InputError(fmt::format(
      "-grid {}: some entries join points that are not neighbours on it. Give the axis that counts "
      "fastest first, or leave -grid out",
      grid_name(*sides)));
}

void tell_grid(PC pc, const Lattice& grid) {
  if (auto* diamg = dynamic_cast<Diamg*>(own_type_of(pc))) diamg->told_grid = grid;
}

PetscErrorCode create_diamg(PC pc) {
  return guard([&] { install(pc, std::make_unique<Diamg>()); });
}

}  // namespace diasolve
