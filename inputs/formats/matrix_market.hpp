#pragma once

#include <string_view>

#include "inputs/entries.hpp"
#include "inputs/lines.hpp"

namespace diasolve {

/// The steps of `read_matrix_market`, for ranks that each read a part of the file.
class MatrixMarketFile {
 public:
  /// The lines that start in bytes [first, last), and what lies before them.
  struct Stretch {
    std::int64_t first = 0;
    std::int64_t last = std::numeric_limits<std::int64_t>::max();
    std::int64_t lines_before = 0;
    std::int64_t entries_before = 0;
  };
  struct Tally {
    std::int64_t lines = 0;
    std::int64_t entries = 0;
    Triangles triangles;
  };

  /// Reads the header, and begins `sink`.
  MatrixMarketFile(Blob text, EntrySink& sink);

  /// The values of an array get their places from `Stretch::entries_before`.
  bool is_array() const { return array_; }
  /// All that follows the header.
  const Stretch& body() const { return body_; }
  /// The first byte from `offset` on that starts a line.
  std::int64_t line_start(std::int64_t offset) const;
  /// Counts lines and entries without parsing them.
  Tally count(const Stretch& stretch) const;
  Tally read(const Stretch& stretch) const;
  /// Checks the tally of the whole body against the header.
  void finish(const Tally& total) const;

 private:
  struct Place {
    GlobalIndex row = 0;
    GlobalIndex column = 0;
  };

  Symmetry read_banner(LineReader& lines);
  Shape read_size(LineReader& lines, Symmetry symmetry) const;
  GlobalIndex first_array_row(GlobalIndex column) const;
  Place array_place(std::int64_t entry) const;
  bool parse_plain_entry(std::string_view line, Place& place, double& value) const;
  void parse_entry(std::string_view line, const LineReader& lines, Place& place,
                   double& value) const;

  Blob text_;
  EntrySink& sink_;
  Stretch body_;
  bool vector_ = false;
  bool array_ = false;
  bool pattern_ = false;
};

}  // namespace diasolve
