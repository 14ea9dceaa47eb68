#include "solver/system/halo.hpp"

#include <algorithm>

#include "devices/account/account.hpp"
#include "support/collective.hpp"

namespace diasolve {

Halo::Halo(MPI_Comm comm, const Share& owned, std::span<const GlobalIndex> ghosts)
    : comm_(comm), ghost_values_(ghosts.size()) {
  if (size_of(comm) == 1) return;
  const std::vector<GlobalIndex> ends = ends_of(comm, owned);
  std::vector<int> counts(ends.size());
  for (const GlobalIndex ghost : ghosts)
    ++counts[std::ranges::upper_bound(ends, ghost) - ends.begin()];
  fetched_ = messages_for(counts);
  for (const GlobalIndex row : deal(comm, ghosts, counts)) {
    sent_rows_.push_back(static_cast<Index>(row - owned.first));
  }
  sent_ = messages_for(counts);
  sent_values_.resize(sent_rows_.size());
}

void Halo::pretend_to_send(std::vector<Index> rows) {
  sent_rows_ = std::move(rows);
  sent_values_.resize(sent_rows_.size());
}

std::vector<Halo::Message> Halo::messages_for(const std::vector<int>& counts) {
  const std::vector<int> starts = starts_of(counts);
  std::vector<Message> messages;
  for (int rank = 0; rank < std::ssize(counts); ++rank) {
    if (counts[rank] > 0) messages.push_back({rank, starts[rank], counts[rank]});
  }
  return messages;
}

void Halo::post(const std::vector<Message>& out, const double* from, const std::vector<Message>& in,
                double* into) {
  // PETSc, whose communicator this may be, hands out its tags downwards from the largest.
  constexpr int tag = 17;
  for (const auto [rank, first, count] : in) {
    MPI_Irecv(into + first, count, MPI_DOUBLE, rank, tag, comm_, &requests_.emplace_back());
  }
  for (const auto [rank, first, count] : out) {
    MPI_Isend(from + first, count, MPI_DOUBLE, rank, tag, comm_, &requests_.emplace_back());
  }
}

void Halo::start(std::span<const double> x) {
  std::ranges::transform(sent_rows_, sent_values_.begin(), [&](Index row) { return x[row]; });
  send(sent_values_);
}

void Halo::send(std::span<const double> sent) {
  post(sent_, sent.data(), fetched_, ghost_values_.data());
}

std::span<const double> Halo::finish() {
  MPI_Waitall(static_cast<int>(requests_.size()), requests_.data(), MPI_STATUSES_IGNORE);
  requests_.clear();
  return ghost_values_;
}

Delay Halo::delay(const Account& account) const {
  Messages messages = account.messages();
  for (const Message& out : sent_) messages.send(out.rank, 8.0 * out.count);
  for (const Message& in : fetched_) messages.receive(in.rank, 8.0 * in.count);
  return messages.delay();
}

void Halo::add_to_owners(std::span<const double> of_ghosts, std::span<double> y) {
  post(fetched_, of_ghosts.data(), sent_, sent_values_.data());
  finish();
  for (std::size_t i = 0; i < sent_rows_.size(); ++i) y[sent_rows_[i]] += sent_values_[i];
}

}  // namespace diasolve
