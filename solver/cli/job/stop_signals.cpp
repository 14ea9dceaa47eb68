#include "solver/cli/job/stop_signals.hpp"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace diasolve {
namespace {

// Any thread may take the signal.
std::atomic<bool> requested{false};
static_assert(std::atomic<bool>::is_always_lock_free);

void request_stop(int) { requested = true; }

}  // namespace

void catch_stop_signals() {
  for (const int number : {SIGUSR1, SIGTERM, SIGINT}) {
    struct sigaction action {};
    action.sa_handler = request_stop;
    action.sa_flags = static_cast<int>(SA_RESTART | (number == SIGINT ? SA_RESETHAND : 0));
    sigaction(number, &action, nullptr);
  }
}

bool stop_requested() { return requested; }

}  // namespace diasolve
