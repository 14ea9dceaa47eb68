#pragma once

#include <hdf5.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace diasolve::hdf5 {

/// The most numbers that callers move at a time, which bounds their buffers.
constexpr std::int64_t chunk_entries = 1 << 18;

/// An HDF5 call failed. The message is the system's reason where there is one.
class Failure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

[[noreturn]] void fail();

template <class Status>
Status check(Status status) {
  if (status < 0) fail();
  return status;
}

/// Owns an HDF5 identifier of any kind.
class Id {
 public:
  Id() = default;
  explicit Id(hid_t id) : id_(check(id)) {}
  Id(Id&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Id& operator=(Id&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Id() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }

  /// Closing writes what was buffered, so a writer must know whether it worked.
  void close() { check(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID))); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

/// Without locks, which many cluster file systems lack. Also stops HDF5 from printing its errors.
Id read_access();
/// The same, and the 1.10 file format, whose metadata carries checksums.
Id write_access();

/// An attribute of one number, as `type`.
template <class Value>
Value attribute(hid_t object, const char* name, hid_t type) {
  const Id found(H5Aopen(object, name, H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(Id(H5Aget_space(found))) != 1) {
    throw Failure(name + std::string(" is not one value"));
  }
  Value value{};
  check(H5Aread(found, type, &value));
  return value;
}

/// None for a scalar, and one of 0 for a dataset with no dataspace.
std::vector<std::int64_t> dimensions_of(hid_t dataset);

// Entries of a dataset of any shape, counted in C order from `first` on.
void read(hid_t dataset, std::int64_t first, std::span<double> values);
void write(hid_t dataset, std::int64_t first, std::span<const double> values);

/// Calls visit(first, length) for each bounded chunk of `size` entries.
template <class Visit>
void for_each_chunk(std::int64_t size, Visit visit) {
  for (std::int64_t first = 0; first < size; first += chunk_entries) {
    visit(first, static_cast<std::size_t>(std::min(chunk_entries, size - first)));
  }
}

}  // namespace diasolve::hdf5
