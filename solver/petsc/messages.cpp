#include "solver/petsc/messages.hpp"

#include <fmt/core.h>

#include "solver/petsc/failure.hpp"
#include "support/agreement.hpp"
#include "support/names.hpp"

namespace diasolve {

void warn(MPI_Comm comm, const std::string& message) {
  check(PetscFPrintf(comm, PETSC_STDERR, "diasolve: warning: %s\n", message.c_str()));
}

void print_plan(const DeviceReport& report, int plans, int refreshes) {
  const MultiplyTotals& totals = report.totals;
  std::string line = fmt::format(
      "diasolve: rank {}: {} rows, {} nonzeros: {} on {}, {} ({}); {} multiplies, {} host "
      "multiplies, {} plans, {} refreshes",
      rank_in(PETSC_COMM_WORLD), report.rows, report.nonzeros, report.plan.kernel, report.device,
      readable_bytes(report.plan.bytes), report.plan.reason, totals.multiplies,
      totals.host_multiplies, plans, refreshes);
  if (totals.link_bytes > 0) line += fmt::format("; {} link bytes", totals.link_bytes);
  if (report.simulated) {
    line += fmt::format("; simulated {:.4g} s, {:.4g} J", totals.simulated.seconds,
                        totals.simulated.joules);
  }
  check(PetscPrintf(PETSC_COMM_SELF, "%s\n", line.c_str()));
}

}  // namespace diasolve
