#include "solver/petsc/device_matrix.hpp"

#include "solver/petsc/aijdia.hpp"
#include "solver/petsc/events.hpp"
#include "solver/petsc/messages.hpp"
#include "support/agreement.hpp"

namespace diasolve {

DeviceMatrix::DeviceMatrix(std::shared_ptr<const System> system, const DeviceChoice& choice)
    : system_(std::move(system)) {
  start(*system_, choice);
}

DeviceMatrix::DeviceMatrix(Mat assembled, const DeviceChoice& choice) : follower_(assembled) {
  start(follower_->system(), choice);
}

void DeviceMatrix::start(const System& system, const DeviceChoice& choice) {
  profile_in_petsc_log();
  operators_.emplace(system, choice);
  closing_.emplace([this, ranks = static_cast<std::size_t>(size_of(system.comm()))] {
    const DeviceChoice& chosen = operators_->choice();
    const PlannedBlock& planned = operators_->planned();
    if (operators_->totals().multiplies > 0) {
      note_used(std::span(chosen.listed).first(std::min(ranks, chosen.listed.size())));
    }
    if (chosen.view && planned.kernel())
      print_plan(operators_->report(), planned.plans(), planned.refreshes());
  });
}

Operators& DeviceMatrix::operators() {
  if (follower_ && !multiplies_by_its_entries(followed())) {
    throw InputError(
        "diasolve's shell multiplies by a matrix's entries, and the program has given this matrix "
        "a multiply of its own; solve on the matrix itself");
  }
  if (follower_) follower_->system();
  return *operators_;
}

}  // namespace diasolve
