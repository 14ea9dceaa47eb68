#pragma once

#include <mpi.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "outputs/files.hpp"
#include "support/indices.hpp"

namespace diasolve {

inline constexpr std::int64_t format_version = 1;

/// Call before MPI starts. HDF5 then never shuts itself down, which crashes 1.10 after a failed
/// write.
void start_hdf5();

/// All that goes into one HDF5 file. Only the shared datasets matter beyond the first rank. Every
/// dataset gets a `checksum` attribute.
struct Document {
  struct Attribute {
    std::string path;  // a dataset, or a group that is made if need be
    std::string name;
    std::variant<bool, std::int64_t, double, std::string> value;
  };

  /// Vectors that the ranks hold in parts: one-dimensional, or stacked with one vector a row.
  struct Shared {
    std::string path;
    Share share;
    std::vector<std::span<const double>> vectors;
    bool stacked = false;
  };

  struct Whole {
    std::string path;
    std::vector<double> values;
    std::int64_t columns = 0;  // 0 for one dimension
    bool integers = false;
  };

  /// UTF-8 bytes.
  struct Text {
    std::string path;
    std::string text;
  };

  /// A dataset too large for memory, which `produce` gives in C order.
  struct Streamed {
    using Sink = std::function<void(std::span<const double>)>;

    std::string path;
    std::int64_t rows = 0;
    std::int64_t columns = 0;
    std::function<void(const Sink&)> produce;
    bool flat = false;  // one column, stored in one dimension
    bool integers = false;
  };

  std::vector<Attribute> attributes;
  std::vector<Shared> shared;
  std::vector<Whole> wholes;
  std::vector<Text> texts;
  std::vector<Streamed> streamed;
};

enum class IoMode {
  serial,      // the first rank writes everything, a bounded chunk at a time
  collective,  // each rank writes its own rows, through parallel HDF5
};

/// Collective. Writes beside `path`, syncs, and renames, so `path` is always a whole file. If
/// `keep_as` is given, a file already at `path` is moved there first. A failure is an AgreedError,
/// and leaves every earlier file as it was.
void publish(MPI_Comm comm, const Document& document, const std::filesystem::path& path,
             IoMode mode, const std::filesystem::path& keep_as = {});

/// The same, with other changes to the folder. `before` adds them on the first rank, once the
/// partial file is whole, and they are made just ahead of its rename.
void publish(MPI_Comm comm, const Document& document, const std::filesystem::path& path,
             IoMode mode, const std::function<void(FileChanges&)>& before);

}  // namespace diasolve
