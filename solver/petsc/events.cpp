#include "solver/petsc/events.hpp"

#include <array>

#include "solver/petsc/failure.hpp"
#include "support/profile.hpp"

namespace diasolve {
namespace {

constexpr std::array names{"DiaPlan", "DiaRefresh", "DiaMult", "DiaSweep"};
std::array<PetscLogEvent, names.size()> events;
bool registered = false;

PetscLogEvent petsc_event(Phase event) {
  if (!registered) {
    check(MatInitializePackage());
    for (std::size_t i = 0; i < names.size(); ++i) {
      check(PetscLogEventRegister(names[i], MAT_CLASSID, &events[i]));
    }
    // A program may initialise PETSc again.
    check(PetscRegisterFinalize([] {
      registered = false;
      return petsc_success;
    }));
    registered = true;
  }
  return events[static_cast<std::size_t>(event)];
}

}  // namespace

void profile_in_petsc_log() {
  profiler = {
      .begin =
          [](Phase phase) {
            check(PetscLogEventBegin(petsc_event(phase), nullptr, nullptr, nullptr, nullptr));
          },
      .end =
          [](Phase phase) {
            static_cast<void>(PetscLogEventEnd(events[static_cast<std::size_t>(phase)], nullptr,
                                               nullptr, nullptr, nullptr));
          },
      .add_flops = [](double flops) { check(PetscLogFlops(flops)); }};
}

}  // namespace diasolve
