#pragma once

#include <string_view>
#include <vector>

#include "spmv/csr.hpp"

namespace diasolve {

struct Diagonal {
  Offset offset = 0;
  Index entries = 0;

  bool operator==(const Diagonal&) const = default;
};

/// The three kinds of diagonal matrix of the DIA-Adaptive scheme.
enum class StructureType {
  clustered,  // I: full diagonals side by side with the main one; suits DIA
  spread,     // II: full diagonals, some apart from those; suits BRCSD
  broken,     // III: a diagonal has a run of zeros; suits BRCSD-II
};

/// "I", "II" or "III".
std::string_view numeral(StructureType type);

/// What the pattern of a matrix looks like. Values play no part.
struct Structure {
  std::vector<Diagonal> diagonals;  // those with an entry, ascending
  Index lower_bandwidth = 0;
  Index upper_bandwidth = 0;
  Index longest_row = 0;
  Index empty_rows = 0;
  /// Where each run of rows with the same offsets starts, then the row count. A stencil has few
  /// runs, so later counts need not read its pattern again.
  std::vector<Index> run_starts;
};

Structure analyse(const CsrView& matrix);
// Its two halves: all but the diagonals, and then those.
Structure analyse_runs(const CsrView& matrix);
std::vector<Diagonal> count_diagonals(const CsrView& matrix, const Structure& structure);

/// A diagonal counts as full unless two of its zeros follow one another.
StructureType classify(const CsrView& matrix, const Structure& structure);

/// The rows in which a diagonal lies inside the matrix.
RowRange rows_of_diagonal(const CsrView& matrix, Offset offset);

/// Counts the entries on each diagonal within chosen rows.
class DiagonalTally {
 public:
  /// Reads the structure's bandwidths and runs.
  DiagonalTally(const CsrView& matrix, const Structure& structure);

  /// Quickest when the ranges ascend from call to call.
  void add(RowRange rows);
  /// The entries added on a diagonal of the matrix.
  Index entries_on(Offset offset) const { return entries_[offset + lower_bandwidth_]; }
  /// Whether some diagonal has just one.
  bool has_lone_entry() const;
  void clear();
  /// The diagonals with at least `least` entries, ascending; then clears. Valid until the next
  /// take.
  std::span<const Diagonal> take(double least = 0);

 private:
  std::span<const Offset> met() const { return {room_.data(), met_count_}; }

  CsrView matrix_;
  std::span<const Index> run_starts_;
  std::size_t run_ = 0;
  Index lower_bandwidth_;
  std::vector<Index> entries_;  // by offset, from the lowest
  std::vector<Offset> room_;    // for those met
  std::size_t met_count_ = 0;
  std::vector<Diagonal> taken_;
  std::vector<Diagonal> spare_;
};

}  // namespace diasolve
