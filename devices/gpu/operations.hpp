#pragma once

#include "devices/gpu/records.hpp"
#include "devices/gpu/runtime/link.hpp"
#include "support/indices.hpp"

// The vector kernels, on memory that is on the card. Their formulas are in kernels/vectors.cl.
namespace diasolve::gpu {

inline int blocks_for(Index rows) { return divide_up<Index>(rows, block_rows); }

/// Collects the blocks' sums from the launches before a multiply, and apart from them the rest.
class Tally {
 public:
  using Sums = std::array<double, 2 * block_sums>;

  explicit Tally(const Link& link) : totals_(link, std::tuple_size_v<Sums>) {}

  /// Room for one launch's sums: where they go, and its first block's place there.
  std::pair<Handle, int> reserve(int blocks);
  void start_second_part() { middle_ = used_; }
  /// Waits for the card, and starts again.
  Sums take();
  void clear() { middle_ = used_ = 0; }

 private:
  Buffer<double> partials_;
  Buffer<double> totals_;
  int middle_ = 0;
  int used_ = 0;
};

/// A factor for each row, or else one for all.
struct Factors {
  Handle of_row = nullptr;
  double of_all = 1;
};

/// The work that finishes each row of a product: see kernels/records.h.
struct Finish {
  int kind = finish_nothing;
  Handle a = nullptr;
  Handle b = nullptr;
  Factors f;
  Factors g;
  Tally* tally = nullptr;
  Handle late = nullptr;  // a bit for each row that is to be left unfinished

  /// Launches a kernel whose parameters end in FINISH_PARAMETERS.
  template <class... Value>
  void launch(const Link& link, const char* kernel, int blocks, Value... values) const {
    const auto [partials, first] = tally ? tally->reserve(blocks) : std::pair<Handle, int>();
    link.launch(kernel, blocks, values..., kind, late, a, b, f.of_row, f.of_all, g.of_row, g.of_all,
                partials, first);
  }
};

struct Weighted {
  double weight = 0;
  Handle vector = nullptr;
};
void combine(const Link& link, Index rows, Handle y, Weighted a = {}, Weighted b = {},
             Weighted c = {});

/// Entries of a vector: those that `list` names, or else all in turn, counted from `start`.
struct Entries {
  Handle vector = nullptr;
  Handle list = nullptr;
  Index start = 0;
};
/// to = factors from.
void move(const Link& link, Index count, Entries to, Entries from, Factors factors = {});
/// to += factors from.
void move_and_add(const Link& link, Index count, Entries to, Entries from, Factors factors = {});

struct Advance {
  double alpha = 0;
  Handle x = nullptr;
  Handle r = nullptr;
  Handle p = nullptr;
  Handle q = nullptr;
  bool turns = false;
  double beta = 0;
  Factors d;
};
void advance(const Link& link, Index rows, const Advance& step, Tally& tally);

}  // namespace diasolve::gpu
