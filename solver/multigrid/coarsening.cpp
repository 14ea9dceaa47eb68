#include "solver/multigrid/coarsening.hpp"

#include "devices/host/large_vector.hpp"

namespace diasolve::multigrid {
namespace {

/// The entries that point one way along an axis.
class Side {
 public:
  Side(const GridOperator& matrix, int axis, int direction, Orientation orientation) {
    for (const int slot : matrix.slots()) {
      if (step_of(slot)[axis] == direction) diagonals_.push_back(matrix.entries(slot, orientation));
    }
    arrays_.resize(diagonals_.size());
  }

  Arrays on(Index line) {
    for (std::size_t k = 0; k < arrays_.size(); ++k) arrays_[k] = diagonals_[k].on(line);
    return arrays_;
  }

 private:
  std::vector<Diagonal> diagonals_;
  std::vector<const float*> arrays_;
};

}  // namespace

Coarsening::Coarsening(const GridOperator& fine, int axis)
    : axis_(axis),
      fine_(fine.slab()),
      coarse_(fine_.coarsened(axis)),
      weights_(axis == 0 ? coarse_ : fine_, fine.symmetric() ? 2 : 4) {
  // Each rank works out its ghost planes' weights again, which saves sending them.
  const auto blocks = static_cast<Index>(fine_.blocks().size());
  for_each_block(split(fine_.window_of(fine_.team.rank, 1), blocks),
                 [&](int, RowRange planes) { weigh_planes(fine, planes); });
}

void Coarsening::keep_odd_points(const float* all, float* kept, const Lines::Writer& writer,
                                 float* spare) const {
  const Index side = fine_.sides[0];
  const std::ptrdiff_t pitch = coarse_.pitch();
  for (int array = 0; array < weights_.arrays(); ++array) {
    fine_.team.kernels->deinterleave(all + array * fine_.pitch(), spare, kept + array * pitch,
                                     coarse_.sides[0]);
    writer.seal(kept + array * pitch, side / 2, fine_.periodic[0] && side % 2 == 0);
  }
  // Round an odd periodic side, two coarse points meet. Each sees the other as a fine point that
  // copies the coarse one beyond it.
  if (fine_.periodic[0] && side % 2 == 1) kept[-1] = kept[pitch + side / 2] = 1;
}

void Coarsening::weigh_planes(const GridOperator& fine, RowRange planes) {
  Side row_before(fine, axis_, -1, Orientation::plain);
  Side row_after(fine, axis_, 1, Orientation::plain);
  Side column_before(fine, axis_, -1, Orientation::transposed);
  Side column_after(fine, axis_, 1, Orientation::transposed);
  const std::ptrdiff_t pitch = fine_.pitch();
  host::LargeVector<float> scratch(axis_ == 0 ? (weights_.arrays() + 2) * pitch : 0);
  Lines::Writer writer(weights_, planes);
  for (Index z = planes.first; z < planes.last; ++z) {
    if (axis_ == 2 && !is_fine(z)) continue;
    if (z - 2 >= planes.first && (axis_ != 2 || is_fine(z - 2)) &&
        fine.lines().repeats({z - 3, z + 2})) {
      writer.repeat_plane(z);
      continue;
    }
    for (Index y = 0; y < fine_.sides[1]; ++y) {
      if (axis_ == 1 && !is_fine(y)) continue;
      const Index line = fine.lines().number(y, z);
      float* kept = writer.open(y, z);
      float* all = axis_ == 0 ? scratch.data() : kept;
      Weights<Arrays> column{};
      Weights<float*> restriction{};
      if (!fine.symmetric()) {
        column = {column_before.on(line), column_after.on(line)};
        restriction = {all + 2 * pitch, all + 3 * pitch};
      }
      fine_.team.kernels->weigh({row_before.on(line), row_after.on(line)}, column,
                                fine.row_sums().on(line), {all, all + pitch}, restriction,
                                fine_.sides[0]);
      if (axis_ == 0) {
        keep_odd_points(all, kept, writer, all + (weights_.arrays() + 1) * pitch);
      } else {
        writer.seal_all();
      }
      writer.close();
    }
  }
}

}  // namespace diasolve::multigrid
