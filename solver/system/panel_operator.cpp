#include "solver/system/panel_operator.hpp"

#include <limits>

#include "devices/account/account.hpp"
#include "devices/host/host_device.hpp"
#include "solver/system/border.hpp"
#include "support/collective.hpp"
#include "support/profile.hpp"

namespace diasolve {
namespace {

Halo panel_halo(const System& system) {
  const RowsView& view = system.view();
  std::vector<GlobalIndex> ghosts;
  for (const GlobalIndex ghost : view.ghosts) {
    for (Index k = 0; k < panel_width; ++k) ghosts.push_back(panel_width * ghost + k);
  }
  const auto [first, last, total] = view.columns;
  return {system.comm(), {panel_width * first, panel_width * last, panel_width * total}, ghosts};
}

}  // namespace

void Panel::set_column(Index column, std::span<const double> rows) {
  for (std::size_t row = 0; row < rows.size(); ++row)
    data()[panel_width * row + column] = rows[row];
}

void Panel::copy_column(Index column, std::span<double> rows) const {
  for (std::size_t row = 0; row < rows.size(); ++row)
    rows[row] = data()[panel_width * row + column];
}

bool PanelOperator::is_possible(Operators& operators) {
  const DeviceChoice& choice = operators.choice();
  const RowsView& view = operators.system().view();
  const GlobalIndex longest = std::max<GlobalIndex>(view.columns.size(), std::ssize(view.ghosts));
  return !on_any_rank(operators.system().comm(),
                      choice.device != &host_device() || choice.request.kernel != "auto" ||
                          choice.verify ||
                          longest > std::numeric_limits<Index>::max() / panel_width);
}

// In nanoseconds of a typical core, for one column. Only the ratios matter.
bool PanelOperator::pays(Operators& operators, Index columns, Use use) {
  const RowsView& view = operators.system().view();
  const auto entries = static_cast<double>(view.nonzeros());
  const double rows = (view.rows.size() + view.columns.size()) / 2.0;
  const auto bytes = static_cast<double>(operators.fast().plan().plan().bytes);
  const auto vector_work = [&](Index width) {
    constexpr double shared_cache = 8 << 20;
    if (use == Use::multiply) return width == 1 ? 0 : 3 * rows;
    return (32 * width * rows + bytes < shared_cache ? 1.8 : 4) * rows;
  };
  const auto [alone, together] = reduce(operators.system().comm(), MPI_SUM,
                                        std::array{0.2 * entries + bytes / 35 + vector_work(1),
                                                   0.15 * entries + vector_work(panel_width)});
  return panel_width * together < 0.85 * columns * alone;
}

PanelOperator::PanelOperator(Operators& operators)
    : operators_(operators),
      kernel_(PanelKernel::make(operators.system().view().own, operators.choice().request)),
      halo_(panel_halo(operators.system())) {
  operators.note_panels();
}

template <class OwnPart>
void PanelOperator::overlap(const double* x, double* y, Index columns, OwnPart own_part) {
  const System& system = operators_.system();
  const RowsView& view = system.view();
  Account& account = operators_.account();
  const Account::Scope charged(account, SolvePhase::multiply);
  const double flops = 2.0 * columns * static_cast<double>(view.nonzeros());
  const double stored = view.own.bytes() + 12.0 * view.foreign.nonzeros();
  const double bytes = stored + 8.0 * panel_width * (view.own.rows + view.own.columns);
  MultiplyTotals work;
  Stopwatch watch;
  halo_.start({x, std::size_t{panel_width} * view.columns.size()});
  work.halo_seconds += watch.lap();
  own_part();
  work.multiply_seconds += watch.lap();
  const std::span<const double> ghosts = halo_.finish();
  work.halo_seconds += watch.lap();
  kernel_->add_product(view.foreign, system.coupled_rows(), ghosts.data(), y);
  work.multiply_seconds += watch.lap();

  work.multiplies = columns;
  work.flops = work.device_flops = flops;
  work.bytes = bytes;
  operators_.credit(work);
  profiler.add_flops(flops);
  account.count_flops(flops);
  const double start = account.now();
  account.host_pass(flops, bytes, stored);
  account.exchange(halo_.delay(account), account.now() - start);
}

void PanelOperator::multiply(const Panel& x, Panel& y, Index columns) {
  const ProfiledScope scope(Phase::multiply);
  overlap(x.data(), y.data(), columns, [&] { kernel_->multiply(x.data(), y.data()); });
}

PanelCgSums PanelOperator::take(const PanelStep& step, Index columns) {
  const ProfiledScope scope(Phase::sweep);
  if (!border_) border_ = border_of(operators_.system());
  const std::unique_ptr<PanelKernel::StepWork> work = kernel_->work_for(step);
  WorkOffBorder interior(*work, *border_);
  for (const RowRange rows : *border_) work->before(0, rows);
  overlap(step.p, step.q, columns, [&] { kernel_->sweep(step, interior); });
  for (const RowRange rows : *border_) work->after(0, rows);

  Account& account = operators_.account();
  const double flops = 18.0 * columns * rows();
  account.count_flops(flops);
  account.host_pass(flops, (48.0 * panel_width + 8) * rows());
  account.sum();
  return reduce(operators_.system().comm(), MPI_SUM, work->sums());
}

}  // namespace diasolve
