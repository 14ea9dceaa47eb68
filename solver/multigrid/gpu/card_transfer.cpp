#include "solver/multigrid/gpu/card_transfer.hpp"

namespace diasolve::multigrid {

CardTransfer::CardTransfer(const gpu::Link& link, std::span<const Coarsening> coarsenings,
                           bool symmetric, const Slab& next)
    : link_(link), gathers_(next.cuts != coarsenings.back().coarse().cuts) {
  for (const Coarsening& coarsening : coarsenings) {
    const auto weights = [&](Index y, Index z, int array) {
      const auto [before, after] =
          coarsening.weights(y, z, array < 2 ? Orientation::plain : Orientation::transposed);
      return array % 2 == 0 ? before : after;
    };
    const Slab& coarse = coarsening.coarse();
    const bool is_next = &coarsening == &coarsenings.back() && !gathers_;
    halvings_.push_back({coarsening.axis(),
                         coarsening.fine(),
                         coarse,
                         {link, coarsening.fine(), coarse.sides[0], symmetric ? 2 : 4, weights},
                         is_next ? CardField() : CardField(link, coarse)});
  }
  const Halving& last = halvings_.back();
  RowRange read = last.fine.planes();
  if (last.axis == 2) {
    ghosts_before_z_ = ghost_shuffle(link, last.fine);
    read = read.size() > 0 ? RowRange{read.first / 2, read.last / 2 + 1} : RowRange();
  }
  up_ = plane_shuffle(link, next, last.coarse, read, !gathers_);
  if (gathers_) down_ = plane_shuffle(link, last.coarse, next, next.planes(), false);
}

void CardTransfer::launch(const char* kernel, const Halving& halving, bool by_restriction_weights,
                          Index points, bool flag, gpu::Entries from, gpu::Entries to) const {
  const auto& [axis, fine, coarse, weights, result] = halving;
  link_.launch(kernel, divide_up<Index>(points, gpu::block_threads), axis, fine.sides[axis],
               fine.sides[0], fine.sides[1], fine.planes().first, coarse.sides[0], coarse.sides[1],
               coarse.planes().first, weights.table(), weights.pool(), weights.arrays(),
               by_restriction_weights ? weights.arrays() - 2 : 0, points, int{flag}, from.vector,
               from.start, to.vector, to.start);
}

void CardTransfer::restrict_to(gpu::Entries next_b, gpu::Entries residual,
                               Orientation orientation) {
  gpu::Entries from = residual;
  for (const Halving& halving : halvings_) {
    const gpu::Entries to = &halving == &halvings_.back() && !gathers_ ? next_b : halving.result;
    if (halving.axis == 2) ghosts_before_z_.run(from, from);
    const bool wraps =
        halving.fine.periodic[halving.axis] && halving.fine.sides[halving.axis] % 2 == 0;
    launch("restrict_axis", halving, orientation == Orientation::plain, own_points(halving.coarse),
           wraps, from, to);
    from = to;
  }
  if (gathers_) down_.run(next_b, from);
}

void CardTransfer::add_interpolated(gpu::Entries x, gpu::Entries next_x, Orientation orientation) {
  gpu::Entries from = gathers_ ? halvings_.back().result : next_x;
  up_.run(from, next_x);
  for (std::size_t k = halvings_.size(); k-- > 0;) {
    const gpu::Entries to = k == 0 ? x : halvings_[k - 1].result;
    launch("interpolate_axis", halvings_[k], orientation == Orientation::transposed,
           own_points(halvings_[k].fine), k == 0, from, to);
    from = to;
  }
}

}  // namespace diasolve::multigrid
