#pragma once

#include <memory>

#include "solver/multigrid/slab.hpp"
#include "spmv/grid.hpp"

namespace diasolve::multigrid {

/// One coefficient for each point, found by the number of the point's line.
struct Diagonal {
  const float* const* table = nullptr;
  Index shift = 0;
  std::ptrdiff_t offset = 0;

  const float* on(Index line) const { return table[line + shift] + offset; }
};

/// A few coefficients for each point of a slab. A line's arrays lie together, and a line equal to
/// the one before it along y or z shares that one's memory. So constant and layered coefficients
/// take next to none, and stay in the cache. Lines that were never written read as zeros.
class Lines {
 public:
  /// The lines and planes beyond a rank's own that can be read.
  static constexpr Index ghosts = 2;

  /// Writes lines in ascending order, for one thread.
  class Writer {
   public:
    Writer(Lines& lines, RowRange planes);

    /// The line's first array; the rest follow at the slab's pitch. Each must be sealed, in order.
    float* open(Index y, Index z);
    /// Clears the padding after `count` values, and sets the ghosts at either end.
    void seal(float* array, Index count, bool wraps) const;
    void seal_all() const;
    void close();
    /// Makes a plane the same as the last one written.
    void repeat_plane(Index z);

   private:
    void reserve();

    Lines& lines_;
    std::size_t left_;  // lines that may yet come
    std::size_t room_ = 0;
    float* next_ = nullptr;
    Index y_ = 0;
    Index z_ = 0;
    const float* previous_ = nullptr;
    std::vector<const float*> below_;  // for each y
  };

  Lines() = default;
  Lines(const Slab& slab, int arrays);

  const Slab& slab() const { return slab_; }
  int arrays() const { return arrays_; }
  /// The same for all Lines that have the same planes and the same side along y.
  Index number(Index y, Index z) const { return (z - first_ + ghosts) * stride_ + y + ghosts; }
  /// An array as seen from each point's neighbour at `step`.
  Diagonal array(int index, const Step& step = {}) const {
    return {table_.data(), step[1] + step[2] * stride_, index * slab_.pitch() + step[0]};
  }
  /// Whether these planes all share the memory of the first, so that work on one serves for all.
  bool repeats(RowRange planes) const;

  /// Of the lines that differ.
  std::size_t bytes() const;

  /// Collective. Fills the ghost planes.
  void fetch_ghosts();
  /// Collective. The same lines with their ghosts, as another slab shares them out.
  Lines moved_to(const Slab& slab) const;

 private:
  struct Release {
    std::size_t bytes;
    void operator()(float* memory) const;
  };

  std::size_t line_floats() const { return arrays_ * slab_.pitch(); }
  /// Room for so many lines, with margins. It is not touched, so what stays unused costs nothing.
  float* allocate(std::size_t lines);
  void set(Index y, Index z, const float* line);
  void fetch(const PlaneRoutes& routes, const Lines& from);

  Slab slab_;
  int arrays_ = 0;
  Index first_ = 0;
  Index stride_ = 0;
  std::vector<const float*> table_;
  std::vector<std::unique_ptr<float, Release>> chunks_;
};

}  // namespace diasolve::multigrid
