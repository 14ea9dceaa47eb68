#pragma once

#include <memory>
#include <span>
#include <vector>

#include "devices/vector.hpp"
#include "solver/petsc/handles.hpp"

// All that needs PETSc's private headers, which internals.cpp alone includes.
namespace diasolve {

/// Tells one object, with one content, from every other.
struct Version {
  PetscObjectId object = -1;
  PetscObjectState state = -1;

  bool operator==(const Version&) const = default;
};
Version version_of(Mat matrix);
void mark_changed(Mat matrix);

/// Estimates for M^-1 A.
struct Spectrum {
  std::vector<double> real;  // of the eigenvalues, ascending
  std::vector<double> imaginary;
  double least_singular_value = 1;
  double largest_singular_value = 1;
};

/// A KSP type of ours.
class KspType {
 public:
  virtual ~KspType() = default;

  virtual void set_from_options(KSP) {}
  virtual void set_up(KSP) {}
  virtual void solve(KSP ksp) = 0;
  /// During a solve or after it.
  virtual void build_solution(KSP ksp, Vec into) = 0;
  virtual void build_residual(KSP ksp, Vec into) = 0;
  virtual void view(KSP, PetscViewer) {}
  /// Lets go of all that depends on the operators.
  virtual void reset() = 0;
  /// As the latest solve found it.
  virtual Spectrum spectrum() { return {}; }
};

/// Makes `ksp` run `type`. For a type's create function.
void install(KSP ksp, std::unique_ptr<KspType> type, bool estimates_eigenvalues);
/// Null unless the KSP is of one of our types.
KspType* own_type_of(KSP ksp);

bool solves_transpose(KSP ksp);
/// Sets the count and the norm, and tells the history and the monitors.
void show_iteration(KSP ksp, std::int64_t iteration, double norm);
void set_result(KSP ksp, std::int64_t iterations, KSPConvergedReason reason);
KSPConvergedReason run_convergence_test(KSP ksp, std::int64_t iteration, double norm);
/// Whether a monitor, or an estimate of the spectrum, follows its solves.
bool is_watched(KSP ksp);
bool has_default_test(KSP ksp);
/// The norm to reach, once the default test has seen iteration 0.
double limit_of_default_test(KSP ksp);
/// z = M^-1 r, or its transpose in a transposed solve, less the operator's null space.
void precondition(KSP ksp, Vec r, Vec z);
/// Whether nobody has chosen a norm or a side, and the method can go by |b - A x|.
bool may_take_true_norm(KSP ksp);

/// A PC type of ours, which works on this rank's rows, in float32.
class PcType {
 public:
  virtual ~PcType() = default;

  virtual void set_from_options(PC) {}
  virtual void set_up(PC pc) = 0;
  virtual void apply(const Vector& r, Vector& z) = 0;
  virtual void apply_transpose(const Vector& r, Vector& z) = 0;
  /// Whether it works on a simulated device's vectors where they are.
  virtual bool stays_on_device() { return false; }
  virtual std::string describe() const = 0;
  virtual void reset() = 0;

  /// The method of a KSP that is about to solve with it, in several passes.
  PetscErrorCode (*displaced_solve)(KSP) = nullptr;
};

void install(PC pc, std::unique_ptr<PcType> type);
/// Null unless the PC is of one of our types.
PcType* own_type_of(PC pc);
/// Whether PCSetReusePreconditioner keeps it from following its matrix.
bool is_frozen(PC pc);

}  // namespace diasolve
