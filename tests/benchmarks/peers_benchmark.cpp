// peers_benchmark -system FILE [-grid NX,NY,NZ] [-entrant NAME -cap SECONDS]
// What a well-informed user of PETSc and hypre would run in our place, on a PETSc binary file of A
// and then b. Without an entrant, it lists those that suit the system. With one, it prints the
// seconds of set-up and solve, and the true residual. At the cap, SIGALRM ends the process, since
// nothing else stops a factorisation.

#include <HYPRE_struct_ls.h>
#include <sys/time.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <map>

#include "tests/benchmarks/petsc_benchmark.hpp"

namespace diasolve {
namespace {

constexpr double tolerance = 1e-8;
constexpr int most_cycles = 100;

struct System {
  Mat a = nullptr;
  Vec b = nullptr;
  Vec x = nullptr;
  std::array<PetscInt, 3> grid{1, 1, 1};
  int dimensions = 0;  // 0 if no grid was given
  PetscMPIInt ranks = 1;
  // The peers are told these, and finding them is not timed.
  bool definite = false;  // symmetric with a positive diagonal
  bool singular = false;  // the rows sum to zero
};

struct Outcome {
  double seconds = 0;
  int iterations = 0;
};

void examine(System& system) {
  double trace = 0;
  check(MatGetTrace(system.a, &trace));
  if (trace < 0) check(MatScale(system.a, -1));
  Vec probe = vector_for(system.a, 1);
  Vec product = vector_for(system.a);
  Vec other = vector_for(system.a);
  double least = 0;
  check(MatGetDiagonal(system.a, other));
  check(VecMin(other, nullptr, &least));
  check(MatMult(system.a, probe, product));
  system.singular = norm_of(product) <= 1e-12 * norm_of(other);
  check(VecSetRandom(probe, nullptr));
  check(MatMult(system.a, probe, product));
  check(MatMultTranspose(system.a, probe, other));
  system.definite = least > 0 && distance(other, product) <= 1e-13 * norm_of(product);
  if (system.definite) check(MatSetOption(system.a, MAT_SPD, PETSC_TRUE));
}

/// On a grid, each rank gets whole planes.
System load() {
  System system;
  PetscMPIInt rank = 0;
  MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
  MPI_Comm_size(PETSC_COMM_WORLD, &system.ranks);
  PetscInt sides = 3;
  check(PetscOptionsGetIntArray(nullptr, nullptr, "-grid", system.grid.data(), &sides, nullptr));
  system.dimensions = static_cast<int>(sides);
  check(MatCreate(PETSC_COMM_WORLD, &system.a));
  if (sides > 0) {
    const PetscInt planes = system.grid[sides - 1];
    const PetscInt rows = system.grid[0] * system.grid[1] * system.grid[2];
    const PetscInt own = planes * (rank + 1) / system.ranks - planes * rank / system.ranks;
    check(MatSetSizes(system.a, own * (rows / planes), own * (rows / planes), rows, rows));
  }
  PetscViewer file = nullptr;
  check(PetscViewerBinaryOpen(PETSC_COMM_WORLD, text_option("-system").c_str(), FILE_MODE_READ,
                              &file));
  check(MatLoad(system.a, file));
  system.b = vector_for(system.a);
  system.x = vector_for(system.a);
  check(VecLoad(system.b, file));
  examine(system);
  return system;
}

double capped_seconds(const std::function<void()>& work) {
  double whole = 0;
  const double fraction = std::modf(std::stod(text_option("-cap")), &whole);
  itimerval alarm{.it_value = {std::lround(whole), static_cast<long>(1e6 * fraction)}};
  setitimer(ITIMER_REAL, &alarm, nullptr);
  const double seconds = seconds_on_all_ranks(work);
  alarm = {};
  setitimer(ITIMER_REAL, &alarm, nullptr);
  return seconds;
}

Outcome solve_by_options(const System& system, const std::string& options) {
  check(PetscOptionsInsertString(nullptr, options.c_str()));
  KSP ksp = nullptr;
  check(KSPCreate(PETSC_COMM_WORLD, &ksp));
  check(KSPSetOperators(ksp, system.a, system.a));
  check(KSPSetType(ksp, system.definite ? KSPCG : KSPBCGS));
  check(KSPSetNormType(ksp, KSP_NORM_UNPRECONDITIONED));
  check(KSPSetTolerances(ksp, tolerance, 0, 1e12, 20000));
  check(KSPSetFromOptions(ksp));
  const double seconds = capped_seconds([&] { check(KSPSolve(ksp, system.b, system.x)); });
  PetscInt iterations = 0;
  check(KSPGetIterationNumber(ksp, &iterations));
  return {seconds, static_cast<int>(iterations)};
}

/// A point's 27 neighbours are numbered with x fastest, so the point itself is 13.
constexpr int neighbours = 27;
using Stencil = std::map<int, std::vector<double>>;

/// This rank's values for each neighbour that any rank uses. Empty if an entry reaches further, as
/// across a periodic side.
Stencil stencil_of(const System& system) {
  PetscInt first = 0;
  PetscInt last = 0;
  check(MatGetOwnershipRange(system.a, &first, &last));
  std::array<std::vector<double>, neighbours + 1> found;  // the last is for all others
  for (PetscInt row = first; row < last; ++row) {
    PetscInt count = 0;
    const PetscInt* columns = nullptr;
    const double* values = nullptr;
    check(MatGetRow(system.a, row, &count, &columns, &values));
    for (PetscInt entry = 0; entry < count; ++entry) {
      PetscInt neighbour = 0;
      PetscInt from = row;
      PetscInt to = columns[entry];
      PetscInt weight = 1;
      for (const PetscInt side : system.grid) {
        const PetscInt step = to % side - from % side;
        neighbour += step < -1 || step > 1 ? neighbours : (step + 1) * weight;
        from /= side, to /= side, weight *= 3;
      }
      std::vector<double>& diagonal = found[neighbour < neighbours ? neighbour : neighbours];
      diagonal.resize(last - first);
      diagonal[row - first] = values[entry];
    }
    check(MatRestoreRow(system.a, row, &count, &columns, &values));
  }
  std::array<int, neighbours + 1> used{};
  for (int k = 0; k <= neighbours; ++k) used[k] = found[k].empty() ? 0 : 1;
  MPI_Allreduce(MPI_IN_PLACE, used.data(), used.size(), MPI_INT, MPI_MAX, PETSC_COMM_WORLD);
  if (used[neighbours] == 1) return {};
  // hypre takes a star or a whole box, and nothing between.
  const bool box = system.dimensions == 3 && std::count(used.begin(), used.end(), 1) > 7;
  Stencil stencil;
  for (int k = 0; k < neighbours; ++k) {
    if (used[k] == 1 || box) (stencil[k] = std::move(found[k])).resize(last - first);
  }
  return stencil;
}

/// The system in hypre's structured form. Copying it in is not timed.
struct Structured {
  Structured(const System& system, Stencil stencil) {
    PetscInt first = 0;
    PetscInt last = 0;
    check(MatGetOwnershipRange(system.a, &first, &last));
    for (int axis = 0; axis < 3; ++axis) {
      low[axis] = static_cast<HYPRE_Int>(first % system.grid[axis]);
      high[axis] = static_cast<HYPRE_Int>((last - 1) % system.grid[axis]);
      first /= system.grid[axis];
      last = (last - 1) / system.grid[axis] + 1;
    }
    HYPRE_StructGrid grid = nullptr;
    HYPRE_StructGridCreate(PETSC_COMM_WORLD, system.dimensions, &grid);
    HYPRE_StructGridSetExtents(grid, low, high);
    HYPRE_StructGridAssemble(grid);

    if (system.definite) stencil.erase(stencil.upper_bound(neighbours / 2), stencil.end());
    HYPRE_StructStencil shape = nullptr;
    HYPRE_StructStencilCreate(system.dimensions, static_cast<HYPRE_Int>(stencil.size()), &shape);
    HYPRE_Int entry = 0;
    for (const auto& [k, values] : stencil) {
      HYPRE_Int offset[] = {k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1};
      HYPRE_StructStencilSetElement(shape, entry++, offset);
    }
    HYPRE_StructMatrixCreate(PETSC_COMM_WORLD, grid, shape, &a);
    HYPRE_StructMatrixSetSymmetric(a, system.definite ? 1 : 0);
    HYPRE_StructMatrixInitialize(a);
    entry = 0;
    for (auto& [k, values] : stencil) {
      HYPRE_StructMatrixSetBoxValues(a, low, high, 1, &entry, values.data());
      ++entry;
    }
    HYPRE_StructMatrixAssemble(a);

    for (const auto& [theirs, ours] : {std::pair{&b, system.b}, {&x, system.x}}) {
      HYPRE_StructVectorCreate(PETSC_COMM_WORLD, grid, theirs);
      HYPRE_StructVectorInitialize(*theirs);
      exchange(HYPRE_StructVectorSetBoxValues, *theirs, ours);
      HYPRE_StructVectorAssemble(*theirs);
    }
  }

  void exchange(decltype(HYPRE_StructVectorSetBoxValues) copy, HYPRE_StructVector theirs,
                Vec ours) {
    double* values = nullptr;
    check(VecGetArray(ours, &values));
    copy(theirs, low, high, values);
    check(VecRestoreArray(ours, &values));
  }

  HYPRE_Int low[3]{};
  HYPRE_Int high[3]{};
  HYPRE_StructMatrix a = nullptr;
  HYPRE_StructVector b = nullptr;
  HYPRE_StructVector x = nullptr;
};

/// One PFMG cycle an iteration: Galerkin levels with weighted Jacobi, or star-shaped ones with
/// red-black Gauss-Seidel.
Outcome solve_by_pfmg(const System& system, bool red_black) {
  Structured form(system, stencil_of(system));
  HYPRE_Int iterations = 0;
  const double seconds = capped_seconds([&] {
    HYPRE_StructSolver cycle = nullptr;
    HYPRE_StructSolver outer = nullptr;
    HYPRE_StructPFMGCreate(PETSC_COMM_WORLD, &cycle);
    HYPRE_StructPFMGSetMaxIter(cycle, 1);
    HYPRE_StructPFMGSetTol(cycle, 0);
    HYPRE_StructPFMGSetZeroGuess(cycle);
    HYPRE_StructPFMGSetRelaxType(cycle, red_black ? 2 : 1);
    HYPRE_StructPFMGSetRAPType(cycle, red_black ? 1 : 0);
    if (system.definite) {
      HYPRE_StructPCGCreate(PETSC_COMM_WORLD, &outer);
      HYPRE_StructPCGSetTol(outer, tolerance);
      HYPRE_StructPCGSetTwoNorm(outer, 1);
      HYPRE_StructPCGSetMaxIter(outer, most_cycles);
      HYPRE_StructPCGSetPrecond(outer, HYPRE_StructPFMGSolve, HYPRE_StructPFMGSetup, cycle);
      HYPRE_StructPCGSetup(outer, form.a, form.b, form.x);
      HYPRE_StructPCGSolve(outer, form.a, form.b, form.x);
      HYPRE_StructPCGGetNumIterations(outer, &iterations);
    } else {
      HYPRE_StructBiCGSTABCreate(PETSC_COMM_WORLD, &outer);
      HYPRE_StructBiCGSTABSetTol(outer, tolerance);
      HYPRE_StructBiCGSTABSetMaxIter(outer, most_cycles / 2);
      HYPRE_StructBiCGSTABSetPrecond(outer, HYPRE_StructPFMGSolve, HYPRE_StructPFMGSetup, cycle);
      HYPRE_StructBiCGSTABSetup(outer, form.a, form.b, form.x);
      HYPRE_StructBiCGSTABSolve(outer, form.a, form.b, form.x);
      HYPRE_StructBiCGSTABGetNumIterations(outer, &iterations);
    }
  });
  HYPRE_ClearAllErrors();
  form.exchange(HYPRE_StructVectorGetBoxValues, form.x, system.x);
  return {seconds, iterations};
}

/// The part of a name before the colon is its family. Within one, the likeliest winner sorts first.
std::map<std::string, std::string> petsc_entrants(const System& system) {
  std::string boomer = "-pc_type hypre -ksp_max_it " + std::to_string(most_cycles);
  for (const char* setting :
       {"coarsen_type HMIS", "interp_type ext+i", "P_max 4", "relax_type_down SOR/Jacobi",
        "relax_type_up backward-SOR/Jacobi", "no_CF"}) {
    boomer += std::string(" -pc_hypre_boomeramg_") + setting;
  }
  if (system.singular) boomer += " -pc_hypre_boomeramg_relax_type_coarse symmetric-SOR/Jacobi";
  // Refinement lets a factorisation reach the tolerance on an ill-conditioned matrix.
  const std::string direct = std::string("-ksp_type richardson -ksp_max_it 4 -pc_type ") +
                             (system.definite ? "cholesky" : "lu") + " -pc_factor_mat_solver_type ";
  const std::string incomplete = system.ranks > 1 ? "-pc_type bjacobi -sub_pc_type " : "-pc_type ";
  std::map<std::string, std::string> all{
      {"boomeramg:aggressive", boomer + " -pc_hypre_boomeramg_agg_nl 1"},
      {"boomeramg:plain", boomer},
      {"jacobi", "-pc_type jacobi"},
      {"incomplete", incomplete + (system.definite ? "icc" : "ilu")}};
  if (!system.definite) all["incomplete:gmres"] = incomplete + "ilu -ksp_type gmres";
#ifdef PETSC_HAVE_MUMPS
  all["direct:mumps"] = direct + "mumps";
#endif
#ifdef PETSC_HAVE_SUITESPARSE
  if (system.ranks == 1) all["direct"] = direct + (system.definite ? "cholmod" : "umfpack");
#endif
  return all;
}

void list_entrants(const System& system) {
  std::string names;
  for (const auto& [name, options] : petsc_entrants(system)) names += ", \"" + name + "\"";
  const std::size_t points = system.dimensions > 1 ? stencil_of(system).size() : 0;
  if (points > 0) names += R"(, "pfmg")";
  if (points > 0 && points <= 2U * system.dimensions + 1) names += R"(, "pfmg:red_black")";
  check(PetscPrintf(PETSC_COMM_WORLD, "[%s]\n", names.c_str() + 2));
}

void run_entrant(const System& system, const std::string& name) {
  const Outcome outcome = name.starts_with("pfmg")
                              ? solve_by_pfmg(system, name != "pfmg")
                              : solve_by_options(system, petsc_entrants(system)[name]);
  Vec product = vector_for(system.a);
  check(MatMult(system.a, system.x, product));
  const double residual = distance(product, system.b) / norm_of(system.b);
  check(PetscPrintf(PETSC_COMM_WORLD, "{\"seconds\": %e, \"iterations\": %d, \"residual\": %e}\n",
                    outcome.seconds, outcome.iterations, std::isfinite(residual) ? residual : 1));
}

}  // namespace
}  // namespace diasolve

int main(int argc, char** argv) {
  using namespace diasolve;
  check(PetscInitialize(&argc, &argv, nullptr, nullptr));
#if HYPRE_RELEASE_NUMBER >= 22900
  HYPRE_Initialize();
#endif
  const std::string entrant = text_option("-entrant");
  entrant.empty() ? list_entrants(load()) : run_entrant(load(), entrant);
  return PetscFinalize();
}
