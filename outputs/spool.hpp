#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "outputs/document.hpp"
#include "outputs/stored_file.hpp"

namespace diasolve {

/// A table that grows by rows, on one rank. All but its latest rows lie in a file with no name, so
/// it takes little memory however long it is, and leaves nothing behind.
class Spool {
 public:
  /// The file is made beside `path`, and only if it is needed.
  Spool(std::filesystem::path path, std::int64_t columns)
      : path_(std::move(path)), columns_(columns) {}
  /// Takes over stored datasets with equally many rows, side by side, and checks their checksums.
  /// An empty name stands for a column of zeros.
  Spool(const StoredFile& file, const std::vector<std::string>& datasets);

  std::int64_t rows() const { return spilt_rows_ + std::ssize(latest_) / columns_; }
  std::int64_t columns() const { return columns_; }

  /// Whole rows, or a row in parts. Never fails.
  void append(std::span<const double> values) {
    latest_.insert(latest_.end(), values.begin(), values.end());
  }
  /// Moves rows to the file, if many have gathered. May throw a WriteError.
  void spill();

  /// Gives whole rows, in order and some at a time.
  void read(const std::function<void(std::span<const double>)>& visit) const;

  // These read from the spool when they are published.
  Document::Streamed column(const std::string& dataset, std::int64_t which,
                            bool integers = false) const;
  Document::Streamed columns_from(const std::string& dataset, std::int64_t first) const;

 private:
  Document::Streamed slice(const std::string& dataset, std::int64_t first,
                           std::int64_t count) const;
  std::int64_t block_rows() const;

  std::filesystem::path path_;
  std::int64_t columns_;
  std::unique_ptr<OutputFile> file_;
  std::int64_t spilt_rows_ = 0;
  std::vector<double> latest_;
};

}  // namespace diasolve
