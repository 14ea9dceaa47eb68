#include "solver/multigrid/row_scaling.hpp"

#include <cmath>
#include <span>

#include "support/agreement.hpp"

namespace diasolve::multigrid {
namespace {

// A uniform flow has factors too, but they grow exponentially along it.
constexpr float widest_ratio = 1e10F;
constexpr float tolerance = 1e-3F;

/// A lower slot on one line. Symmetry asks for factor * to_neighbour = its factor * from_neighbour.
struct Link {
  Step step;
  const float* to_neighbour;
  const float* from_neighbour;
  const float* factors;  // the neighbours'

  /// 0 if the two points are not tied both ways.
  float factor_at(Index x) const {
    return to_neighbour[x] == 0 ? 0 : factors[x] * (from_neighbour[x] / to_neighbour[x]);
  }
};

std::vector<Link> links_of(const GridOperator& matrix, const Field& factors, Index y, Index z) {
  const Index line = matrix.lines().number(y, z);
  std::vector<Link> links;
  for (const int slot : matrix.slots()) {
    if (slot > centre_slot) break;
    links.push_back({step_of(slot), matrix.entries(slot).on(line),
                     matrix.entries(slot, Orientation::transposed).on(line),
                     factors.line(y, z) + factors.distance(step_of(slot))});
  }
  return links;
}

/// Gives each of this rank's points the factor that one earlier neighbour asks for. The ghosts are
/// still zeros, and so ask for nothing. Returns false as soon as the factors are out of range.
bool spread_factors(const GridOperator& matrix, Field& factors) {
  const Slab& slab = matrix.slab();
  float latest = 1;
  for (Index z = slab.planes().first; z < slab.planes().last; ++z) {
    for (Index y = 0; y < slab.sides[1]; ++y) {
      const std::vector<Link> links = links_of(matrix, factors, y, z);
      float* line = factors.line(y, z);
      for (Index x = 0; x < slab.sides[0]; ++x) {
        float factor = 0;
        for (auto link = links.begin(); link != links.end() && factor == 0; ++link) {
          factor = link->factor_at(x);
        }
        if (factor != 0) latest = factor;
        if (!(latest < widest_ratio && latest > 1 / widest_ratio)) return false;
        line[x] = latest;
      }
    }
  }
  return true;
}

/// What this rank's factors must be multiplied by to suit those of the rank before.
double ratio_across_cut(const GridOperator& matrix, const Field& factors) {
  const Slab& slab = matrix.slab();
  const auto [z, end] = slab.planes();
  for (Index y = 0; z > 0 && z < end && y < slab.sides[1]; ++y) {
    for (const Link& link : links_of(matrix, factors, y, z)) {
      for (Index x = 0; link.step[2] != 0 && x < slab.sides[0]; ++x) {
        if (link.factor_at(x) != 0) return link.factor_at(x) / factors.line(y, z)[x];
      }
    }
  }
  return 1;
}

/// Collective. Makes the ranks' factors suit one another, and fills their ghosts. Returns whether
/// they are still in range.
bool join_ranks(const GridOperator& matrix, Field& factors) {
  const Slab& slab = matrix.slab();
  const PlaneRoutes ghosts = ghost_routes(slab);
  factors.fetch(ghosts, factors);
  double ratio = ratio_across_cut(matrix, factors);
  MPI_Scan(MPI_IN_PLACE, &ratio, 1, MPI_DOUBLE, MPI_PROD, slab.team.comm);
  bool in_range = true;
  for (Index z = slab.planes().first; z < slab.planes().last; ++z) {
    for (Index y = 0; y < slab.sides[1]; ++y) {
      for (float& factor : std::span(factors.line(y, z), slab.sides[0])) {
        factor *= static_cast<float>(ratio);
        in_range &= factor < widest_ratio && factor > 1 / widest_ratio;
      }
    }
    factors.wrap(z);
  }
  factors.fetch(ghosts, factors);
  return !on_any_rank(slab.team.comm, !in_range);
}

/// Returns false as soon as the scaled rows are not symmetric.
bool scale_rows(const GridOperator& matrix, const Field& factors, GridOperator& scaled) {
  const Slab& slab = matrix.slab();
  const Index width = slab.sides[0];
  Lines::Writer writer(scaled.lines(), slab.planes());
  for (Index z = slab.planes().first; z < slab.planes().last; ++z) {
    for (Index y = 0; y < slab.sides[1]; ++y) {
      const float* own = factors.line(y, z);
      float* array = writer.open(y, z);
      int mismatches = 0;
      for (const Link& link : links_of(matrix, factors, y, z)) {
        for (Index x = 0; x < width; ++x) {
          array[x] = own[x] * link.to_neighbour[x];
          const float mirror = link.factors[x] * link.from_neighbour[x];
          mismatches += std::abs(array[x] - mirror) > tolerance * std::abs(mirror) ? 1 : 0;
        }
        array += slab.pitch();
      }
      if (mismatches > 0) return false;
      const float* sums = matrix.row_sums().on(matrix.lines().number(y, z));
      std::transform(own, own + width, sums, array, std::multiplies());
      writer.seal_all();
      writer.close();
    }
  }
  return true;
}

}  // namespace

std::optional<Field> undo_row_scaling(GridOperator& matrix) {
  if (matrix.symmetric()) return std::nullopt;
  const Slab& slab = matrix.slab();
  Field factors = field_with_ghosts(slab);
  if (on_any_rank(slab.team.comm, !spread_factors(matrix, factors))) return std::nullopt;
  if (!join_ranks(matrix, factors)) return std::nullopt;
  GridOperator scaled(slab, matrix.stencil(), true);
  if (on_any_rank(slab.team.comm, !scale_rows(matrix, factors, scaled))) return std::nullopt;
  scaled.lines().fetch_ghosts();
  matrix = std::move(scaled);
  return factors;
}

}  // namespace diasolve::multigrid
