#include "outputs/stored_file.hpp"

#include <fmt/core.h>

#include <array>
#include <memory>

#include "outputs/file_layout.hpp"
#include "support/agreement.hpp"
#include "support/checksum.hpp"

namespace diasolve {

using hdf5::check;
using hdf5::Id;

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
  file_ = reading([&] { return Id(H5Fopen(path_.c_str(), H5F_ACC_RDONLY, hdf5::read_access())); });
}

Id StoredFile::open(const std::string& dataset) const {
  return Id(H5Dopen2(file_, dataset.c_str(), H5P_DEFAULT));
}

bool StoredFile::has(const std::string& object) const {
  return H5Lexists(file_, object.c_str(), H5P_DEFAULT) > 0;
}

double StoredFile::attribute(const std::string& object, const char* name) const {
  return reading([&] {
    return hdf5::attribute<double>(Id(H5Oopen(file_, object.c_str(), H5P_DEFAULT)), name,
                                   H5T_NATIVE_DOUBLE);
  });
}

std::string StoredFile::text_attribute(const std::string& object, const char* name) const {
  if (H5Aexists_by_name(file_, object.c_str(), name, H5P_DEFAULT) <= 0) return {};
  return reading([&] {
    const Id type(H5Tcopy(H5T_C_S1));
    check(H5Tset_size(type, H5T_VARIABLE));
    check(H5Tset_cset(type, H5T_CSET_UTF8));
    const std::unique_ptr<char, herr_t (*)(void*)> text(
        hdf5::attribute<char*>(open(object), name, type), H5free_memory);
    return std::string(text ? text.get() : "");
  });
}

StoredFile::Shape StoredFile::shape(const std::string& dataset) const {
  return reading([&] {
    const std::vector<std::int64_t> sides = hdf5::dimensions_of(open(dataset));
    if (sides.empty() || sides.size() > 2) throw hdf5::Failure(dataset + " has the wrong shape");
    return Shape{sides.size() == 1 ? 1 : sides.front(), sides.back()};
  });
}

void StoredFile::expect_checksum(const std::string& dataset, std::uint64_t sum) const {
  reading([&] {
    if (hdf5::attribute<std::uint64_t>(open(dataset), "checksum", H5T_NATIVE_UINT64) != sum) {
      throw hdf5::Failure(dataset + " does not match its checksum");
    }
  });
}

std::vector<double> StoredFile::whole(const std::string& dataset) const {
  std::vector<double> values(shape(dataset).size());
  read(dataset, 0, values);
  expect_checksum(dataset, checksum(values));
  return values;
}

std::string StoredFile::text(const std::string& dataset) const {
  std::string text(shape(dataset).size(), '\0');
  reading([&] {
    check(H5Dread(open(dataset), H5T_NATIVE_UINT8, H5S_ALL, H5S_ALL, H5P_DEFAULT, text.data()));
  });
  expect_checksum(dataset, text_checksum(text));
  return text;
}

void StoredFile::read(const std::string& dataset, GlobalIndex first,
                      std::span<double> values) const {
  reading([&] { hdf5::read(open(dataset), first, values); });
}

void StoredFile::read_column(const std::string& dataset, GlobalIndex column, GlobalIndex first_row,
                             std::span<double> values) const {
  reading([&] {
    const Id stored = open(dataset);
    const Id part(H5Dget_space(stored));
    const std::array start{static_cast<hsize_t>(first_row), static_cast<hsize_t>(column)};
    const std::array<hsize_t, 2> sides{values.size(), 1};
    check(H5Sselect_hyperslab(part, H5S_SELECT_SET, start.data(), nullptr, sides.data(), nullptr));
    check(H5Dread(stored, H5T_NATIVE_DOUBLE, Id(H5Screate_simple(2, sides.data(), nullptr)), part,
                  H5P_DEFAULT, values.data()));
  });
}

void StoredFile::verify(MPI_Comm comm, const std::string& dataset) const {
  std::uint64_t sum = 0;
  agree(comm, [&] {
    hdf5::for_each_chunk(shape(dataset).size(), [&](std::int64_t first, std::size_t length) {
      if (first / hdf5::chunk_entries % size_of(comm) != rank_in(comm)) return;
      std::vector<double> chunk(length);
      read(dataset, first, chunk);
      sum += checksum(chunk, first);
    });
  });
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, comm);
  agree(comm, [&] { expect_checksum(dataset, sum); });
}

}  // namespace diasolve
