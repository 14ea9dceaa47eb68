#pragma once

#include "solver/krylov/monitor.hpp"

namespace diasolve {

class Preconditioner {
 public:
  virtual ~Preconditioner() = default;

  /// z = M^-1 r.
  virtual void apply(const Vector& r, Vector& z) = 0;
  /// M^-1, if it only scales the rows.
  virtual std::optional<RowFactors> row_factors() { return {}; }
  /// Whether it works on a device's vectors where they are.
  virtual bool stays_on_device() { return row_factors().has_value(); }
};

class Recurrence;

/// Below this share of |b| a recurrence in double says nothing about the true residual.
inline constexpr double recurrence_floor = 1e-15;

inline constexpr std::string_view new_direction_notice =
    "the solver, preconditioner, precision or grouping of right-hand sides differs from the "
    "checkpoint's, so the solve goes on from its x with a new direction";

/// A method that updates x and r at each step. It keeps its vectors from solve to solve.
class Method {
 public:
  explicit Method(Space& space) : r(space.zeros()), space_(&space) {}
  virtual ~Method() = default;

  /// Steps for as long as the recurrence goes on.
  virtual void iterate(Operator& a, Preconditioner& m, Recurrence& recurrence) = 0;
  /// Names the kind of state that `iterate` carries with this operator and preconditioner.
  virtual std::string prepare(const Operator& a, Preconditioner& m) = 0;
  /// That state, but for r.
  virtual void exchange(StateArchive& archive) = 0;

  /// Makes its vectors anew, unless they are this Space's already.
  void move_to(Space& space);

  /// A vector that is free between steps. It is made when it is first needed.
  virtual Vector& spare();

  Vector r;

 private:
  /// All but r and the spare one.
  virtual std::vector<Vector*> vectors() = 0;

  Space* space_;
  std::optional<Vector> spare_;
};

/// Runs a method, and holds its r to the true residual: checks it before calling a solve converged,
/// and replaces it when rounding has led it astray (reliable updates). Collective.
class Recurrence {
 public:
  Recurrence(Method& method, Monitor& monitor);

  /// `saved` is a state to go on from, whose x is in place. `setting` names whatever else a saved
  /// state depends on.
  Outcome solve(Preconditioner& m, bool x_is_zero, const std::string& setting = "",
                StateArchive* saved = nullptr);

  // For the method.
  Space& space() const { return on_device_ ? equations_.space.on_device() : equations_.space; }
  bool goes_on() { return monitor_.goes_on(offer_); }
  bool has_ended() const { return monitor_.ending().has_value(); }
  /// Once rounding matters, steps add up apart, and x takes their sum in one rounding at a check.
  Vector& moving_x() { return update_ ? *update_ : equations_.x; }
  /// False at a start or restart, until the method sets it.
  bool has_direction = false;
  double residual() const { return residual_; }
  /// Whether a residual of this norm would be checked.
  bool is_due(double norm) const { return norm <= check_below_; }
  /// Ends an iteration that left r with this norm.
  void stepped(double norm);
  void break_down(Ending ending) { monitor_.end(ending); }

  /// x as it stands.
  void build_solution(Vector& into);

 private:
  void start(bool x_is_zero);
  bool resume(StateArchive& saved);
  void exchange(StateArchive& archive);
  std::optional<Ending> check_in_double();
  std::optional<Ending> correct_float32();
  bool steps_on_device(Preconditioner& m) const;
  void take_update();
  const ResidualSize& measure();
  void replace_residual(bool keep_direction);
  void aim_at_tolerance();
  void aim(double margin);

  Method& method_;
  Monitor& monitor_;
  Equations& equations_;
  std::string signature_;
  OfferState offer_;

  bool on_device_ = false;  // the steps are, in float32, while x and the checks stay in double
  std::optional<Vector> update_;
  std::optional<Vector> saved_x_;
  double residual_ = 0;     // |r|
  double tolerance_ = 0;    // that `check_below_` was set for
  double check_below_ = 0;  // the residual at which the true one is next computed
  double peak_ = 0;         // the largest residual since r was last replaced
  std::int64_t since_replaced_ = 0;
  std::int64_t most_uncorrected_ = 0;  // iterations in float32
  ResidualSize truth_;
  bool truth_is_current_ = false;
};

}  // namespace diasolve
