#include "solver/multigrid/gpu/card_level.hpp"

#include "solver/multigrid/galerkin.hpp"
#include "solver/multigrid/strength.hpp"

namespace diasolve::multigrid {
namespace {

GridLines stored_entries(const gpu::Link& link, const GridOperator& matrix) {
  std::vector<Diagonal> stored;
  for (const int slot : matrix.slots()) {
    if (slot < centre_slot || !matrix.symmetric()) stored.push_back(matrix.entries(slot));
  }
  return {
      link, matrix.slab(), matrix.slab().sides[0], static_cast<int>(stored.size()),
      [&](Index y, Index z, int array) { return stored[array].on(matrix.lines().number(y, z)); }};
}

GridLines factors_and_sums(const gpu::Link& link, const GridOperator& matrix) {
  const Slab& slab = matrix.slab();
  const Index width = slab.sides[0];
  const Lines column_sums = matrix.symmetric() ? Lines() : matrix.column_sums();
  Lines lines(slab, matrix.symmetric() ? 2 : 3);
  for_each_block(slab.blocks(), [&](int, RowRange planes) {
    Lines::Writer writer(lines, planes);
    std::vector<float> diagonal(width);
    for (Index z = planes.first; z < planes.last; ++z) {
      if (z > planes.first && matrix.lines().repeats({z - 2, z + 2})) {
        writer.repeat_plane(z);
        continue;
      }
      for (Index y = 0; y < slab.sides[1]; ++y) {
        const Index line = lines.number(y, z);
        float* arrays = writer.open(y, z);
        find_jacobi_factors(matrix, line, diagonal, arrays);
        std::copy_n(matrix.row_sums().on(line), width, arrays + slab.pitch());
        if (!matrix.symmetric()) {
          std::copy_n(column_sums.array(0).on(line), width, arrays + 2 * slab.pitch());
        }
        writer.seal_all();
        writer.close();
      }
    }
  });
  return {link, slab, width, lines.arrays(),
          [&](Index y, Index z, int array) { return lines.array(array).on(lines.number(y, z)); }};
}

}  // namespace

CardLevel::CardLevel(const gpu::Link& link, GridOperator matrix)
    : link_(link),
      slab_(matrix.slab()),
      stencil_(matrix.stencil()),
      symmetric_(matrix.symmetric()),
      entries_(stored_entries(link, matrix)),
      own_(factors_and_sums(link, matrix)),
      x_(link, slab_),
      spare_(link, slab_),
      ghosts_(ghost_shuffle(link, slab_)) {
  std::vector<Coarsening> coarsenings;
  for (const int axis : strongest_axes(matrix)) {
    matrix = galerkin_product(matrix, coarsenings.emplace_back(matrix, axis));
  }
  if (coarsenings.empty()) return;
  const Slab gathered = matrix.slab().balanced();
  if (gathered.cuts != matrix.slab().cuts) matrix.move_to(gathered);
  transfer_.emplace(link, coarsenings, symmetric_, gathered);
  coarsenings.clear();
  next_ = std::make_unique<CardLevel>(link, std::move(matrix));
}

gpu::Entries CardLevel::b() {
  if (!b_) b_.emplace(link_, slab_);
  return *b_;
}

void CardLevel::relax(Orientation orientation, double weight, gpu::Entries b, gpu::Entries u,
                      gpu::Entries out, double scale) {
  if (u.vector) ghosts_.run(u, u);
  const bool transposed = orientation == Orientation::transposed && !symmetric_;
  const Stencil mirrored = symmetric_   ? stencil_ >> centre_slot << centre_slot
                           : transposed ? stencil_
                                        : 0;
  const Index points = own_points(slab_);
  link_.launch("relax", divide_up<Index>(points, gpu::block_threads), slab_.sides[0],
               slab_.sides[1], points, static_cast<int>(stencil_), static_cast<int>(mirrored),
               entries_.table(), entries_.pool(), entries_.arrays(), own_.table(), own_.pool(),
               own_.arrays(), transposed ? 2 : 1, weight, scale, b.vector, b.start, u.vector,
               u.start, out.vector, out.start);
}

void CardLevel::solve(Orientation orientation, gpu::Entries b, gpu::Entries x, double scale) {
  if (!next_) return relax(orientation, 1, b, {}, x, scale);
  const auto [first, second] = jacobi_weights(symmetric_);
  relax(orientation, first, b, {}, spare_);
  relax(orientation, second, b, spare_, x_);
  relax(orientation, 0, b, x_, spare_);
  transfer_->restrict_to(next_->b(), spare_, orientation);
  next_->solve(orientation, next_->b(), next_->x());
  transfer_->add_interpolated(x_, next_->x(), orientation);
  relax(orientation, second, b, x_, spare_);
  relax(orientation, first, b, spare_, x, scale);
}

}  // namespace diasolve::multigrid
