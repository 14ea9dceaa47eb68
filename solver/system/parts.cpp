#include "solver/system/parts.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "support/collective.hpp"

namespace diasolve {
namespace {

/// Disjoint sets, each named by its least member.
class Sets {
 public:
  explicit Sets(std::size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  Index find(Index member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }

  void join(Index a, Index b) {
    if (parents_[a] == parents_[b]) return;
    const auto [least, other] = std::minmax({find(a), find(b)});
    parents_[other] = least;
  }

 private:
  std::vector<Index> parents_;
};

/// Of the sets that are linked across ranks: the first row of each, and that of its whole part.
std::map<GlobalIndex, GlobalIndex> join_across_ranks(
    MPI_Comm comm, const std::set<std::pair<GlobalIndex, GlobalIndex>>& links) {
  std::vector<GlobalIndex> ends;
  for (const auto& [mine, theirs] : links) ends.insert(ends.end(), {mine, theirs});
  ends = gather_all<GlobalIndex>(comm, ends);
  std::vector<GlobalIndex> names = ends;
  std::ranges::sort(names);
  names.erase(std::unique(names.begin(), names.end()), names.end());
  const auto number = [&](GlobalIndex name) {
    return static_cast<Index>(std::ranges::lower_bound(names, name) - names.begin());
  };
  Sets sets(names.size());
  for (std::size_t i = 0; i < ends.size(); i += 2) sets.join(number(ends[i]), number(ends[i + 1]));
  std::map<GlobalIndex, GlobalIndex> first_rows;
  for (Index i = 0; i < std::ssize(names); ++i) first_rows[names[i]] = names[sets.find(i)];
  return first_rows;
}

}  // namespace

Parts::Parts(const System& system, double least_link) : comm_(system.comm()), rows_(system.rows()) {
  const RowsView& view = system.view();
  const std::vector<double> scales =
      least_link > 0 ? view.largest_entries() : std::vector<double>();
  const auto for_each_link = [&](const BlockView& block, auto visit) {
    for (Index row = 0; row < block.rows; ++row) {
      const double least = least_link > 0 ? least_link * scales[row] : 0;
      block.for_each_in_row(row, [&](Index column, double value) {
        if (std::abs(value) > least) visit(row, column);
      });
    }
  };
  Sets sets(rows_.size());
  for_each_link(view.own, [&](Index row, Index column) { sets.join(row, column); });

  std::vector<double> names(rows_.size());
  for (Index row = 0; row < rows_.size(); ++row)
    names[row] = static_cast<double>(rows_.first + sets.find(row));
  const std::span<const double> ghost_names = system.halo().fetch(names);
  std::set<std::pair<GlobalIndex, GlobalIndex>> links;
  for_each_link(view.foreign,
                [&](Index row, Index ghost) { links.emplace(names[row], ghost_names[ghost]); });
  const std::map<GlobalIndex, GlobalIndex> joined = join_across_ranks(comm_, links);

  std::map<GlobalIndex, std::size_t> numbers;  // of the shared parts, by their first rows
  for (const auto& [name, first] : joined) numbers.emplace(first, numbers.size());
  shared_count_ = numbers.size();
  std::map<GlobalIndex, Index> shared_here;
  part_of_row_.resize(rows_.size());
  for (Index row = 0; row < rows_.size(); ++row) {
    if (const Index root = sets.find(row); root != row) {
      part_of_row_[row] = part_of_row_[root];
      continue;
    }
    const auto shared = joined.find(rows_.first + row);
    const GlobalIndex first = shared == joined.end() ? rows_.first + row : shared->second;
    const auto fresh = static_cast<Index>(first_rows_.size());
    part_of_row_[row] =
        shared == joined.end() ? fresh : shared_here.emplace(first, fresh).first->second;
    if (part_of_row_[row] != fresh) continue;
    first_rows_.push_back(first);
    if (shared != joined.end()) shared_numbers_.emplace_back(fresh, numbers[first]);
    count_ += first == rows_.first + row;
  }
  count_ = reduce(comm_, MPI_SUM, count_);
  if (first_rows_.size() == 1) part_of_row_ = std::vector<Index>();
}

void Parts::add_over_ranks(std::vector<double>& totals) const {
  if (shared_count_ == 0) return;
  std::vector<double> shared(shared_count_);
  for (const auto& [part, number] : shared_numbers_) shared[number] = totals[part];
  reduce_each(comm_, MPI_SUM, shared);
  for (const auto& [part, number] : shared_numbers_) totals[part] = shared[number];
}

}  // namespace diasolve
