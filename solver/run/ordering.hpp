#pragma once

#include "solver/run/run.hpp"
#include "solver/system/reordering.hpp"

// When a run renumbers its unknowns. All collective.
namespace diasolve {

/// Reverse Cuthill-McKee, for square matrices of one size. A pattern beyond the limit is an
/// AgreedError.
Reordering rcm_order(MPI_Comm comm, std::span<const RowsView> matrices, const RunSettings& settings,
                     RunObserver& observer);

/// The same, if the numbering hides a band and the solve looks long enough to repay finding it.
/// Otherwise the user's own order.
Reordering order_that_pays(MPI_Comm comm, const RowsView& matrix, const RunSettings& settings);

/// The user's own order, with the rows shared out again if a rank's end inside a block.
Reordering in_whole_blocks(MPI_Comm comm, const RowsView& matrix, int block_size,
                           Partition partition);

/// This rank's part `to` of a vector, of which it holds the part `from`.
std::vector<double> reshare(MPI_Comm comm, std::span<const double> rows, const Share& from,
                            const Share& to);

/// Shows a solver in its own order what is stored in the user's.
class InUserOrder {
 public:
  explicit InUserOrder(const Reordering& order);
  StateArchive& around(StateArchive& stored) {
    return active_ ? converting_.around(stored) : stored;
  }

 private:
  bool active_;
  ConvertingArchive converting_;
};

/// RunObserver::pause, for a state in the solver's order.
bool pause_in_user_order(RunObserver& observer, const Reordering& order, const OfferState& offer,
                         bool keep);

}  // namespace diasolve
