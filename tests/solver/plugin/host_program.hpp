#pragma once

// What these tests need to act as someone else's PETSc program: the C API, and nothing of ours.

#include <diasolve/diasolve.h>
#include <gtest/gtest.h>
#include <petscksp.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

inline void ok(PetscErrorCode code) {
  if (code) throw std::runtime_error("a PETSc call failed; its message is in the test's output");
}

/// One line of -dia_view.
struct Viewed {
  int multiplies = 0;
  int host_multiplies = 0;
  int plans = 0;
  int refreshes = 0;
  std::string line;
};

/// Starts PETSc afresh for each test, frees what the test made, and keeps what PETSc printed.
class HostProgram : public testing::Test {
 public:
  static constexpr PetscInt side = 40;

  void SetUp() override {
    if (!PetscInitializeCalled) {
      ok(PetscInitializeNoArguments());
      ok(DiasolveRegisterAll());
    }
    std::rewind(printed_);
    ASSERT_EQ(ftruncate(fileno(printed_), 0), 0);
    PETSC_STDOUT = PETSC_STDERR = printed_;
    ok(PetscPushErrorHandler(print_message, printed_));
    MPI_Comm_rank(PETSC_COMM_WORLD, &rank_);
    MPI_Comm_size(PETSC_COMM_WORLD, &ranks_);
  }

  void TearDown() override {
    if (HasFailure()) std::fputs(printed().c_str(), stderr);
    finalize();
  }

  /// Destroys the test's objects, and ends PETSc unless it is to run on.
  void finalize() {
    if (!PetscInitializeCalled) return;
    destroy_all();
    ok(PetscPopErrorHandler());
    if (!petsc_runs_on_) ok(PetscFinalize());
    PETSC_STDOUT = stdout;
    PETSC_STDERR = stderr;
  }

  void destroy_all() {
    for (; !kept_.empty(); kept_.pop_back()) ok(PetscObjectDereference(kept_.back()));
  }

  template <class Handle>
  Handle keep(Handle handle) {
    kept_.push_back(reinterpret_cast<PetscObject>(handle));
    return handle;
  }

  static void set_options(const std::string& options) {
    ok(PetscOptionsInsertString(nullptr, options.c_str()));
  }

  std::string printed() const {
    std::string text;
    std::rewind(printed_);
    for (int letter = 0; (letter = std::fgetc(printed_)) != EOF;) text += static_cast<char>(letter);
    return text;
  }

  int times_printed(const std::string& words) const {
    const std::string text = printed();
    int times = 0;
    for (auto at = text.find(words); at != std::string::npos; at = text.find(words, at + 1))
      ++times;
    return times;
  }

  /// Ends the program, and reads this rank's -dia_view lines.
  std::vector<Viewed> views() {
    finalize();
    const std::string text = printed();
    std::vector<Viewed> found;
    for (auto at = text.find("diasolve: rank"); at != std::string::npos;
         at = text.find("diasolve: rank", at + 1)) {
      Viewed view{.line = text.substr(at, text.find('\n', at) - at)};
      const char* counts = &view.line[view.line.rfind("); ", view.line.find(" multiplies,"))];
      std::sscanf(counts, "); %d multiplies, %d host multiplies, %d plans, %d refreshes",
                  &view.multiplies, &view.host_multiplies, &view.plans, &view.refreshes);
      found.push_back(view);
    }
    return found;
  }

  Viewed only_view() {
    const std::vector<Viewed> all = views();
    if (all.size() != 1) throw std::runtime_error(std::to_string(all.size()) + " plans, not one");
    return all.front();
  }

  struct Grid {
    const char* type = MATAIJ;  // null leaves it to the options
    PetscInt points = side;     // along each side
    double drift = 0;           // makes it nonsymmetric
    double leak = 0.01;         // 0 makes it singular, with the constants as its null space
  };

  /// Five-point diffusion with closed walls, whose coefficients differ from edge to edge.
  Mat diffusion(const Grid& grid) {
    const PetscInt n = grid.points;
    Mat matrix = empty_matrix(grid.type, n * n, n * n);
    for_each_row(matrix, [&](PetscInt row) {
      double diagonal = grid.leak;
      for (const PetscInt step : {-n, PetscInt{-1}, PetscInt{1}, n}) {
        const PetscInt column = row + step;
        if (column < 0 || column >= n * n || (std::abs(step) == 1 && column / n != row / n))
          continue;
        const double conductance = 2 + std::sin(static_cast<double>(row + column));
        ok(MatSetValue(matrix, row, column, -conductance - (step < 0 ? grid.drift : 0),
                       ADD_VALUES));
        diagonal += conductance + (step < 0 ? grid.drift : 0);
      }
      ok(MatSetValue(matrix, row, row, diagonal, ADD_VALUES));
    });
    return assemble(matrix);
  }

  Mat empty_matrix(const char* type, PetscInt rows, PetscInt columns) {
    Mat matrix = nullptr;
    ok(MatCreate(PETSC_COMM_WORLD, &matrix));
    ok(MatSetSizes(keep(matrix), PETSC_DECIDE, PETSC_DECIDE, rows, columns));
    ok(type ? MatSetType(matrix, type) : MatSetFromOptions(matrix));
    ok(MatSetUp(matrix));
    return matrix;
  }

  static void for_each_row(Mat matrix, const std::function<void(PetscInt)>& visit) {
    PetscInt first = 0;
    PetscInt last = 0;
    ok(MatGetOwnershipRange(matrix, &first, &last));
    for (PetscInt row = first; row < last; ++row) visit(row);
  }

  static Mat assemble(Mat matrix) {
    ok(MatAssemblyBegin(matrix, MAT_FINAL_ASSEMBLY));
    ok(MatAssemblyEnd(matrix, MAT_FINAL_ASSEMBLY));
    return matrix;
  }

  Vec zero_input(Mat matrix) {
    Vec x = nullptr;
    ok(MatCreateVecs(matrix, &x, nullptr));
    return keep(x);
  }

  Vec zero_output(Mat matrix) {
    Vec y = nullptr;
    ok(MatCreateVecs(matrix, nullptr, &y));
    return keep(y);
  }

  /// Fills `vector` with values between 1 and 3 that follow no pattern of the grid's.
  static Vec varied(Vec vector, double frequency = 0.7) {
    PetscInt first = 0;
    PetscInt last = 0;
    ok(VecGetOwnershipRange(vector, &first, &last));
    double* values = nullptr;
    ok(VecGetArray(vector, &values));
    for (PetscInt i = first; i < last; ++i) values[i - first] = 2 + std::sin(frequency * i);
    ok(VecRestoreArray(vector, &values));
    return vector;
  }

  Vec product(Mat matrix, Vec x) {
    Vec y = zero_output(matrix);
    ok(VecSet(y, NAN));
    ok(MatMult(matrix, x, y));
    return y;
  }

  /// |found - expected| / |expected|, or |found| where nothing is expected.
  double error(Vec found, Vec expected) {
    Vec difference = nullptr;
    ok(VecDuplicate(expected, &difference));
    ok(VecWAXPY(keep(difference), -1, expected, found));
    double distance = 0;
    double size = 0;
    ok(VecNorm(difference, NORM_2, &distance));
    ok(VecNorm(expected, NORM_2, &size));
    return size > 0 ? distance / size : distance;
  }

  /// A KSP set up by `options`, which it reads under a prefix of its own if it is given one.
  KSP solver(Mat matrix, Mat preconditioning, const std::string& options,
             const char* prefix = nullptr) {
    set_options(options);
    KSP ksp = nullptr;
    ok(KSPCreate(PETSC_COMM_WORLD, &ksp));
    ok(KSPSetOperators(keep(ksp), matrix, preconditioning));
    ok(KSPSetOptionsPrefix(ksp, prefix));
    ok(KSPSetTolerances(ksp, 1e-10, PETSC_DEFAULT, PETSC_DEFAULT, PETSC_DEFAULT));
    ok(KSPSetFromOptions(ksp));
    return ksp;
  }

  struct Solved {
    Vec x = nullptr;
    KSPConvergedReason reason = KSP_CONVERGED_ITERATING;
    PetscInt iterations = 0;
    double residual = 0;  // relative, by the matrix that `solve` was given
  };

  Solved solve(KSP ksp, Mat truth, Vec b = nullptr, Vec x = nullptr) {
    if (!b) b = varied(zero_output(truth));
    Solved solved{.x = x ? x : zero_input(truth)};
    ok(KSPSolve(ksp, b, solved.x));
    ok(KSPGetConvergedReason(ksp, &solved.reason));
    ok(KSPGetIterationNumber(ksp, &solved.iterations));
    solved.residual = error(product(truth, solved.x), b);
    return solved;
  }

  static void expect_converged(const Solved& solved, double tolerance = 1e-10) {
    EXPECT_GT(solved.reason, 0);
    EXPECT_LE(solved.residual, tolerance);
  }

  int rank_ = 0;
  int ranks_ = 1;
  bool petsc_runs_on_ = false;

 private:
  // PETSc's own handler prints the message of a process's first error only.
  static PetscErrorCode print_message(MPI_Comm, int, const char* function, const char*,
                                      PetscErrorCode code, PetscErrorType, const char* message,
                                      void* file) {
    std::fprintf(static_cast<std::FILE*>(file), "%s: %s\n", function, message ? message : "");
    return code;
  }

  // One for all tests, since PETSc's viewers hold on to it.
  static inline std::FILE* const printed_ = std::tmpfile();
  std::vector<PetscObject> kept_;
};
