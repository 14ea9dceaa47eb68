#include "devices/account/account.hpp"

#include <algorithm>
#include <utility>

namespace diasolve {
namespace {

constexpr double vectors_in_use = 5;  // CG's x, r, p, q and z

void note(ClockTrace* trace, const ClockTrace::Span& span) {
  if (!trace || span.seconds <= 0 || trace->spans.size() >= ClockTrace::most_spans) return;
  trace->spans.push_back(span);
}

}  // namespace

DeviceMeter& DeviceMeter::operator+=(const SimulatedCost& more) {
  seconds += more.seconds;
  joules += more.joules;
  operations += more.operations;
  memory_bytes += more.memory_bytes;
  link_bytes += static_cast<double>(more.link_bytes);
  link_seconds += more.link_seconds;
  return *this;
}

Account::Account(const Cluster& cluster, int rank, const Ratings& device)
    : cluster_(cluster), rank_(rank), device_(device), sum_(cluster.sum()) {
  take_seat();
}

void Account::stand_in(const Cluster& cluster, int rank, const Delay& halo, const Delay& sum) {
  cluster_ = cluster;
  rank_ = rank;
  halo_ = halo;
  sum_ = sum;
  take_seat();
}

void Account::take_seat() {
  const HostFigures& host = cluster_.host;
  const double sharers = cluster_.neighbours_of(rank_);
  cache_bytes_ = host.shared_cache * (1 << 20) / sharers;
  Ledger::Machines& machines = ledger_.machines;
  machines.device = device_.roofline;
  machines.host = {
      1e9 * cluster_.threads * host.flop_rate,
      1e9 * std::min(cluster_.threads * host.core_bandwidth, host.memory_bandwidth / sharers)};
  // Memory is reached through the cache.
  machines.host_cache_bytes_per_second =
      std::max(1e9 * cluster_.threads * host.cache_bandwidth, machines.host.bytes);
  machines.idle_watts[Component::device] = device_.idle_watts;
  machines.idle_watts[Component::host] = cluster_.threads * host.core_power;
  if (cluster_.nodes() > 1) {
    machines.idle_watts[Component::network] = cluster_.network.port_power / sharers;
  }
}

Account::Scope::Scope(Account& account, SolvePhase phase)
    : account_(account), outer_(account.phase_) {
  account.read_meter();
  if (outer_ == SolvePhase::vectors) account.phase_ = phase;
}

Account::Scope::~Scope() {
  account_.read_meter();
  account_.phase_ = outer_;
}

void Account::spend(Resource resource, double seconds) {
  ledger_.phases[phase_].seconds[resource] += seconds;
  now_ += seconds;
  if (!trace_) return;
  note(trace_.get(), {component_of(resource), phase_, trace_->now, seconds});
  trace_->now += seconds;
}

/// `start` is counted from now.
void Account::overlap(Component component, double seconds, double start) {
  ledger_.overlapped_seconds[component] += seconds;
  if (trace_) note(trace_.get(), {component, phase_, trace_->now + start, seconds});
}

void Account::read_meter() {
  if (!meter_) return;
  const DeviceMeter last = std::exchange(reading_, meter_());
  const double seconds = reading_.seconds - last.seconds;
  const double link_seconds = reading_.link_seconds - last.link_seconds;
  if (seconds == 0 && link_seconds == 0) return;
  const double operations = reading_.operations - last.operations;
  const double bytes = reading_.memory_bytes - last.memory_bytes;
  const double link_bytes = reading_.link_bytes - last.link_bytes;
  work()[Quantity::device_operations] += operations;
  work()[Quantity::device_bytes] += bytes;
  work()[Quantity::device_seconds] += seconds;
  work()[Quantity::link_bytes] += link_bytes;
  ledger_.event_joules[Component::device] +=
      reading_.joules - last.joules - device_.idle_watts * seconds;
  ledger_.event_joules[Component::link] += link_bytes * device_.link_joules_per_byte;

  const double crossing = std::min(link_bytes / device_.link_bytes_per_second, link_seconds);
  spend(Resource::link_latency, link_seconds - crossing);
  spend(Resource::link_bandwidth, crossing);
  const double hidden = device_.streams ? std::min(seconds, crossing) : 0;
  overlap(Component::device, hidden, -hidden);
  const double moving = device_.streams ? 0 : bytes / device_.roofline.bytes;
  const double computing = operations / device_.roofline.operations;
  const double bound = std::clamp(std::max(moving, computing), hidden, seconds);
  spend(moving > computing ? Resource::device_memory : Resource::device_arithmetic, bound - hidden);
  spend(Resource::device_delays, seconds - bound);
}

void Account::host_pass(double flops, double bytes, double matrix_bytes) {
  read_meter();
  if (matrix_bytes > 0) matrix_bytes_[phase_] = matrix_bytes;
  // A check's own copy of the matrix is read too seldom to push out what each iteration needs.
  const double in_use = vectors_in_use * sizeof(double) * rows_ + matrix_bytes_.total() -
                        (phase_ == SolvePhase::checks ? 0 : matrix_bytes_[SolvePhase::checks]);
  // Data that is swept in order is gone before its next use, once it is twice the cache's size.
  const double cached =
      cache_bytes_ > 0 ? bytes * std::clamp(2 - in_use / cache_bytes_, 0.0, 1.0) : 0;
  const Ledger::Machines& machines = ledger_.machines;
  if (!ledger_.is_kept()) return;
  const double from_cache = cached / machines.host_cache_bytes_per_second;
  const double from_memory = (bytes - cached) / machines.host.bytes;
  const double computing = flops / machines.host.operations;
  if (computing > from_cache + from_memory) {
    spend(Resource::host_arithmetic, computing);
  } else {
    spend(Resource::host_cache, from_cache);
    spend(Resource::host_memory, from_memory);
  }
  const HostFigures& host = cluster_.host;
  if (cluster_.threads > 1) spend(Resource::host_delays, 1e-6 * host.barrier);
  work()[Quantity::host_flops] += flops;
  work()[Quantity::host_bytes] += bytes;
  ledger_.event_joules[Component::host] +=
      1e-12 * (flops * host.flop_energy + bytes * host.cache_energy +
               (bytes - cached) * host.memory_energy);
}

void Account::vector_work(VectorCall call, int flops_a_row) {
  call.phase = phase_;
  if (listener_) listener_(call);
  count_flops(flops_a_row * rows_);
  if (call.off_host) return;
  // Work that rides on a multiply fetches its x and y, so the multiply cannot hide that behind its
  // own arithmetic.
  riding_ = call.operation >= VectorOperation::multiply_and_dot;
  host_pass(flops_a_row * rows_, 8 * (call.streams + (riding_ ? 3 : 0)) * rows_);
}

void Account::multiply(const Kernel& kernel, const BlockView& entries) {
  const SimulatedCost* const cost = kernel.latest_cost();
  const bool riding = std::exchange(riding_, false);
  if (!cost) {
    const auto stored = static_cast<double>(kernel.plan().bytes);
    const double vectors = riding ? 0 : 8.0 * entries.columns + 16.0 * entries.rows;
    return host_pass(2.0 * entries.nonzeros(), stored + vectors, stored);
  }
  // x is read once for its scale and once to be rounded. y is read with its rows' scales.
  const auto partial = std::ranges::find(cost->figures, "host_additions", &Figure::name);
  const double additions = partial == cost->figures.end() ? 0 : partial->value;
  host_pass(additions, 24.0 * entries.columns + 28.0 * entries.rows + 12 * additions);
}

void Account::library_work(double flops) {
  // A dot product reads 8 bytes a flop, a sparse product 6 and an update 12.
  constexpr double bytes_per_flop = 8;
  ++ledger_.library_calls;
  count_flops(flops);
  host_pass(flops, bytes_per_flop * flops);
}

void Account::wait_for(const Delay& delay, double overlap_seconds) {
  if (cluster_.ranks == 1) return;
  read_meter();
  const double hidden = std::min(delay.latency + delay.transfer, overlap_seconds);
  overlap(Component::network, hidden, -overlap_seconds);
  const double latency = std::max(delay.latency - hidden, 0.0);
  spend(Resource::network_latency, latency);
  spend(Resource::network_bandwidth,
        std::max(delay.latency + delay.transfer - hidden - latency, 0.0));
  work()[Quantity::network_bytes] += delay.bytes;
  ledger_.event_joules[Component::network] += delay.joules;
}

void Account::exchange(const Delay& delay, double overlap_seconds) {
  ++work()[Quantity::halos];
  wait_for(halo_.value_or(delay), overlap_seconds);
}

void Account::sum() {
  ++work()[Quantity::sums];
  wait_for(sum_, 0);
}

double Account::now() {
  read_meter();
  return now_;
}

void Account::restart() {
  if (meter_) reading_ = meter_();
  ledger_ = {.machines = ledger_.machines};
}

Ledger Account::ledger() {
  read_meter();
  return ledger_.is_kept() ? ledger_ : Ledger();
}

}  // namespace diasolve
