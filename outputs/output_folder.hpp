#pragma once

#include <filesystem>
#include <string>

#include "outputs/files.hpp"

namespace diasolve {

/// The files of one run, all named after its result.
class OutputPaths {
 public:
  /// `named` is false for the default output, which the user did not choose to replace.
  explicit OutputPaths(const std::filesystem::path& output, bool named = true);

  /// What -output names.
  const std::filesystem::path& output() const { return output_; }
  bool is_named() const { return named_; }
  /// A name with the ending of the table that -output asks for; empty if it asks for HDF5.
  const std::filesystem::path& table_format() const { return table_format_; }

  /// The HDF5 result: the output itself, or a file beside a table.
  std::filesystem::path result() const {
    return table_format_.empty() ? output_ : with(".result.h5");
  }
  std::filesystem::path xdmf() const { return with(".xdmf"); }
  std::filesystem::path log() const { return with(".log.csv"); }
  std::filesystem::path checkpoint() const { return with(".checkpoint.h5"); }
  std::filesystem::path previous_checkpoint() const { return with(".checkpoint.previous.h5"); }
  /// Snapshots that a checkpoint counts on.
  std::filesystem::path segment(std::int64_t number) const;
  std::filesystem::path with(const std::string& ending) const { return stem_ + ending; }

 private:
  std::filesystem::path output_;
  bool named_;
  std::filesystem::path table_format_;
  std::string stem_;
};

/// Renames an unfinished run's checkpoints so that no new run touches them. Returns the -output
/// that would resume them, or nothing if there were none.
std::filesystem::path move_checkpoints_aside(const OutputPaths& paths);

void remove_checkpoints(const OutputPaths& paths);

}  // namespace diasolve
