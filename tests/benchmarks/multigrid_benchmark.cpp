// Counts multigrid's cycles and times its parts, for tuning. Every rank reads the whole matrix.
// Usage: multigrid_benchmark [--threads N] [--runs N] [--levels] [--nonsymmetric] SYSTEM ...
// A system is a PETSc file with its b, or a built-in problem. An option holds for the systems after
// it.

#include <fmt/core.h>

#include <ctime>
#include <filesystem>

#include "inputs/problems.hpp"
#include "inputs/read.hpp"
#include "solver/multigrid/find_grid.hpp"
#include "support/agreement.hpp"
#include "tests/solver/multigrid/shared_matrix.hpp"

namespace diasolve {
namespace {

/// The least processor time of a few runs, which other programs disturb less than the clock's.
template <class Work>
double least_seconds(int runs, Work work) {
  double least = 0;
  for (int run = 0; run < runs; ++run) {
    const std::clock_t start = std::clock();
    work();
    const double seconds = static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
    least = run == 0 ? seconds : std::min(least, seconds);
  }
  return least;
}

std::pair<Csr, checks::Values> read_system(const std::string& source) {
  const bool is_file = std::filesystem::exists(source);
  RowBlock block = is_file ? read_matrix(MPI_COMM_SELF, source, {}).matrix
                           : generate_problem(MPI_COMM_SELF, source, {});
  const Index rows = block.rows.size();
  return {{rows,
           rows,
           std::move(block.row_starts),
           {block.column_indices.begin(), block.column_indices.end()},
           std::move(block.values)},
          is_file ? read_vectors(MPI_COMM_SELF, source, block.rows)[0] : checks::noise(rows)};
}

void measure(const std::string& source, const MultigridSettings& settings, int runs,
             bool show_levels) {
  auto system = read_system(source);
  const checks::SharedMatrix matrix(MPI_COMM_WORLD, std::move(system.first));
  const RowsView& rows = matrix.view();
  std::optional<Lattice> lattice;
  const double find = least_seconds(runs, [&] { lattice = find_grid(MPI_COMM_WORLD, rows); });
  if (!lattice) throw InputError(source + " lies on no grid");
  std::unique_ptr<Multigrid> multigrid;
  const double set_up = least_seconds(runs, [&] {
    multigrid.reset();
    multigrid = multigrid_on_host({MPI_COMM_WORLD, rows, *lattice, settings});
  });
  const checks::Values r = checks::noise(rows.rows.size());
  checks::Values room(r.size());
  Vector z(room);
  const double cycle = least_seconds(
      3 * runs, [&] { multigrid->apply(multigrid::Orientation::plain, read_only(r), z); });
  const int cycles = matrix.cycles_to_solve(*multigrid, system.second, settings.symmetric);
  if (rank_in(MPI_COMM_WORLD) != 0) return;
  const double per_row = 1e9 / rows.rows.size();
  fmt::print("{:<20} {:3} cycles; ns a row: find {:5.1f}, set-up {:5.1f}, cycle {:5.1f}\n{}",
             std::filesystem::path(source).stem().string(), cycles, find * per_row,
             set_up * per_row, cycle * per_row, show_levels ? multigrid->describe() : "");
}

void run(std::span<char*> arguments) {
  MultigridSettings settings{.symmetric = true};
  int runs = 1;
  bool show_levels = false;
  for (std::size_t k = 0; k < arguments.size(); ++k) {
    const std::string argument = arguments[k];
    if (argument == "--threads" && k + 1 < arguments.size()) {
      settings.threads = std::stoi(arguments[++k]);
    } else if (argument == "--runs" && k + 1 < arguments.size()) {
      runs = std::stoi(arguments[++k]);
    } else if (argument == "--levels") {
      show_levels = true;
    } else if (argument == "--nonsymmetric") {
      settings.symmetric = false;
    } else {
      measure(argument, settings, runs, show_levels);
    }
  }
}

}  // namespace
}  // namespace diasolve

int main(int argc, char** argv) {
  int threading = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &threading);
  try {
    diasolve::run(std::span(argv, argc).subspan(1));
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  return MPI_Finalize();
}
