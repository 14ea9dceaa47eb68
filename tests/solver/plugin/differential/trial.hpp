#pragma once

// A case is a PETSc program and its options. It runs under stock PETSc, and then with each of our
// flags in turn, and must give the same answers and stop for the same reasons.

#include <ostream>

#include "tests/solver/plugin/host_program.hpp"

/// The flags that a case is run with.
enum Ways : unsigned {
  mat_type = 1,     // -mat_type and -dm_mat_type aijdia
  seqaij_type = 2,  // -mat_seqaij_type seqaijdia
  diacg = 4,        // in place of cg
  diarefine = 8,    // in place of gmres
  shell = 16,       // Trial::multiplier gives our shell
  float32 = 32,     // diacg and diarefine again, on a float32 device
  aijdia = mat_type | seqaij_type,
  methods = diacg | diarefine,
};

class Trial;

struct Case {
  std::string name;
  std::function<void(Trial&)> program;
  std::string options;  // @ stands for the Krylov method
  unsigned ways = aijdia | methods;
  unsigned idle = 0;        // the ways under which no multiply need be ours
  bool same_steps = false;  // diacg takes as many iterations as CG
  double tolerance = 1e-7;
  int only_on_ranks = 0;
  std::string stock_method;  // to compare all of ours with, where the other one fails
};

inline std::ostream& operator<<(std::ostream& out, const Case& one) { return out << one.options; }

/// What a program saw.
struct Outcome {
  std::vector<std::vector<double>> answers;  // this rank's part of each
  std::vector<int> reasons;
  std::vector<PetscInt> iterations;
};

class Trial : public HostProgram, public testing::WithParamInterface<Case> {
 public:
  // A PETSc 3.18 that is started again has lost its Schur complements and its guesses.
  Trial() { petsc_runs_on_ = true; }

  /// Matrices of the type that the options ask for.
  Mat symmetric() { return diffusion({.type = nullptr, .leak = 2}); }
  Mat drifting() { return diffusion({.type = nullptr, .drift = 1, .leak = 2}); }

  /// The operator that a program with the C API would solve on: the matrix, or our shell of it.
  Mat multiplier(Mat matrix);

  KSP solver_for(Mat matrix) { return solver(multiplier(matrix), matrix, ""); }
  Vec load(Mat matrix, double frequency = 0.7) { return varied(zero_output(matrix), frequency); }

  void record(Vec answer);
  void record(double answer) { outcome_.answers.push_back({answer}); }
  void record_reason(int reason) { outcome_.reasons.push_back(reason); }
  void record_stop(KSP ksp);
  /// Records a matrix through its product, taken often enough for aijdia to pack it.
  void record(Mat matrix);
  void record_solve(KSP ksp, Vec b, Vec x);
  /// From a zero x.
  Vec record_solve(KSP ksp, Vec b);

 protected:
  Outcome run(const std::string& method, const std::string& flags, bool with_shell = false);

 private:
  Outcome outcome_;
  bool with_shell_ = false;
};

inline std::string name_of(const testing::TestParamInfo<Case>& info) { return info.param.name; }

/// Runs the body of one of a program's callbacks.
inline PetscErrorCode callback(const std::function<void()>& body) {
  try {
    body();
    return static_cast<PetscErrorCode>(0);
  } catch (const std::runtime_error&) {
    return PETSC_ERR_USER;
  }
}

inline void solve_symmetric(Trial& trial) {
  Mat matrix = trial.symmetric();
  trial.record_solve(trial.solver_for(matrix), trial.load(matrix));
}

inline void solve_drifting(Trial& trial) {
  Mat matrix = trial.drifting();
  trial.record_solve(trial.solver_for(matrix), trial.load(matrix));
}
