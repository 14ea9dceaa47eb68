// libdiasolve for programs that do not use PETSc.

#include <diasolve/csr.h>

#include <algorithm>
#include <iomanip>
#include <sstream>

#include "solver/guest/arrays.hpp"
#include "solver/guest/guest.hpp"
#include "solver/options/solver_options.hpp"
#include "solver/run/kept_solver.hpp"
#include "support/agreement.hpp"

using namespace diasolve;

struct DiasolveSolver {
  Guest guest;
  KeptSolver* kept = nullptr;  // the guest's
};

namespace {

// A program that keeps a solver is taken to solve with it several times.
constexpr double usual_solves = 10;

thread_local std::string message;

/// Gives what `work` throws as a status and a message.
template <class Work>
int status_of(Work work) {
  try {
    message.clear();
    work();
    return DIASOLVE_DONE;
  } catch (const std::exception&) {
    const Error error = current_error();
    message = error.what();
    return static_cast<int>(error.code());
  }
}

/// Calls work(observer) in the solver's turn, and keeps the notices.
template <class Work>
void run_on(DiasolveSolver* solver, Work work) {
  if (!solver) throw InputError("the solver is a null pointer");
  GuestObserver observer(solver->guest);
  solver->guest.run([&] { work(observer); });
  for (const std::string& notice : observer.notices)
    message += (message.empty() ? "" : "\n") + notice;
}

std::vector<std::string> words_in(const char* options) {
  std::istringstream text(options ? options : "");
  std::vector<std::string> words;
  for (std::string word; text >> std::quoted(word);) words.push_back(word);
  return words;
}

int create(int comm, const CsrArrays& matrix, const char* options, DiasolveSolver** out) {
  return status_of([&] {
    if (!out) throw InputError("the place for the solver is a null pointer");
    *out = nullptr;
    std::unique_ptr<DiasolveSolver> solver(
        new DiasolveSolver{{comm == DIASOLVE_ALONE ? std::nullopt : std::optional(comm), "solve",
                            words_in(options), options::with_solver({options::null_space})}});
    Guest& guest = solver->guest;
    run_on(solver.get(), [&](RunObserver& observer) {
      SolveSettings settings = options::solve_settings(guest.comm(), guest.settings());
      const Share rows = outline_of(guest.comm(), "A", matrix).rows;
      solver->kept = &guest.keep<KeptSolver>(
          LinearSystem{guest.comm(), held_rows_from(guest.comm(), "A", matrix, rows)},
          std::move(settings), usual_solves, observer);
    });
    *out = solver.release();
  });
}

int update(DiasolveSolver* solver, CsrArrays matrix) {
  return status_of([&] {
    run_on(solver, [&](RunObserver& observer) {
      matrix.rows = solver->kept->rows().size();
      solver->kept->update(rows_from(solver->guest.comm(), "A", matrix), observer);
    });
  });
}

SolveSummary solve_into(DiasolveSolver& solver, const double* b, const double* guess, double* x,
                        RunObserver& observer) {
  const MPI_Comm comm = solver.guest.comm();
  const Share& rows = solver.kept->rows();
  // A rank with no rows may give null for all three.
  const bool guessed = on_any_rank(comm, guess != nullptr);
  agree(comm, [&] {
    if (rows.size() == 0) return;
    if (!b || !x) throw InputError("b or x is a null pointer");
    if (guessed && !guess) throw InputError("give a guess on every rank, or on none");
  });
  const VectorViews loads{std::span(b, rows.size())};
  VectorViews guesses;
  require_finite(comm, "b", loads.front(), rows.first);
  if (guessed)
    require_finite(comm, "the guess", guesses.emplace_back(guess, rows.size()), rows.first);
  const RunResult result = solver.kept->solve(loads, guesses, solver.kept->tolerances(), observer);
  std::ranges::copy(result.vectors.front().on_host(), x);
  return *result.solve;
}

}  // namespace

int DiasolveCreate(int comm, int32_t rows, const int32_t* row_starts, const int32_t* columns,
                   const double* values, const char* options, DiasolveSolver** solver) {
  return create(comm, {rows, {}, false, row_starts, columns, values}, options, solver);
}

int DiasolveCreate64(int comm, int64_t rows, const int64_t* row_starts, const int64_t* columns,
                     const double* values, const char* options, DiasolveSolver** solver) {
  return create(comm, {rows, {}, true, row_starts, columns, values}, options, solver);
}

int DiasolveSolve(DiasolveSolver* solver, const double* b, const double* guess, double* x,
                  DiasolveOutcome* outcome) {
  return status_of([&] {
    run_on(solver, [&](RunObserver& observer) {
      const SolveSummary summary = solve_into(*solver, b, guess, x, observer);
      if (outcome) *outcome = {summary.iterations, summary.residual};
      if (!summary.converged) throw Error(ExitCode::not_converged, summary.advice);
    });
  });
}

int DiasolveUpdate(DiasolveSolver* solver, const int32_t* row_starts, const int32_t* columns,
                   const double* values) {
  return update(solver, {0, {}, false, row_starts, columns, values});
}

int DiasolveUpdate64(DiasolveSolver* solver, const int64_t* row_starts, const int64_t* columns,
                     const double* values) {
  return update(solver, {0, {}, true, row_starts, columns, values});
}

void DiasolveDestroy(DiasolveSolver* solver) { delete solver; }

const char* DiasolveMessage(void) { return message.c_str(); }
