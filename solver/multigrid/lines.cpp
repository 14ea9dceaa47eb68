#include "solver/multigrid/lines.hpp"

#include <cstring>
#include <map>
#include <mutex>

#include "devices/host/large_vector.hpp"

namespace diasolve::multigrid {
namespace {

// Kernels read a little beyond either end of a line.
constexpr std::size_t margin = std::size_t{2} * most_lanes;

}  // namespace

Lines::Writer::Writer(Lines& lines, RowRange planes)
    : lines_(lines),
      left_(std::size_t(planes.size()) * lines.slab_.sides[1]),
      below_(lines.slab_.sides[1]) {}

void Lines::Writer::reserve() {
  // A small first chunk is enough where lines repeat.
  constexpr std::size_t first_floats = std::size_t{1} << 16;
  const std::size_t few = first_floats / lines_.line_floats() + 1;
  room_ = next_ == nullptr ? std::min(few, left_) : left_;
  next_ = lines_.allocate(room_);
}

float* Lines::Writer::open(Index y, Index z) {
  if (room_ == 0) reserve();
  y_ = y;
  z_ = z;
  lines_.table_[lines_.number(y, z)] = next_;
  return next_;
}

void Lines::Writer::seal(float* array, Index count, bool wraps) const {
  std::fill(array + count, array + lines_.slab_.pitch(), 0.0F);
  array[-1] = wraps ? array[count - 1] : 0;
  if (wraps) array[count] = array[0];
}

void Lines::Writer::seal_all() const {
  const Slab& slab = lines_.slab_;
  for (int array = 0; array < lines_.arrays_; ++array) {
    seal(next_ + array * slab.pitch(), slab.sides[0], slab.periodic[0]);
  }
}

void Lines::Writer::close() {
  // The last float is the ghost of whichever line comes next.
  const std::size_t bytes = (lines_.line_floats() - 1) * sizeof(float);
  const auto equals = [&](const float* other) {
    return other != nullptr && std::memcmp(next_, other, bytes) == 0;
  };
  if (equals(below_[y_])) {
    previous_ = below_[y_];
  } else if (!equals(previous_)) {
    previous_ = next_;
    next_ += lines_.line_floats();
    --room_;
  }
  below_[y_] = previous_;
  lines_.set(y_, z_, previous_);
  --left_;
}

void Lines::Writer::repeat_plane(Index z) {
  for (Index y = 0; y < std::ssize(below_); ++y) {
    if (below_[y] != nullptr) lines_.set(y, z, below_[y]);
  }
  left_ -= below_.size();
}

void Lines::Release::operator()(float* memory) const { host::free_large(memory, bytes); }

Lines::Lines(const Slab& slab, int arrays)
    : slab_(slab),
      arrays_(arrays),
      first_(slab.planes().first),
      stride_(slab.sides[1] + 2 * ghosts) {
  float* zeros = allocate(1);
  std::fill_n(zeros, line_floats(), 0.0F);
  table_.assign(std::size_t(slab.planes().size() + 2 * ghosts) * stride_, zeros);
}

std::size_t Lines::bytes() const {
  std::vector<const float*> lines = table_;
  std::ranges::sort(lines);
  return (std::unique(lines.begin(), lines.end()) - lines.begin()) * line_floats() * sizeof(float);
}

float* Lines::allocate(std::size_t lines) {
  const std::size_t floats = lines * line_floats();
  const std::size_t bytes = (floats + 2 * margin) * sizeof(float);
  std::unique_ptr<float, Release> chunk(static_cast<float*>(host::allocate_large(bytes)), {bytes});
  float* start = chunk.get() + margin;
  std::fill_n(chunk.get(), margin, 0.0F);
  if (lines == 1) std::fill_n(start + floats, margin, 0.0F);
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  chunks_.push_back(std::move(chunk));
  return start;
}

void Lines::set(Index y, Index z, const float* line) {
  table_[number(y, z)] = line;
  if (!slab_.periodic[1]) return;
  const Index side = slab_.sides[1];
  if (y < ghosts) table_[number(y + side, z)] = line;
  if (y >= side - ghosts) table_[number(y - side, z)] = line;
}

bool Lines::repeats(RowRange planes) const {
  if (planes.first < first_ - ghosts || planes.last > slab_.planes().last + ghosts) return false;
  const auto plane = [&](Index z) { return table_.begin() + number(-ghosts, z); };
  return std::equal(plane(planes.first + 1), plane(planes.last), plane(planes.first));
}

void Lines::fetch(const PlaneRoutes& routes, const Lines& from) {
  const Index lines = slab_.sides[1];
  const std::size_t floats = line_floats();
  std::map<Index, std::vector<float>> packed;
  std::map<Index, std::vector<float>> arrived;
  const auto pack = [&](Index z) {
    std::vector<float>& plane = packed[z];
    if (plane.empty()) {
      plane.reserve(lines * floats);
      for (Index y = 0; y < lines; ++y) {
        const float* line = from.table_[from.number(y, z)];
        plane.insert(plane.end(), line, line + floats);
      }
    }
    return plane.data();
  };
  routes.run(lines * floats, pack, [&](Index z) {
    arrived[z].resize(lines * floats);
    return arrived[z].data();
  });
  Writer writer(*this, {0, static_cast<Index>(arrived.size())});
  for (const auto& [z, plane] : arrived) {
    for (Index y = 0; y < lines; ++y) {
      std::copy_n(&plane[y * floats], floats, writer.open(y, z));
      writer.seal_all();
      writer.close();
    }
  }
}

void Lines::fetch_ghosts() {
  fetch(PlaneRoutes(slab_, [&](int rank) { return slab_.window_of(rank, ghosts); }).in_place(),
        *this);
}

Lines Lines::moved_to(const Slab& slab) const {
  Lines moved(slab, arrays_);
  moved.fetch(PlaneRoutes(slab_, [&](int rank) { return slab.window_of(rank, ghosts); }), *this);
  return moved;
}

}  // namespace diasolve::multigrid
