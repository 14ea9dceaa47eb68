#pragma once

#include <functional>
#include <limits>
#include <optional>

#include "solver/krylov/criterion.hpp"
#include "solver/krylov/observer.hpp"
#include "solver/krylov/outcome.hpp"
#include "solver/system/subspace.hpp"

namespace diasolve {

/// A x = b, as a method sees it.
struct Equations {
  Space& space;
  Operator* fast;   // perhaps in float32
  Operator& exact;  // alone may call a solve converged
  const Vector& b;
  Vector& x;
  Criterion& criterion;
  const System* system = nullptr;  // null if the entries are not known
  const Subspace* subspace = nullptr;
  /// Gives a fast operator in double, to take a float32 one's place.
  std::function<Operator&()> fall_back;
};

struct Limits {
  std::int64_t iterations = 100000;
  double divergence = 1e12;   // times the first residual
  std::int64_t budget = 0;    // iterations that cost as much as the waiting solver; 0 if none waits
  std::int64_t trial = 0;     // iterations before the pace is first held against the budget
  std::int64_t patience = 0;  // iterations within which the residual must move by 1%; 0 for any
};

/// Another program's say in when its solve ends.
class Referee {
 public:
  virtual ~Referee() = default;

  /// Whether it goes by a test of its own, so that the criterion has no part.
  virtual bool has_own_test() const = 0;
  /// The residual norm to reach from this first one, if that is not the criterion's.
  virtual std::optional<double> limit_from(double first_norm) = 0;
  virtual void show(std::int64_t iteration, double norm) = 0;
  /// Has the last word on the ending that the monitor would choose.
  virtual std::optional<Ending> rule(std::int64_t iteration, double norm,
                                     std::optional<Ending> proposed) = 0;
};

/// Decides for every method when a solve has converged, stalled or become too slow, and tells the
/// observer of each iteration. Collective.
class Monitor {
 public:
  Monitor(Equations& equations, const Limits& limits, SolveObserver& observer, Referee* referee)
      : equations_(equations), limits_(limits), observer_(observer), referee_(referee) {}

  Equations& equations() const { return equations_; }
  const Limits& limits() const { return limits_; }
  std::int64_t iteration() const { return iteration_; }
  std::optional<Ending> ending() const { return ending_; }
  bool trusts_recurrence() const { return referee_ && referee_->has_own_test(); }

  /// residual = b - A x for the first x, which it may improve.
  ResidualSize start(bool x_is_zero, Vector& residual);
  /// residual = b - A x, in double.
  ResidualSize measure(Vector& x, Vector& residual);
  /// Leaves in a true residual only what a method can remove.
  void clean(Vector& residual) const;

  /// Whether this is half the best true residual so far, which forgives earlier stalls.
  bool improved(const ResidualSize& truth);
  /// Counts a check that brought no improvement. Returns whether that makes too many.
  bool stalls_too_often(const ResidualSize& truth, int extra_tries = 0);
  /// Whether rounding alone explains this residual of x.
  bool at_rounding_level(const ResidualSize& truth) const;
  /// The ending for a solve that rounding has stopped.
  static Ending at_the_floor(const ResidualSize& truth);
  void forget_stalls();

  void count_iteration() { ++iteration_; }
  /// Flags the next iteration that is told.
  void note(Event event) { event_ = event; }
  /// Tells of the present iteration, once, and settles whether it ends the solve.
  void judge(double norm, std::optional<Ending> proposed, bool true_norm = true);
  void end(std::optional<Ending> ending) { ending_ = ending; }
  /// Lets the observer save the state, and applies the limits on iterations.
  bool goes_on(const OfferState& offer, bool must_save = false);

  /// Moves to the host if float32 is what has ended the solve. Returns whether it did.
  bool falls_back();
  void notice(const std::string& message) { observer_.notice(message); }

  void exchange(StateArchive& archive);

 private:
  std::optional<Ending> lack_of_progress(double norm);

  Equations& equations_;
  Limits limits_;
  SolveObserver& observer_;
  Referee* referee_;

  std::int64_t iteration_ = 0;
  std::int64_t told_ = -1;
  Event event_ = Event::none;
  std::optional<Ending> ending_;

  double first_residual_ = 0;
  double least_excess_ = std::numeric_limits<double>::max();
  int stalls_ = 0;
  // The pace, which goes on counting after a resume.
  std::int64_t paced_ = 0;
  double pace_start_ = 0;
  double least_norm_ = 0;
  double level_ = 0;  // the norm has stayed near this since level_since_
  std::int64_t level_since_ = 0;
};

}  // namespace diasolve
