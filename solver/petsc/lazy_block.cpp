#include "solver/petsc/lazy_block.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "solver/petsc/events.hpp"
#include "solver/petsc/messages.hpp"
#include "solver/petsc/options.hpp"
#include "support/agreement.hpp"
#include "support/profile.hpp"

namespace diasolve {
namespace {

// Below this a multiply takes about as long as calling it.
constexpr std::int64_t least_nonzeros = 2000;
// A residual or a check takes no more multiplies than this; a solve takes more.
constexpr std::int64_t passing_uses = 2;
// Packing costs about what this many multiplies save.
constexpr std::int64_t uses_that_pay = 16;

}  // namespace

void LazyBlock::belongs_to(Mat whole) {
  if (const Version now = version_of(whole); now != whole_) {
    whole_ = now;
    whole_prefix_ = prefix_of(whole);
    whole_changed_ = true;
  }
}

void LazyBlock::follow(Mat block) {
  const Version now = version_of(block);
  if (!std::exchange(whole_changed_, false) && now == version_) return;
  version_ = now;
  // Values that did not last long enough to pay are likely to be followed by more of the kind.
  patience_ = uses_ > passing_uses && uses_ < uses_that_pay ? uses_that_pay : passing_uses;
  uses_ = 0;
  PetscInt rows = 0;
  check(MatGetSize(block, &rows, nullptr));
  report_.rows = rows;
  report_.nonzeros = nonzeros_of(block);
  if (report_.nonzeros < least_nonzeros) patience_ = std::numeric_limits<std::int64_t>::max();
}

void LazyBlock::start(Mat block) {
  const Settings settings =
      read_settings(all_device_options(), whole_prefix_.value_or(prefix_of(block)));
  // A float32 device would spoil the program's own residuals, and nobody here could correct them.
  DeviceChoice choice = choose_device(rank_in(PETSC_COMM_WORLD), settings);
  if (choice.device->info().simulated) choice = on_host(choice);
  // A device that is missing is an error, where one that refuses the block is a warning.
  choice.device->vector_unit(choice.request);
  choice.request.link_bytes = link_bytes_;
  device_ = choice.device;
  profile_in_petsc_log();
  report_.device = choice.device->info().name;
  verify_ = choice.verify;
  planned_.emplace(choice);
  if (choice.view) view_.emplace([this] { print(); });
}

Kernel* LazyBlock::kernel_for(Mat block) {
  if (refused_) return nullptr;
  follow(block);
  if (++uses_ <= patience_) {
    ++report_.totals.host_multiplies;
    return nullptr;
  }
  if (!planned_) start(block);
  try {
    arrays_.follow(block, whole_);
    return &planned_->kernel_for(arrays_.view(), arrays_.revision());
  } catch (const Error& refusal) {
    warn(PETSC_COMM_SELF,
         fmt::format("a block of {} rows is left to PETSc: {}", report_.rows, refusal.what()));
  } catch (const std::bad_alloc&) {
    warn(PETSC_COMM_SELF,
         fmt::format("a block of {} rows is left to PETSc: out of memory", report_.rows));
  }
  refused_ = true;
  view_.reset();
  planned_.reset();
  return nullptr;
}

void LazyBlock::run(Kernel& kernel, std::span<const double> x, std::span<double> y) {
  const ProfiledScope scope(Phase::multiply);
  kernel.multiply(x, y);
  check(PetscLogFlops(planned_->flops()));
  if (++report_.totals.multiplies == 1) note_used({&device_, 1});
}

void LazyBlock::multiply(Mat block, Vec x, Vec y, Multiply aij_multiply) {
  Kernel* kernel = kernel_for(block);
  if (!kernel) return check(aij_multiply(block, x, y));
  const WriteRows product(y);
  run(*kernel, ReadRows(x), product);
  if (verify_) verify(block, x, product, aij_multiply);
}

bool LazyBlock::multiply_add(Mat block, Vec x, Vec y, Vec z, Multiply aij_multiply) {
  // The extra pass over the rows costs more than the kernel saves on an off-process block, or on an
  // interpolation.
  constexpr int least_row_length = 4;
  follow(block);
  if (report_.nonzeros < least_row_length * report_.rows) return false;
  Kernel* kernel = kernel_for(block);
  if (!kernel) return false;
  product_.resize(report_.rows);
  run(*kernel, ReadRows(x), product_);
  if (verify_) verify(block, x, product_, aij_multiply);
  const WriteRows sum(z);
  const auto add = [&](std::span<const double> addend) {
    std::ranges::transform(product_, addend, sum.begin(), std::plus());
  };
  y == z ? add(sum) : add(ReadRows(y));
  check(PetscLogFlops(2.0 * report_.nonzeros - planned_->flops()));
  return true;
}

void LazyBlock::verify(Mat block, Vec x, std::span<const double> y, Multiply aij_multiply) const {
  Owned<Vec> expected;
  check(MatCreateVecs(block, nullptr, expected.out()));
  check(aij_multiply(block, x, expected));
  verify_product(y, ReadRows(expected), product_magnitude(arrays_.view(), ReadRows(x)), false);
}

void LazyBlock::print() const {
  if (!planned_->kernel()) return;
  DeviceReport report = report_;
  report.plan = planned_->kernel()->plan();
  report.totals.link_bytes = *link_bytes_;
  print_plan(report, planned_->plans(), planned_->refreshes());
}

}  // namespace diasolve
