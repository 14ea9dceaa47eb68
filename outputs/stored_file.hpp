#pragma once

#include <mpi.h>

#include <filesystem>
#include <vector>

#include "support/hdf5.hpp"
#include "support/indices.hpp"

namespace diasolve {

/// Reads a file that `publish` wrote, on this rank alone. Any fault is an InputError that names the
/// file.
class StoredFile {
 public:
  explicit StoredFile(std::filesystem::path path);

  const std::filesystem::path& path() const { return path_; }
  bool has(const std::string& object) const;
  double attribute(const std::string& object, const char* name) const;
  /// Empty if there is none.
  std::string text_attribute(const std::string& object, const char* name) const;

  struct Shape {
    std::int64_t rows = 1;  // 1 for one dimension
    std::int64_t columns = 0;

    std::int64_t size() const { return rows * columns; }
  };
  Shape shape(const std::string& dataset) const;

  // These two compare what they read with its checksum.
  std::vector<double> whole(const std::string& dataset) const;
  std::string text(const std::string& dataset) const;

  /// Entries in C order.
  void read(const std::string& dataset, GlobalIndex first, std::span<double> values) const;
  /// Part of a column of a two-dimensional dataset.
  void read_column(const std::string& dataset, GlobalIndex column, GlobalIndex first_row,
                   std::span<double> values) const;

  /// Collective. Compares a dataset with its checksum, each rank reading a part. A fault is an
  /// AgreedError.
  void verify(MPI_Comm comm, const std::string& dataset) const;

 private:
  template <class Read>
  auto reading(Read read) const;
  hdf5::Id open(const std::string& dataset) const;
  void expect_checksum(const std::string& dataset, std::uint64_t sum) const;

  std::filesystem::path path_;
  hdf5::Id file_;
};

}  // namespace diasolve
