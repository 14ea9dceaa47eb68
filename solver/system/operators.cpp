#include "solver/system/operators.hpp"

#include "devices/account/account.hpp"
#include "solver/system/border.hpp"
#include "support/collective.hpp"
#include "support/profile.hpp"

namespace diasolve {
namespace {

// A simulated device takes the entries in other ranks' columns too, once they are this share of the
// rank's. Fewer are not worth a second launch, and count as the host's work.
constexpr double foreign_share_for_device = 0.2;

/// A kernel that was named for the matrix may not suit its scattered remainder.
DeviceChoice with_any_kernel(DeviceChoice choice) {
  choice.request.kernel = "auto";
  return choice;
}

DeviceChoice with_own_counts(DeviceChoice choice, MPI_Comm comm) {
  choice.account = open_account(choice, rank_in(comm), size_of(comm));
  choice.request.resident_cost = std::make_shared<SimulatedCost>();
  choice.request.link_bytes = std::make_shared<std::int64_t>();
  return choice;
}

/// The host's part of an exchange: it gathers the rows to send, and multiplies the ghosts.
void charge_foreign_product(Account& account, const System& system) {
  const CsrView& foreign = system.view().foreign;
  const double rows =
      static_cast<double>(system.coupled_rows().size() + system.halo().sent_rows().size());
  if (rows == 0) return;
  account.host_pass(2.0 * foreign.nonzeros(),
                    12.0 * foreign.nonzeros() + 8.0 * foreign.columns + 24 * rows);
}

}  // namespace

void ExactOperator::multiply(const Vector& x, Vector& y) {
  const Account::Scope charged(account_, SolvePhase::checks);
  const Stopwatch watch;
  system_.multiply(x.on_host(), y.on_host_to_overwrite());
  count(watch);
}

void ExactOperator::multiply_transpose(const Vector& x, Vector& y) {
  const Account::Scope charged(account_, SolvePhase::checks);
  const Stopwatch watch;
  system_.multiply_transpose(x.on_host(), y.on_host());
  count(watch);
}

void ExactOperator::count(const Stopwatch& watch) {
  const RowsView& view = system_.view();
  const auto nonzeros = static_cast<double>(view.nonzeros());
  ++totals_.host_multiplies;
  totals_.multiply_seconds += watch.seconds();
  totals_.flops += 2 * nonzeros;
  const double stored = view.own.bytes();
  totals_.bytes +=
      stored + 12.0 * view.foreign.nonzeros() + sizeof(double) * (view.own.rows + view.own.columns);
  profiler.add_flops(2 * nonzeros);

  account_.count_flops(2 * nonzeros);
  const double start = account_.now();
  account_.host_pass(2.0 * view.own.nonzeros(),
                     stored + 8.0 * view.own.columns + 16.0 * view.own.rows, stored);
  account_.exchange(system_.halo().delay(account_), account_.now() - start);
  charge_foreign_product(account_, system_);
}

DeviceOperator::DeviceOperator(const System& system, MultiplyTotals& totals,
                               const DeviceChoice& choice, Role role)
    : SystemOperator(system, totals, *choice.account),
      choice_(choice),
      role_(role),
      single_precision_(on_any_rank(system.comm(), choice.device->info().simulated)),
      own_(choice),
      transposed_(choice, PlannedBlock::Orientation::transposed),
      foreign_(with_any_kernel(choice)) {}

Kernel& DeviceOperator::own_kernel() {
  Kernel& kernel = own_.kernel_for(system_.view().own, system_.revision());
  if (ResidentKernel* resident = kernel.resident(); resident && coupled_ != system_.revision()) {
    resident->couple(system_.view().foreign, system_.halo().sent_rows());
    coupled_ = system_.revision();
  }
  return kernel;
}

ResidentKernel* DeviceOperator::resident_for(Kernel& kernel, const Vector& y) const {
  return !choice_.device->info().simulated || y.device_rows() ? kernel.resident() : nullptr;
}

Kernel& DeviceOperator::plan() {
  agree(system_.comm(), [&] { own_kernel(); });
  return own_kernel();
}

template <class OwnPart>
void DeviceOperator::overlap(const Vector& x, Vector& y, OwnPart own_part) {
  const Account::Scope charged(account_, SolvePhase::multiply);
  const double start = account_.now();
  Halo& halo = system_.halo();
  Stopwatch watch;
  halo.start(x.on_host());
  totals_.halo_seconds += watch.lap();
  try {
    own_part();
  } catch (const Error&) {
    // A device may refuse one rank's values, and the ranks must get to agree on that.
    halo.finish();
    throw;
  }
  totals_.multiply_seconds += watch.lap();
  const std::span<const double> ghosts = halo.finish();
  totals_.halo_seconds += watch.lap();
  count(own_, system_.view().own);
  account_.exchange(halo.delay(account_), account_.now() - start);
  add_foreign_product(ghosts, y.on_host());
  totals_.multiply_seconds += watch.lap();
  count_multiply();
}

void DeviceOperator::multiply_resident(ResidentKernel& kernel, const Vector& x, Vector& y,
                                       SweepWork* work) {
  const Account::Scope charged(account_, SolvePhase::multiply);
  const SimulatedCost* spent = choice_.request.resident_cost.get();
  const double start = spent ? spent->seconds : 0;
  const Stopwatch watch;
  double halo_seconds = 0;
  const ResidentKernel::Trade trade = [&](std::span<const double> sent) {
    const Stopwatch halo_watch;
    system_.halo().send(sent);
    const std::span<const double> ghosts = system_.halo().finish();
    halo_seconds = halo_watch.seconds();
    account_.exchange(system_.halo().delay(account_), spent ? spent->seconds - start : 0);
    return ghosts;
  };
  kernel.multiply(x, y, &trade, work);
  totals_.halo_seconds += halo_seconds;
  totals_.multiply_seconds += watch.seconds() - halo_seconds;
  count(own_, system_.view().own, false);
  totals_.device_flops += 2.0 * system_.view().foreign.nonzeros();
  profiler.add_flops(2.0 * system_.view().foreign.nonzeros());
  count_multiply();
}

void DeviceOperator::add_foreign_product(std::span<const double> ghosts, std::span<double> y) {
  const RowsView& view = system_.view();
  if (!choice_.device->info().simulated ||
      view.foreign.nonzeros() <= foreign_share_for_device * static_cast<double>(view.nonzeros())) {
    profiler.add_flops(2.0 * view.foreign.nonzeros());
    charge_foreign_product(account_, system_);
    return system_.add_foreign_product(ghosts, y);
  }
  foreign_product_.resize(y.size());
  foreign_.kernel_for(view.foreign, system_.revision()).multiply(ghosts, foreign_product_);
  std::ranges::transform(y, foreign_product_, y.begin(), std::plus());
  count(foreign_, view.foreign);
}

void DeviceOperator::multiply(const Vector& x, Vector& y) {
  Kernel& kernel = own_kernel();
  const ProfiledScope scope(Phase::multiply);
  const auto product = [&] {
    if (ResidentKernel* resident = resident_for(kernel, y))
      return multiply_resident(*resident, x, y, nullptr);
    overlap(x, y, [&] { kernel.multiply(x.on_host(), y.on_host()); });
  };
  if (!choice_.verify) return product();
  agree(system_.comm(), product);
  verify(x, y);
}

void DeviceOperator::sweep(const Vector& x, Vector& y, SweepWork& work) {
  // Unfused, since the work may overwrite the product.
  if (choice_.verify) return Operator::sweep(x, y, work);
  Kernel& kernel = own_kernel();
  if (ResidentKernel* resident = resident_for(kernel, y))
    return multiply_resident(*resident, x, y, &work);
  // The work on a device's vectors cannot be done range by range.
  if (y.device_rows()) return Operator::sweep(x, y, work);
  const std::int64_t pattern = system_.revision().pattern;
  if (std::exchange(border_pattern_, pattern) != pattern) border_ = border_of(system_);
  WorkOffBorder interior(work, border_);
  for (const RowRange rows : border_) work.before(0, rows);
  overlap(x, y, [&] { kernel.sweep(x.on_host(), y.on_host(), border_.empty() ? work : interior); });
  for (const RowRange rows : border_) work.after(0, rows);
}

void DeviceOperator::multiply_transpose(const Vector& x, Vector& y) {
  Kernel& kernel = transposed_.kernel_for(system_.view().own, system_.revision());
  const ProfiledScope scope(Phase::multiply);
  const Account::Scope charged(account_, SolvePhase::multiply);
  Stopwatch watch;
  kernel.multiply(x.on_host(), y.on_host());
  totals_.multiply_seconds += watch.lap();
  system_.add_foreign_transpose(x.on_host(), y.on_host());
  totals_.halo_seconds += watch.lap();
  profiler.add_flops(2.0 * system_.view().foreign.nonzeros());
  count(transposed_, system_.view().own);
  charge_foreign_product(account_, system_);
  account_.exchange(system_.halo().delay(account_));
  count_multiply();
}

void DeviceOperator::count(const PlannedBlock& block, const BlockView& entries, bool with_cost) {
  const Kernel& kernel = *block.kernel();
  if (role_ == Role::chosen) totals_.device_flops += 2.0 * entries.nonzeros();
  totals_.bytes += kernel.plan().bytes + sizeof(double) * (entries.rows + entries.columns);
  if (with_cost) {
    if (const SimulatedCost* cost = kernel.latest_cost()) totals_.simulated += *cost;
    account_.multiply(kernel, entries);
  }
  profiler.add_flops(block.flops());
}

void DeviceOperator::count_multiply() {
  ++(role_ == Role::chosen ? totals_.multiplies : totals_.host_multiplies);
  totals_.flops += 2.0 * system_.view().nonzeros();
  account_.count_flops(2.0 * system_.view().nonzeros());
}

void DeviceOperator::verify(const Vector& x, const Vector& y) const {
  std::vector<double> expected(y.size());
  system_.multiply(x.on_host(), expected);
  const double magnitude =
      reduce(system_.comm(), MPI_MAX, product_magnitude(system_.view().own, x.on_host()));
  agree(system_.comm(),
        [&] { verify_product(y.on_host(), expected, magnitude, single_precision_); });
}

Operators::Operators(const System& system, const DeviceChoice& choice)
    : system_(system),
      choice_(with_own_counts(choice, system.comm())),
      space_(system.comm(), system.rows(), choice_),
      exact_(system, totals_, account()),
      on_device_(system, totals_, choice_, DeviceOperator::Role::chosen) {
  account().set_rows(system.rows().size());
  if (!choice.device->info().simulated) return;
  account().follow(
      [this] { return (DeviceMeter() += totals_.simulated) += *choice_.request.resident_cost; });
}

// A preconditioner may hold on to the account.
Operators::~Operators() { account().follow({}); }

SystemOperator& Operators::in_double() {
  if (fast().single_precision()) return exact_;
  return fast();
}

void Operators::fall_back() {
  if (!fast().single_precision()) return;
  on_host_.emplace(system_, totals_, on_host(choice_), DeviceOperator::Role::stand_in);
}

MultiplyTotals Operators::totals() const {
  MultiplyTotals totals = totals_;
  totals.host_vector_operations = space_.handed_to_host() - handed_earlier_;
  totals.simulated += *choice_.request.resident_cost;
  totals.link_bytes = *choice_.request.link_bytes;
  totals.modelled = account().ledger();
  return totals;
}

void Operators::restart_totals() {
  totals_ = {};
  used_panels_ = false;
  handed_earlier_ = space_.handed_to_host();
  *choice_.request.link_bytes = 0;
  *choice_.request.resident_cost = {};
  account().restart();
}

DeviceReport Operators::report() const {
  Plan plan = planned().kernel() ? planned().kernel()->plan() : Plan{};
  if (planned().awaits_packing()) plan.reason = "too few multiplies to repay packing";
  if (used_panels_) plan.storage += "; several vectors went eight at a time";
  return {.device = choice_.device->info().name,
          .simulated = choice_.device->info().simulated,
          .rows = system_.rows().size(),
          .nonzeros = system_.view().nonzeros(),
          .plan = plan,
          .totals = totals()};
}

}  // namespace diasolve
