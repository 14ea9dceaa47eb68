#pragma once

// For writing cases that put our methods in the place of PETSc's.

#include "tests/solver/plugin/differential/trial.hpp"

/// A program that prepares its solver, and then solves once.
inline std::function<void(Trial&)> after(const std::function<void(Trial&, KSP, Mat)>& prepare) {
  return [=](Trial& trial) {
    Mat matrix = trial.symmetric();
    KSP ksp = trial.solver_for(matrix);
    prepare(trial, ksp, matrix);
    trial.record_solve(ksp, trial.load(matrix));
  };
}

inline void set_first(Vec vector, double value) {
  ok(VecSetValue(vector, 0, value, INSERT_VALUES));
  ok(VecAssemblyBegin(vector));
  ok(VecAssemblyEnd(vector));
}

inline const std::string jacobi = "-ksp_type @ -pc_type jacobi ";
// With these, PETSc's methods measure what ours do by default.
inline const std::string true_norm = jacobi + "-ksp_norm_type unpreconditioned ";

inline Case solved(const std::string& name, const std::function<void(Trial&)>& program,
                   const std::string& options = "", unsigned ways = methods | float32) {
  return {name, program, jacobi + options, ways};
}

/// One whose iterations must match PETSc's step for step.
inline Case stepwise(const std::string& name, const std::function<void(Trial&)>& program,
                     const std::string& options, unsigned ways = methods) {
  return {.name = name, .program = program, .options = options, .ways = ways, .same_steps = true};
}

/// One that may end before any multiply, or on the program's own.
inline Case unaided(Case one) {
  one.idle = one.ways;
  return one;
}
