#include "solver/multigrid/survey.hpp"

#include <cmath>
#include <limits>

#include "solver/multigrid/kernels.hpp"
#include "support/agreement.hpp"

namespace diasolve::multigrid {
namespace {

IsolatedRow isolated_row(Index row, double diagonal) {
  return {row, diagonal == 0 ? 0 : 1 / diagonal};
}

/// Collective. Looks at every `step`th stretch of rows.
Survey survey_stretches(const GridRows& rows, const Placement& placement, GlobalIndex step) {
  const RowsView& view = rows.view();
  Survey survey;
  Stencil used = 0;
  bool off_lattice = false;
  double smallest = std::numeric_limits<double>::max();
  double largest = 0;
  GlobalIndex signs = 0;
  const auto note = [&](const RowGroup& group) {
    const std::optional<Stencil> slots = rows.slots_in_use(group);
    used |= slots.value_or(0);
    off_lattice |= !slots;
    const std::size_t centre = group.position_of_diagonal();
    for (Index row = group.rows.first; row < group.rows.last; ++row) {
      double magnitude = 0;
      view.for_each_local(row, [&](Index, double value) { magnitude += std::abs(value); });
      const double diagonal =
          centre < group.own.size() ? group.own[centre][row - group.rows.first] : 0;
      if (magnitude <= isolation_ratio * std::abs(diagonal)) {
        survey.isolated.push_back(isolated_row(row, diagonal));
        continue;
      }
      smallest = std::min(smallest, magnitude);
      largest = std::max(largest, magnitude);
      signs += diagonal < 0 ? -1 : 1;
    }
  };
  const SlotFinder finder(placement.sides());
  for (const RowRange stretch : sample_rows(view.rows, step)) {
    rows.for_each_group(finder, stretch, note);
  }

  MPI_Comm comm = placement.slab().team.comm;
  agree(comm, [&] {
    if (off_lattice) throw InputError("the matrix has entries beyond its grid's 27-point stencil");
  });
  survey.any_isolated = on_any_rank(comm, !survey.isolated.empty());
  MPI_Allreduce(MPI_IN_PLACE, &used, 1, MPI_UINT32_T, MPI_BOR, comm);
  MPI_Allreduce(MPI_IN_PLACE, &smallest, 1, MPI_DOUBLE, MPI_MIN, comm);
  MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, comm);
  MPI_Allreduce(MPI_IN_PLACE, &signs, 1, MPI_INT64_T, MPI_SUM, comm);
  for (int slot = 0; slot < slot_count; ++slot) {
    if (slot == centre_slot || !holds(used, slot)) continue;
    const int turned = placement.turned(slot);
    survey.stencil |= Stencil{1} << turned | Stencil{1} << opposite(turned);
  }
  if (largest > 0) {
    const int middle = std::ilogb(smallest) / 2 + std::ilogb(largest) / 2;
    survey.scale = std::ldexp(signs < 0 ? -1.0 : 1.0, -middle);
  }
  return survey;
}

}  // namespace

Survey survey_rows(const GridRows& rows, const Placement& placement) {
  return survey_stretches(rows, placement, 1);
}

std::optional<Survey> survey_sample(const GridRows& rows, const Placement& placement) {
  const RowsView& view = rows.view();
  const auto lone_diagonal = [&](Index row) {
    std::optional<double> found;
    if (view.row_length(row) != 1) return found;
    view.own.for_each_in_row(row, [&](Index column, double value) {
      if (column == row) found = value;
    });
    return found;
  };
  Survey survey = survey_stretches(rows, placement, 31);
  const bool others = std::any_of(survey.isolated.begin(), survey.isolated.end(),
                                  [&](IsolatedRow found) { return !lone_diagonal(found.row); });
  MPI_Comm comm = placement.slab().team.comm;
  if (on_any_rank(comm, others)) return std::nullopt;
  survey.isolated.clear();
  for (Index row = 0; row < rows.size();) {
    if (view.own.row_length(row) != 1) {
      row = view.own.known_end_of_run(row);
      continue;
    }
    if (const auto diagonal = lone_diagonal(row))
      survey.isolated.push_back(isolated_row(row, *diagonal));
    ++row;
  }
  survey.any_isolated = on_any_rank(comm, !survey.isolated.empty());
  return survey;
}

}  // namespace diasolve::multigrid
