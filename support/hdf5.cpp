#include "support/hdf5.hpp"

#include <algorithm>
#include <array>
#include <string_view>

namespace diasolve::hdf5 {
namespace {

herr_t keep_innermost(unsigned depth, const H5E_error2_t* error, void* reason) {
  if (depth != 0 || error->desc == nullptr) return 0;
  std::string_view text = error->desc;
  constexpr std::string_view system_reason = "error message = '";
  if (const std::size_t start = text.find(system_reason); start != std::string_view::npos) {
    text.remove_prefix(start + system_reason.size());
    text = text.substr(0, text.find('\''));
  }
  *static_cast<std::string*>(reason) = text.substr(0, text.find('\n'));
  return 0;
}

/// A run of entries is a few boxes: a piece of a row, whole rows, and a piece of another.
/// `transfer` gets each one's selections in memory and in the file, and its place in the run.
template <class Transfer>
void for_each_box(hid_t dataset, hsize_t first, hsize_t count, Transfer transfer) {
  const std::vector<std::int64_t> dimensions = dimensions_of(dataset);
  const Id in_file(H5Dget_space(dataset));
  for (hsize_t done = 0, size = 0; done < count; done += size) {
    std::vector<hsize_t> start(dimensions.size());
    std::vector<hsize_t> sides(dimensions.size(), 1);
    hsize_t place = first + done;
    bool whole_so_far = true;
    size = 1;
    for (auto axis = std::ssize(dimensions) - 1; axis >= 0; --axis) {
      const hsize_t side = std::max<std::int64_t>(dimensions[axis], 1);
      start[axis] = place % side;
      place /= side;
      if (whole_so_far) sides[axis] = std::min(side - start[axis], (count - done) / size);
      whole_so_far = whole_so_far && sides[axis] == side;
      size *= sides[axis];
    }
    if (place != 0) throw Failure("a dataset is too short");
    const int rank = static_cast<int>(sides.size());
    if (rank > 0) {
      check(H5Sselect_hyperslab(in_file, H5S_SELECT_SET, start.data(), nullptr, sides.data(),
                                nullptr));
    }
    check(transfer(Id(H5Screate_simple(rank, sides.data(), nullptr)), in_file, done));
  }
}

}  // namespace

void fail() {
  std::string reason = "HDF5 gave no reason";
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &reason);
  throw Failure(reason);
}

Id read_access() {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  Id access(H5Pcreate(H5P_FILE_ACCESS));
  check(H5Pset_file_locking(access, false, true));
  return access;
}

Id write_access() {
  Id access = read_access();
  check(H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
  // Without the sieve buffer, a write fails in the call that made it.
  check(H5Pset_sieve_buf_size(access, 0));
  return access;
}

std::vector<std::int64_t> dimensions_of(hid_t dataset) {
  const Id space(H5Dget_space(dataset));
  if (H5Sget_simple_extent_type(space) == H5S_NULL) return {0};
  std::array<hsize_t, H5S_MAX_RANK> sides{};
  const int rank = check(H5Sget_simple_extent_dims(space, sides.data(), nullptr));
  for (hsize_t& side : sides) side = std::min<hsize_t>(side, INT64_MAX);
  return {sides.begin(), sides.begin() + rank};
}

void read(hid_t dataset, std::int64_t first, std::span<double> values) {
  for_each_box(dataset, first, values.size(), [&](hid_t in_memory, hid_t in_file, hsize_t place) {
    return H5Dread(dataset, H5T_NATIVE_DOUBLE, in_memory, in_file, H5P_DEFAULT, &values[place]);
  });
}

void write(hid_t dataset, std::int64_t first, std::span<const double> values) {
  for_each_box(dataset, first, values.size(), [&](hid_t in_memory, hid_t in_file, hsize_t place) {
    return H5Dwrite(dataset, H5T_NATIVE_DOUBLE, in_memory, in_file, H5P_DEFAULT, &values[place]);
  });
}

}  // namespace diasolve::hdf5
