#include "outputs/stored_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "outputs/file_layout.hpp"
#include "support/agreement.hpp"
#include "support/checksum.hpp"

namespace diasolve {
namespace {

using hdf5::check;
using hdf5::Id;

template <class Value>
Value read_attribute(hid_t object, const char* name, hid_t type) {
  const Id attribute(H5Aopen(object, name, H5P_DEFAULT));
  if (H5Sget_simple_extent_npoints(Id(H5Aget_space(attribute))) != 1) {
    throw hdf5::Failure(fmt::format("{} is not one number", name));
  }
  Value value = 0;
  check(H5Aread(attribute, type, &value));
  return value;
}

}  // namespace

template <class Read>
auto StoredFile::reading(Read read) const {
  try {
    return read();
  } catch (const hdf5::Failure& failure) {
    throw InputError(
        fmt::format("{} is damaged, or not ours ({})", path_.string(), failure.what()));
  }
}

StoredFile::StoredFile(std::filesystem::path path) : path_(std::move(path)) {
  file_ = reading([&] { return Id(H5Fopen(path_.c_str(), H5F_ACC_RDONLY, hdf5::file_access())); });
}

Id StoredFile::open(const std::string& dataset) const {
  return Id(H5Dopen2(file_, dataset.c_str(), H5P_DEFAULT));
}

bool StoredFile::has(const std::string& object) const {
  return H5Lexists(file_, object.c_str(), H5P_DEFAULT) > 0;
}

double StoredFile::attribute(const std::string& object, const char* name) const {
  return reading([&] {
    return read_attribute<double>(Id(H5Oopen(file_, object.c_str(), H5P_DEFAULT)), name,
                                  H5T_NATIVE_DOUBLE);
  });
}

StoredFile::Shape StoredFile::shape(const std::string& dataset) const {
  return reading([&] {
    const Id space(H5Dget_space(open(dataset)));
    const int rank = H5Sget_simple_extent_ndims(space);
    if (rank != 1 && rank != 2) throw hdf5::Failure(dataset + " has the wrong shape");
    std::array<hsize_t, 2> sizes{1, 1};
    check(H5Sget_simple_extent_dims(space, sizes.data() + (2 - rank), nullptr));
    return Shape{static_cast<std::int64_t>(sizes[0]), static_cast<std::int64_t>(sizes[1])};
  });
}

void StoredFile::expect_checksum(const std::string& dataset, std::uint64_t sum) const {
  reading([&] {
    if (read_attribute<std::uint64_t>(open(dataset), "checksum", H5T_NATIVE_UINT64) != sum) {
      throw hdf5::Failure(dataset + " does not match its checksum");
    }
  });
}

std::vector<double> StoredFile::whole(const std::string& dataset) const {
  const Shape size = shape(dataset);
  std::vector<double> values(size.rows * size.columns);
  reading([&] {
    if (values.empty()) return;
    check(H5Dread(open(dataset), H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data()));
  });
  expect_checksum(dataset, checksum(values));
  return values;
}

std::string StoredFile::text(const std::string& dataset) const {
  const Shape size = shape(dataset);
  std::string text(size.rows * size.columns, '\0');
  reading([&] {
    check(H5Dread(open(dataset), H5T_NATIVE_UINT8, H5S_ALL, H5S_ALL, H5P_DEFAULT, text.data()));
  });
  expect_checksum(dataset, text_checksum(text));
  return text;
}

void StoredFile::read(const std::string& dataset, std::int64_t row, GlobalIndex first,
                      std::span<double> values) const {
  reading([&] { hdf5::read(open(dataset), row, first, values); });
}

void StoredFile::verify(MPI_Comm comm, const std::string& dataset) const {
  using hdf5::chunk_entries;
  std::uint64_t sum = 0;
  agree(comm, [&] {
    const Shape size = shape(dataset);
    const std::int64_t chunks_a_row = divide_up(size.columns, chunk_entries);
    std::vector<double> chunk;
    for (std::int64_t i = rank_in(comm); i < size.rows * chunks_a_row; i += size_of(comm)) {
      const std::int64_t row = i / chunks_a_row;
      const std::int64_t first = i % chunks_a_row * chunk_entries;
      chunk.resize(std::min(chunk_entries, size.columns - first));
      read(dataset, row, first, chunk);
      sum += checksum(chunk, row * size.columns + first);
    }
  });
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, comm);
  agree(comm, [&] { expect_checksum(dataset, sum); });
}

}  // namespace diasolve
