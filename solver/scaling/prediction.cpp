#include "solver/scaling/prediction.hpp"

#include <algorithm>
#include <stdexcept>

namespace diasolve {
namespace {

/// Makes calls again, on vectors of ones.
class Caller {
 public:
  Caller(Space& space, Operator& matrix) : space_(space), matrix_(matrix) {
    for (Vector& vector : vectors_) {
      vector = space.zeros();
      std::ranges::fill(vector.on_host(), 1);
    }
  }

  void make(const VectorCall& call) {
    using enum VectorOperation;
    auto& [x, r, p, q, d] = vectors_;
    const auto factors = [&](int streams_with_one) {
      return call.streams == streams_with_one ? RowFactors{&vectors_.back()}
                                              : RowFactors{.of_all = 0.5};
    };
    const Account::Scope charged(space_.account(), call.phase);
    switch (call.operation) {
      case combine:
        return space_.combine(x, 0.5 * (call.streams == 5 ? q : x),
                              (call.streams >= 3 ? 0.5 : 0) * r, (call.streams >= 4 ? 0.5 : 0) * p);
      case scale_rows:
        return space_.scale_rows(q, factors(4), r);
      case dots:
        return void(space_.dots(r, call.streams == 1 ? r : p));
      case advance:
        return void(space_.advance(0.5, p, q, x, r));
      case multiply_and_dot:
        return void(space_.multiply_and_dot(matrix_, p, call.streams == 0 ? p : r, q));
      case turn_and_multiply:
        return void(space_.turn_and_multiply(matrix_, 0.5, r, p, q));
      case advance_turn_and_multiply:
        return void(space_.advance_turn_and_multiply(matrix_, 0.5, 0.5, factors(6), x, r, p, q));
      case leap:
        throw std::logic_error("a solve takes no steps in time");
    }
  }

 private:
  Space& space_;
  Operator& matrix_;
  std::array<Vector, 5> vectors_;
};

bool goes_by_entries(SolvePhase phase) {
  return phase == SolvePhase::multiply || phase == SolvePhase::checks;
}

double weight_of(const Split::Rank& rank) {
  return static_cast<double>(rank.rows.size() + rank.nonzeros + rank.ghosts);
}

/// A rank that was not rehearsed waits for the one that was, but does its own amount of work.
Ledger resized(Ledger ledger, const Split::Rank& from, const Split::Rank& to) {
  const auto over = [](auto part, auto whole) {
    return whole > 0 ? static_cast<double>(part) / static_cast<double>(whole) : 1;
  };
  for (const SolvePhase phase : all_of_kind<SolvePhase>()) {
    const double ratio = goes_by_entries(phase) ? over(to.nonzeros, from.nonzeros)
                                                : over(to.rows.size(), from.rows.size());
    for (const Quantity quantity : all_of_kind<Quantity>()) {
      if (quantity < Quantity::halos) ledger.phases[phase].work[quantity] *= ratio;
    }
  }
  for (double& joules : ledger.event_joules.amounts) joules *= over(weight_of(to), weight_of(from));
  return ledger;
}

}  // namespace

Prediction::Prediction(const RunResult& solved, Calls calls, const RowBlock& whole,
                       const DeviceChoice& choice)
    : choice_(choice),
      calls_(std::move(calls)),
      rows_(static_cast<double>(solved.device.rows)),
      nonzeros_(static_cast<double>(solved.device.nonzeros)),
      rest_(solved.device.totals.modelled) {
  // Seldom calls move vectors across the link, which a rehearsal would not.
  std::erase_if(calls_,
                [&](const auto& call) { return 4 * call.second < 3 * solved.solve->iterations; });
  const System system(MPI_COMM_SELF, whole);
  Operators operators(system, choice_);
  rest_.add(rehearse(operators), -1);
}

Ledger Prediction::rehearse(Operators& operators) const {
  Ledger sum;
  for (const auto& [call, count] : calls_) {
    Space& space = operators.space();
    Caller caller(call.off_host ? space.on_device() : space, operators.fast());
    // The first call sends the matrix and the vectors.
    caller.make(call);
    const Ledger before = operators.account().ledger();
    caller.make(call);
    Ledger once = operators.account().ledger();
    once.add(before, -1);
    sum.add(once, static_cast<double>(count));
  }
  return sum;
}

Ledger Prediction::share_of_the_rest(Operators& operators, const Split::Rank& rank) const {
  using enum Quantity;
  Account& account = operators.account();
  const double row_share = rank.rows.size() / rows_;
  const Ledger before = account.ledger();
  Ledger shared;
  for (const SolvePhase phase : all_of_kind<SolvePhase>()) {
    const auto& [seconds, work] = rest_.phases[phase];
    const double share =
        goes_by_entries(phase) ? static_cast<double>(rank.nonzeros) / nonzeros_ : row_share;
    PhaseCost& cost = shared.phases[phase];
    for (const Resource each :
         {Resource::device_memory, Resource::device_arithmetic, Resource::link_bandwidth}) {
      cost.seconds[each] = share * std::max(seconds[each], 0.0);
    }
    for (const Resource each :
         {Resource::device_delays, Resource::link_latency, Resource::host_delays}) {
      cost.seconds[each] = std::max(seconds[each], 0.0);
    }
    for (const Quantity each : {flops, device_operations, device_bytes, link_bytes}) {
      cost.work[each] = share * work[each];
    }
    cost.work[device_seconds] = by_component(cost.seconds)[Component::device];

    // The host's rates and the network's are not those of the solve, so their work is priced anew.
    const Account::Scope charged(account, phase);
    const double start = account.now();
    if (work[host_bytes] > 0) {
      account.host_pass(
          share * std::max(work[host_flops], 0.0), share * work[host_bytes],
          phase == SolvePhase::checks ? 12.0 * static_cast<double>(rank.nonzeros) : 0);
    }
    const double pass = (account.now() - start) / std::max(work[halos], 1.0);
    for (auto left = std::llround(work[halos]); left > 0; --left) account.exchange({}, pass);
    for (auto left = std::llround(work[sums]); left > 0; --left) account.sum();
  }
  for (const Component part : {Component::device, Component::link}) {
    shared.event_joules[part] = row_share * std::max(rest_.event_joules[part], 0.0);
  }
  Ledger priced = account.ledger();
  priced.add(before, -1);
  priced.add(shared);
  return priced;
}

JobCost Prediction::cost_on(const Cluster& cluster, const Split& split,
                            const NetworkDelays& delays) const {
  const std::vector<Split::Rank>& ranks = split.ranks();
  const std::int64_t groups = std::min(cluster.ranks, most_rehearsed);
  std::vector<DeviceReport> reports;
  for (std::int64_t group = 0; group < groups; ++group) {
    const std::int64_t first = group * cluster.ranks / groups;
    const std::int64_t count = (group + 1) * cluster.ranks / groups - first;
    const auto members = std::span(ranks).subspan(first, count);
    const auto halos = std::span(delays.halo).subspan(first, count);
    const Split::Rank& largest =
        *std::ranges::max_element(members, {}, [](const auto& rank) { return weight_of(rank); });
    const auto number = static_cast<int>(&largest - ranks.data());
    Delay halo =
        std::ranges::max(halos, {}, [](const Delay& each) { return each.latency + each.transfer; });
    halo.bytes = halo.joules = 0;

    const System system(MPI_COMM_SELF, split.rows_of(number));
    system.halo().pretend_to_send(split.sent_rows(number));
    Operators operators(system, choice_);
    operators.account().stand_in(cluster, number, halo, delays.sum);
    Ledger ledger = rehearse(operators);
    ledger.add(share_of_the_rest(operators, largest));

    for (std::int64_t member = 0; member < count; ++member) {
      Ledger own = resized(ledger, largest, members[member]);
      for (PhaseCost& phase : own.phases.amounts) {
        phase.work[Quantity::network_bytes] = phase.work[Quantity::halos] * halos[member].bytes;
        own.event_joules[Component::network] += phase.work[Quantity::halos] * halos[member].joules;
      }
      const DeviceInfo& info = choice_.device->info();
      reports.push_back(
          {.device = info.name, .simulated = info.simulated, .totals = {.modelled = own}});
    }
  }
  return cost_of_job(reports).value();
}

}  // namespace diasolve
