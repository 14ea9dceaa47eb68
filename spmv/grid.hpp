#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "support/indices.hpp"

namespace diasolve {

/// The box of points that a matrix's rows stand for. x counts fastest; unused axes have side 1.
struct Lattice {
  std::array<GlobalIndex, 3> sides{1, 1, 1};
  std::array<bool, 3> periodic{};

  GlobalIndex size() const { return sides[0] * sides[1] * sides[2]; }
  bool operator==(const Lattice&) const = default;
};

/// From a point to itself or one of its 26 neighbours: -1, 0 or 1 along each axis.
using Step = std::array<int, 3>;

/// Slots number the steps in the order of their columns.
constexpr int slot_count = 27;
constexpr int centre_slot = 13;
constexpr int no_slot = -1;

constexpr int slot_of(const Step& step) {
  return centre_slot + step[0] + 3 * step[1] + 9 * step[2];
}
constexpr Step step_of(int slot) { return {slot % 3 - 1, slot / 3 % 3 - 1, slot / 9 - 1}; }
constexpr int opposite(int slot) { return slot_count - 1 - slot; }

/// A set of slots, one bit each.
using Stencil = std::uint32_t;

constexpr bool holds(Stencil stencil, int slot) { return (stencil >> slot & 1) != 0; }

/// Finds the slot of an entry from its offset, the column minus the row. On a short or periodic
/// side, that depends on the row's place: first, inside or last along each axis.
class SlotFinder {
 public:
  static constexpr int places = 27;

  /// Any side of 3 or more is taken to wrap round.
  explicit SlotFinder(const std::array<GlobalIndex, 3>& sides);

  const std::array<GlobalIndex, 3>& sides() const { return sides_; }
  int place_of(const std::array<GlobalIndex, 3>& point) const;
  /// `guess` is the slot to try first. Gives no_slot if the column is no neighbour.
  int slot(int place, GlobalIndex offset, int guess) const;

 private:
  std::array<GlobalIndex, 3> sides_;
  std::array<std::array<GlobalIndex, slot_count>, places> offsets_{};
};

/// What a matrix's entries say of some sides. The findings of several ranks join by bitwise or.
struct LatticeFit {
  std::array<Stencil, SlotFinder::places> slots{};  // in use at each place
  std::uint32_t failed = 0;                         // some entry is no neighbour

  std::optional<Lattice> lattice(const std::array<GlobalIndex, 3>& sides) const;
  /// The summed length of the steps in use. A wrong lattice that fits needs more or longer steps.
  int cost() const;
};

/// The most distinct distances between a row and its columns that any lattice gives.
constexpr std::size_t most_lattice_distances = 62;

/// The sides that a matrix with entries at these distances from its diagonal may have. Those with
/// fewer axes come first.
std::vector<std::array<GlobalIndex, 3>> candidate_sides(GlobalIndex rows,
                                                        std::span<const GlobalIndex> distances);

}  // namespace diasolve
