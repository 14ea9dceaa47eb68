#pragma once

#include "solver/time/blocking/band.hpp"
#include "solver/time/stepper.hpp"

namespace diasolve {

/// Takes several leapfrog steps in one pass over memory, on the host. Each step follows the one
/// before it down the rows, a bandwidth behind, so it finds them in cache. A rank also steps as
/// many of its neighbours' rows as the last step depends on, and so trades with them once a block.
/// Collective.
class LeapBlocks {
 public:
  /// A step is next = x + carry (x - previous) + push (B u - K x), with these factors for each of
  /// this rank's rows, or one for all.
  struct Factors {
    std::vector<double> carries;
    std::vector<double> pushes;
    bool by_row = false;
  };

  /// Null unless K has a few, well-filled diagonals that lie close enough for blocks to pay.
  static std::unique_ptr<LeapBlocks> make(const TimeSystem& system, const StepperSettings& settings,
                                          const Factors& factors);
  LeapBlocks(const TimeSystem& system, const DeviceChoice& device,
             const std::vector<Index>& offsets, int depth, const Factors& factors);

  /// The most steps in a block.
  int depth() const { return depth_; }
  // This rank's rows. They move at each `advance`.
  Vector x() { return own_part(now_); }
  Vector previous() { return own_part(before_); }

  /// `inputs` has u for each step. Gives the work done.
  MultiplyTotals advance(std::span<const std::vector<double>> inputs, Watch& watch,
                         Account& account);

 private:
  /// One step's way through the rows.
  struct Front;

  Vector own_part(double* rows) const { return Vector({rows + own_.first, rows + own_.last}); }
  Index place_of(GlobalIndex row) const { return static_cast<Index>(row - origin_); }
  void fetch_ghosts(double* rows);
  const double* spread(const std::vector<double>& own, host::LargeVector<double>& all);
  void pack(const std::vector<Index>& offsets);
  void gather_sources();
  /// Takes step i in the rows ranges[i].
  void sweep(const std::vector<RowRange>& ranges, std::span<const std::vector<double>> inputs,
             Watch& watch) const;
  void move(Front& front, RowRange rows, Watch& watch) const;

  const TimeSystem& system_;
  int depth_;
  int threads_;
  Index lag_;           // the bandwidth, in whole slices
  GlobalIndex origin_;  // the row at place 0
  RowRange own_;        // these and the next are places
  RowRange held_;       // the own rows and the ghosts
  Index places_;
  Halo halo_;
  Band band_;
  std::vector<Forcing::Term> sources_;
  Band::Leap factors_{};
  host::LargeVector<double> carries_;
  host::LargeVector<double> pushes_;
  host::LargeVector<double> states_;
  double* now_;
  double* before_;
};

}  // namespace diasolve
