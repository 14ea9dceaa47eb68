#include "solver/multigrid/intake.hpp"

#include <atomic>
#include <cmath>
#include <limits>

#include "support/agreement.hpp"

namespace diasolve::multigrid {
namespace {

/// One of a group's two parts, as a dense table.
struct Table {
  const double* values = nullptr;
  const Index* columns = nullptr;
  std::size_t length = 0;  // of a row

  Table(const CsrView& part, RowRange rows, const std::vector<int>& slots) : length(slots.size()) {
    if (length == 0) return;
    values = &part.values[part.row_starts[rows.first]];
    columns = &part.column_indices[part.row_starts[rows.first]];
  }
  const double* row(Index index) const { return values + index * length; }
};

std::size_t position_of_diagonal(const RowGroup& group) {
  return std::find(group.own_slots.begin(), group.own_slots.end(), centre_slot) -
         group.own_slots.begin();
}

/// `magnitude` adds up the sizes of all the row's entries.
bool is_isolated(double diagonal, double magnitude) {
  return magnitude <= std::abs(diagonal) * (1 + 1e-9);
}

/// What must be known of the matrix before it is converted.
struct Survey {
  Stencil stencil = 0;  // in the slab's slots
  double scale = 1;
  std::vector<IsolatedRow> isolated;
  bool any_isolated = false;
};

/// Collective. Looks at every `step`th stretch of rows.
Survey survey_rows(const GridRows& rows, const Placement& placement, const SlotFinder& finder,
                   GlobalIndex step) {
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
    const Table own(rows.view().own, group.rows, group.own_slots);
    const Table foreign(rows.view().foreign, group.rows, group.foreign_slots);
    const std::size_t centre = position_of_diagonal(group);
    for (Index i = 0; i < group.rows.size(); ++i) {
      double magnitude = 0;
      for (std::size_t k = 0; k < own.length; ++k) magnitude += std::abs(own.row(i)[k]);
      for (std::size_t k = 0; k < foreign.length; ++k) magnitude += std::abs(foreign.row(i)[k]);
      const double diagonal = centre < own.length ? own.row(i)[centre] : 0;
      if (is_isolated(diagonal, magnitude)) {
        survey.isolated.push_back({group.rows.first + i, diagonal == 0 ? 0 : 1 / diagonal});
        continue;
      }
      smallest = std::min(smallest, magnitude);
      largest = std::max(largest, magnitude);
      signs += diagonal < 0 ? -1 : 1;
    }
  };
  for (const RowRange stretch : sample_rows(rows.view().rows, step)) {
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

/// Writes rows into the arrays of a level.
class Converter {
 public:
  /// Collective.
  Converter(const GridRows& rows, const Placement& placement, const SlotFinder& finder,
            const Survey& survey, const GridOperator& matrix);

  /// `arrays` lie `pitch` apart, and start with the first of these rows.
  void convert(RowRange rows, float* arrays, std::ptrdiff_t pitch);
  /// Whether some row had what the survey did not see.
  bool surprised() const { return surprised_; }

 private:
  static constexpr int batch = 64;  // rows
  using Sums = std::array<double, batch>;

  void add_part(const Table& table, const std::vector<int>& slots, const char* isolated_columns,
                RowRange rows, float* arrays, std::ptrdiff_t pitch, Sums& sums, Sums& magnitudes);
  void convert_group(const RowGroup& group, float* arrays, std::ptrdiff_t pitch);

  const GridRows& rows_;
  const SlotFinder& finder_;
  double scale_;
  int array_count_;
  Stencil expected_ = Stencil{1} << centre_slot;  // in the lattice's slots, as the next is
  std::array<int, slot_count> arrays_{};
  std::vector<char> isolated_rows_;
  std::vector<char> isolated_ghosts_;
  std::atomic<bool> surprised_ = false;
};

Converter::Converter(const GridRows& rows, const Placement& placement, const SlotFinder& finder,
                     const Survey& survey, const GridOperator& matrix)
    : rows_(rows), finder_(finder), scale_(survey.scale), array_count_(matrix.lines().arrays()) {
  for (int slot = 0; slot < slot_count; ++slot) {
    arrays_[slot] = matrix.array_of(placement.turned(slot));
    if (holds(survey.stencil, placement.turned(slot))) expected_ |= Stencil{1} << slot;
  }
  if (!survey.any_isolated) return;
  isolated_rows_.resize(rows.size());
  for (const IsolatedRow& isolated : survey.isolated) isolated_rows_[isolated.row] = 1;
  isolated_ghosts_ = rows.at_ghosts<char>(isolated_rows_);
}

void Converter::add_part(const Table& table, const std::vector<int>& slots,
                         const char* isolated_columns, RowRange rows, float* arrays,
                         std::ptrdiff_t pitch, Sums& sums, Sums& magnitudes) {
  const std::size_t length = table.length;
  const double scale = scale_;
  std::array<float, batch> unwanted;
  for (std::size_t k = 0; k < length; ++k) {
    const double* values = table.row(rows.first) + k;
    if (slots[k] == no_slot || !holds(expected_, slots[k])) {
      for (Index i = 0; i < rows.size(); ++i) {
        if (values[i * length] != 0) surprised_ = true;
      }
      continue;
    }
    const int array = arrays_[slots[k]];
    float* entries = array == no_slot ? unwanted.data() : arrays + array * pitch;
    const auto take = [&](Index i, double value) {
      sums[i] += value;
      magnitudes[i] += std::abs(value);
      entries[i] = static_cast<float>(value * scale);
    };
    if (isolated_columns == nullptr) {
      for (Index i = 0; i < rows.size(); ++i) take(i, values[i * length]);
    } else {
      const Index* columns = table.columns + rows.first * length + k;
      for (Index i = 0; i < rows.size(); ++i) {
        take(i, isolated_columns[columns[i * length]] != 0 ? 0 : values[i * length]);
      }
    }
  }
}

void Converter::convert_group(const RowGroup& group, float* arrays, std::ptrdiff_t pitch) {
  const Table own(rows_.view().own, group.rows, group.own_slots);
  const Table foreign(rows_.view().foreign, group.rows, group.foreign_slots);
  const std::size_t centre = position_of_diagonal(group);
  const bool any_isolated = !isolated_rows_.empty();
  for (Index first = 0; first < group.rows.size(); first += batch, arrays += batch) {
    const RowRange rows{first, std::min(first + batch, group.rows.size())};
    Sums sums;
    Sums magnitudes;
    std::fill_n(sums.begin(), rows.size(), 0.0);
    std::fill_n(magnitudes.begin(), rows.size(), 0.0);
    add_part(own, group.own_slots, any_isolated ? isolated_rows_.data() : nullptr, rows, arrays,
             pitch, sums, magnitudes);
    add_part(foreign, group.foreign_slots, any_isolated ? isolated_ghosts_.data() : nullptr, rows,
             arrays, pitch, sums, magnitudes);
    float* row_sums = arrays + (array_count_ - 1) * pitch;
    for (Index i = 0; i < rows.size(); ++i) {
      // A sum that is only rounding would hide a null space.
      const bool vanishes = std::abs(sums[i]) <= 1e-14 * magnitudes[i];
      row_sums[i] = vanishes ? 0 : static_cast<float>(sums[i] * scale_);
      if (!any_isolated) {
        const double diagonal = centre < own.length ? own.row(first + i)[centre] : 0;
        if (is_isolated(diagonal, magnitudes[i])) surprised_ = true;
      } else if (isolated_rows_[group.rows.first + first + i] != 0) {
        for (int array = 0; array < array_count_; ++array) arrays[array * pitch + i] = 0;
      }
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
  const SlotFinder finder(placement.sides());
  // A sample saves a pass over the values, unless it misses something or shows isolated rows.
  for (GlobalIndex step = 31;; step = 1) {
    Survey survey = survey_rows(rows, placement, finder, step);
    if (step > 1 && survey.any_isolated) continue;
    GridOperator matrix(placement.slab(), survey.stencil, symmetric);
    Converter converter(rows, placement, finder, survey, matrix);
    fill_lines(converter, placement, matrix.lines());
    if (step > 1 && on_any_rank(placement.slab().team.comm, converter.surprised())) continue;
    matrix.lines().fetch_ghosts();
    return {std::move(matrix), survey.scale, std::move(survey.isolated)};
  }
}

}  // namespace diasolve::multigrid
