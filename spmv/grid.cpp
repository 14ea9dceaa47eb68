#include "spmv/grid.hpp"

#include <cstdlib>
#include <limits>
#include <set>

namespace diasolve {
namespace {

constexpr GlobalIndex no_offset = std::numeric_limits<GlobalIndex>::min();

/// A place is numbered as the step that leads out of the box from there.
bool leaves_box(int place, int slot, int axis) {
  const int step = step_of(slot)[axis];
  return step != 0 && step == step_of(place)[axis];
}

GlobalIndex offset_of(const std::array<GlobalIndex, 3>& sides, int place, int slot) {
  GlobalIndex offset = 0;
  GlobalIndex stride = 1;
  for (int axis = 0; axis < 3; ++axis) {
    const GlobalIndex step = step_of(slot)[axis];
    const bool wraps = leaves_box(place, slot, axis);
    if ((step != 0 && sides[axis] == 1) || (wraps && sides[axis] == 2)) return no_offset;
    offset += (wraps ? -step * (sides[axis] - 1) : step) * stride;
    stride *= sides[axis];
  }
  return offset;
}

}  // namespace

SlotFinder::SlotFinder(const std::array<GlobalIndex, 3>& sides) : sides_(sides) {
  for (int place = 0; place < places; ++place) {
    for (int slot = 0; slot < slot_count; ++slot) {
      offsets_[place][slot] = offset_of(sides, place, slot);
    }
  }
}

int SlotFinder::place_of(const std::array<GlobalIndex, 3>& point) const {
  Step outwards{};
  for (int axis = 0; axis < 3; ++axis) {
    outwards[axis] = (point[axis] == sides_[axis] - 1) - (point[axis] == 0);
  }
  return slot_of(outwards);
}

int SlotFinder::slot(int place, GlobalIndex offset, int guess) const {
  const auto& offsets = offsets_[place];
  for (int tries = 0, slot = guess; tries < slot_count; ++tries, ++slot) {
    if (slot >= slot_count) slot = 0;
    if (offsets[slot] == offset) return slot;
  }
  return no_slot;
}

std::optional<Lattice> LatticeFit::lattice(const std::array<GlobalIndex, 3>& sides) const {
  if (failed != 0) return std::nullopt;
  Lattice found{.sides = sides};
  for (int place = 0; place < SlotFinder::places; ++place) {
    for (int slot = 0; slot < slot_count; ++slot) {
      if (!holds(slots[place], slot)) continue;
      for (int axis = 0; axis < 3; ++axis) found.periodic[axis] |= leaves_box(place, slot, axis);
    }
  }
  return found;
}

int LatticeFit::cost() const {
  Stencil used = 0;
  for (const Stencil stencil : slots) used |= stencil;
  int length = 0;
  for (int slot = 0; slot < slot_count; ++slot) {
    if (!holds(used, slot)) continue;
    for (const int step : step_of(slot)) length += std::abs(step);
  }
  return length;
}

std::vector<std::array<GlobalIndex, 3>> candidate_sides(GlobalIndex rows,
                                                        std::span<const GlobalIndex> distances) {
  // An axis's stride divides the rows, and is a distance but for a step along each faster axis.
  const auto strides_over = [&](GlobalIndex faster) {
    std::set<GlobalIndex> strides;
    for (const GlobalIndex distance : distances) {
      for (const GlobalIndex near : {distance - faster, distance, distance + faster}) {
        for (const GlobalIndex stride : {near - 1, near, near + 1}) {
          if (stride > faster && stride < rows && stride % faster == 0 && rows % stride == 0) {
            strides.insert(stride);
          }
        }
      }
    }
    return strides;
  };
  std::vector<std::array<GlobalIndex, 3>> candidates{{rows, 1, 1}};
  const std::set<GlobalIndex> lines = strides_over(1);
  for (const GlobalIndex line : lines) candidates.push_back({line, rows / line, 1});
  for (const GlobalIndex line : lines) {
    for (const GlobalIndex plane : strides_over(line)) {
      candidates.push_back({line, plane / line, rows / plane});
    }
  }
  return candidates;
}

}  // namespace diasolve
