#include "solver/petsc/events.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "solver/petsc/failure.hpp"
#include "support/profile.hpp"

namespace diasolve {
namespace {

constexpr std::array event_names{"DiaPlan", "DiaRefresh", "DiaMult", "DiaSweep"};
std::array<PetscLogEvent, event_names.size()> events;
bool registered = false;
double flops_known = 0;  // our own, and those of PETSc's that have been taken

PetscLogEvent petsc_event(Phase event) {
  if (!registered) {
    check(MatInitializePackage());
    for (std::size_t i = 0; i < event_names.size(); ++i) {
      check(PetscLogEventRegister(event_names[i], MAT_CLASSID, &events[i]));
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
      .add_flops =
          [](double flops) {
            flops_known += flops;
            check(PetscLogFlops(flops));
          },
      .take_library_flops =
          [] {
            PetscLogDouble all = 0;
            check(PetscGetFlops(&all));
            return std::max(all - std::exchange(flops_known, all), 0.0);
          }};
}

}  // namespace diasolve
