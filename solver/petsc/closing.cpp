#include "solver/petsc/closing.hpp"

#include <fmt/core.h>

#include <set>
#include <sstream>
#include <utility>

#include "solver/petsc/failure.hpp"
#include "solver/petsc/messages.hpp"
#include "solver/petsc/options.hpp"
#include "support/agreement.hpp"

namespace diasolve {
namespace {

struct Closing {
  bool registered = false;
  bool watches_devices = false;
  std::vector<std::function<void()>*> views;
  std::set<std::string> used_devices;
};

// Never destroyed, since a host program's own static objects may hold matrices.
Closing& closing() {
  static auto* const state = new Closing;
  return *state;
}

void warn_of_unused(const std::set<std::string>& used) {
  constexpr const char* mend =
      "A device multiplies under -ksp_type diacg or diarefine on an AIJ matrix, one device a rank; "
      "aijdia takes no simulated device, and leaves small or seldom used matrices to PETSc";
  bool warned = false;
  for (const std::string& option : option_names()) {
    if (!option.ends_with("dia_device")) continue;
    std::istringstream list(find_option(option).value_or(""));
    for (std::string name; std::getline(list, name, ',');) {
      if (used.contains(name)) continue;
      warn(PETSC_COMM_SELF, fmt::format("{} {} was never used. {}", option, name, mend));
      warned = true;
    }
  }
  if (!warned && used.empty() && find_option("-dia_view")) {
    warn(PETSC_COMM_SELF, fmt::format("-dia_view: nothing was multiplied on a device. {}", mend));
  }
}

void close() {
  for (std::function<void()>* print : std::exchange(closing().views, {})) (*print)();
  // A program may initialise PETSc again.
  const Closing ending = std::exchange(closing(), {});
  if (ending.watches_devices && rank_in(PETSC_COMM_WORLD) == 0) warn_of_unused(ending.used_devices);
}

Closing& registered_closing() {
  if (!std::exchange(closing().registered, true)) {
    check(PetscRegisterFinalize([] { return guard(close); }));
  }
  return closing();
}

}  // namespace

ClosingView::ClosingView(std::function<void()> print) : print_(std::move(print)) {
  registered_closing().views.push_back(&print_);
}

ClosingView::~ClosingView() {
  if (std::erase(closing().views, &print_) > 0) static_cast<void>(guard(print_));
}

void note_used(std::span<const Device* const> devices) {
  for (const Device* device : devices) closing().used_devices.insert(device->info().name);
}

void watch_for_unused_devices() { registered_closing().watches_devices = true; }

}  // namespace diasolve
