#include "solver/multigrid/intake.hpp"

#include <atomic>
#include <cmath>

#include "solver/multigrid/kernels.hpp"
#include "support/agreement.hpp"

namespace diasolve::multigrid {
namespace {

/// Writes rows into the arrays of a level.
class Converter {
 public:
  /// Collective.
  Converter(const GridRows& rows, const Placement& placement, const Survey& survey,
            const GridOperator& matrix);

  /// `arrays` lie `pitch` apart, hold zeros, and start with the first of these rows.
  void convert(RowRange rows, float* arrays, std::ptrdiff_t pitch);
  /// Whether some row had what the survey did not see.
  bool surprised() const { return surprised_; }

 private:
  bool expects(int slot) const { return slot != no_slot && holds(expected_, slot); }
  bool is_isolated(Index row) const { return !isolated_rows_.empty() && isolated_rows_[row] != 0; }
  void convert_row(const RowGroup& group, Index row, float* arrays, std::ptrdiff_t pitch);
  /// As if no row or column were isolated. Returns whether some row is.
  bool convert_densely(const RowGroup& group, float* arrays, std::ptrdiff_t pitch);
  /// For each row, whether it has an isolated column; its diagonal's counts too.
  std::vector<char> touch_isolated(const RowGroup& group) const;
  void convert_group(const RowGroup& group, float* arrays, std::ptrdiff_t pitch);

  const GridRows& rows_;
  const Kernels& kernels_;
  SlotFinder finder_;
  double scale_;
  int array_of_sums_;
  Stencil expected_ = Stencil{1} << centre_slot;  // in the lattice's slots, as the next is
  std::array<int, slot_count> arrays_{};
  std::vector<char> isolated_rows_;  // both are empty if no rank has any
  std::vector<char> isolated_ghosts_;
  std::atomic<bool> surprised_ = false;
};

Converter::Converter(const GridRows& rows, const Placement& placement, const Survey& survey,
                     const GridOperator& matrix)
    : rows_(rows),
      kernels_(*placement.slab().team.kernels),
      finder_(placement.sides()),
      scale_(survey.scale),
      array_of_sums_(matrix.array_of_sums()) {
  for (int slot = 0; slot < slot_count; ++slot) {
    arrays_[slot] = matrix.array_of(placement.turned(slot));
    if (holds(survey.stencil, placement.turned(slot))) expected_ |= Stencil{1} << slot;
  }
  if (!survey.any_isolated) return;
  isolated_rows_.resize(rows.size());
  for (const IsolatedRow& isolated : survey.isolated) isolated_rows_[isolated.row] = 1;
  isolated_ghosts_ = rows.at_ghosts<char>(isolated_rows_);
}

void Converter::convert_row(const RowGroup& group, Index row, float* arrays, std::ptrdiff_t pitch) {
  const bool isolated = is_isolated(row);
  double sum = 0;
  double magnitude = 0;
  double diagonal = 0;
  const auto add = [&](int slot, double given, const std::vector<char>& isolated_columns,
                       Index column) {
    const bool dropped = isolated || (!isolated_columns.empty() && isolated_columns[column] != 0);
    const double value = dropped ? 0 : given;
    sum += value;
    magnitude += std::abs(given);
    if (slot == centre_slot) diagonal = value;
    if (!expects(slot)) {
      if (given != 0) surprised_ = true;
    } else if (arrays_[slot] != no_slot) {
      arrays[arrays_[slot] * pitch] = static_cast<float>(value * scale_);
    }
  };
  for (std::size_t k = 0; k < group.own.size(); ++k) {
    const Strand& strand = group.own[k];
    add(group.own_slots[k], strand[row - group.rows.first], isolated_rows_, row + strand.offset);
  }
  const CsrView& foreign = rows_.view().foreign;
  for (std::size_t k = 0; k < group.foreign_slots.size(); ++k) {
    const std::size_t entry = foreign.row_starts[row] + k;
    add(group.foreign_slots[k], foreign.values[entry], isolated_ghosts_,
        foreign.column_indices[entry]);
  }
  arrays[array_of_sums_ * pitch] =
      std::abs(sum) > rounding_share * magnitude ? static_cast<float>(sum * scale_) : 0;
  if (!isolated && magnitude <= isolation_ratio * std::abs(diagonal)) surprised_ = true;
}

bool Converter::convert_densely(const RowGroup& group, float* arrays, std::ptrdiff_t pitch) {
  std::array<float*, slot_count> targets{};
  std::uint64_t unexpected = 0;
  for (std::size_t k = 0; k < group.own_slots.size(); ++k) {
    const int slot = group.own_slots[k];
    if (!expects(slot)) {
      unexpected |= std::uint64_t{1} << k;
    } else if (arrays_[slot] != no_slot) {
      targets[k] = arrays + arrays_[slot] * pitch;
    }
  }
  const auto [isolated, surprising] =
      kernels_.spread({.strands = group.own,
                       .rows = group.rows.size(),
                       .diagonal = group.position_of_diagonal(),
                       .targets = std::span(targets).first(group.own_slots.size()),
                       .unexpected = unexpected,
                       .scale = scale_,
                       .sums = arrays + array_of_sums_ * pitch});
  if (surprising) surprised_ = true;
  return isolated;
}

std::vector<char> Converter::touch_isolated(const RowGroup& group) const {
  std::vector<char> touch(group.rows.size());
  for (const Strand& strand : group.own) {
    const Index first_column = group.rows.first + strand.offset;
    std::transform(touch.begin(), touch.end(), isolated_rows_.begin() + first_column, touch.begin(),
                   std::bit_or());
  }
  return touch;
}

void Converter::convert_group(const RowGroup& group, float* arrays, std::ptrdiff_t pitch) {
  const auto [first, last] = group.rows;
  const bool dense = group.rows.size() >= DenseRows::fewest && group.foreign_slots.empty() &&
                     group.own_slots.size() <= slot_count;
  if (!dense || convert_densely(group, arrays, pitch)) {
    for (Index row = first; row < last; ++row)
      convert_row(group, row, arrays + (row - first), pitch);
  } else if (!isolated_rows_.empty()) {
    const std::vector<char> touch = touch_isolated(group);
    for (Index i = 0; i < last - first; ++i) {
      if (touch[i] != 0) convert_row(group, first + i, arrays + i, pitch);
    }
  }
}

void Converter::convert(RowRange rows, float* arrays, std::ptrdiff_t pitch) {
  rows_.for_each_group(finder_, rows, [&](const RowGroup& group) {
    convert_group(group, arrays + (group.rows.first - rows.first), pitch);
  });
}

/// Collective. Each array's values on the staged lines.
std::vector<std::vector<float>> stage_strays(Converter& converter, const Placement& placement,
                                             int arrays) {
  const auto count = static_cast<std::ptrdiff_t>(placement.stray_count());
  std::vector<float> strays(arrays * count);
  float* next = strays.data();
  for (const RowRange rows : placement.strays()) {
    converter.convert(rows, next, count);
    next += rows.size();
  }
  std::vector<std::vector<float>> staged(arrays);
  for (int array = 0; array < arrays; ++array) {
    placement.stage(strays.data() + array * count, staged[array]);
  }
  return staged;
}

/// Collective.
void fill_lines(Converter& converter, const Placement& placement, Lines& lines) {
  const Slab& slab = placement.slab();
  const Index width = slab.sides[0];
  const auto staged = stage_strays(converter, placement, lines.arrays());
  for_each_block(slab.blocks(), [&](int, RowRange block) {
    Lines::Writer writer(lines, block);
    for (Index z = block.first; z < block.last; ++z) {
      for (Index y = 0; y < slab.sides[1]; ++y) {
        float* arrays = writer.open(y, z);
        const auto [direct, start] = placement.origin(y, z);
        if (direct) {
          std::fill_n(arrays, lines.arrays() * slab.pitch(), 0.0F);
          converter.convert({start, start + width}, arrays, slab.pitch());
        } else {
          for (int array = 0; array < lines.arrays(); ++array) {
            std::copy_n(&staged[array][start], width, arrays + array * slab.pitch());
          }
        }
        writer.seal_all();
        writer.close();
      }
    }
  });
}

}  // namespace

Intake take_in(const GridRows& rows, const Placement& placement, bool symmetric) {
  std::optional<Survey> guess = survey_sample(rows, placement);
  for (;; guess.reset()) {
    Survey survey = guess ? std::move(*guess) : survey_rows(rows, placement);
    GridOperator matrix(placement.slab(), survey.stencil, symmetric);
    Converter converter(rows, placement, survey, matrix);
    fill_lines(converter, placement, matrix.lines());
    if (guess && on_any_rank(placement.slab().team.comm, converter.surprised())) continue;
    matrix.lines().fetch_ghosts();
    return {std::move(matrix), survey.scale, std::move(survey.isolated)};
  }
}

}  // namespace diasolve::multigrid
