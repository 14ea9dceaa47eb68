#include "solver/run/receivers.hpp"

#include <algorithm>
#include <array>

#include "support/collective.hpp"

namespace diasolve {

Receivers::Receivers(MPI_Comm comm, const RowBlock& output_matrix, const Share& own)
    : comm_(comm), count_(output_matrix.rows.total) {
  // Each entry goes to the rank that holds its column, as three doubles.
  const std::vector<GlobalIndex> ends = ends_of(comm, own);
  std::vector<std::vector<double>> by_rank(ends.size());
  output_matrix.for_each_entry([&](GlobalIndex output, GlobalIndex column, double weight) {
    std::vector<double>& entries = by_rank[std::ranges::upper_bound(ends, column) - ends.begin()];
    entries.insert(entries.end(),
                   {static_cast<double>(output), static_cast<double>(column), weight});
  });
  std::vector<double> sent;
  std::vector<int> counts;
  for (const std::vector<double>& entries : by_rank) {
    sent.insert(sent.end(), entries.begin(), entries.end());
    counts.push_back(static_cast<int>(entries.size()));
  }
  const std::vector<double> mine = deal<double>(comm, sent, counts);
  for (std::size_t i = 0; i < mine.size(); i += 3) {
    rows_.push_back(static_cast<Index>(static_cast<GlobalIndex>(mine[i + 1]) - own.first));
    terms_.push_back({static_cast<Index>(mine[i]), rows_.back(), mine[i + 2]});
  }
  std::ranges::sort(rows_);
  rows_.erase(std::unique(rows_.begin(), rows_.end()), rows_.end());
  for (Term& term : terms_) {
    term.place = static_cast<Index>(std::ranges::lower_bound(rows_, term.place) - rows_.begin());
  }
}

std::vector<double> Receivers::outputs(std::span<const double> values, std::size_t states) const {
  std::vector<double> sums(states * count_);
  if (sums.empty()) return sums;
  for (std::size_t state = 0; state < states; ++state) {
    for (const auto [output, place, weight] : terms_) {
      sums[state * count_ + output] += weight * values[state * rows_.size() + place];
    }
  }
  reduce_each(comm_, MPI_SUM, sums);
  return sums;
}

}  // namespace diasolve
