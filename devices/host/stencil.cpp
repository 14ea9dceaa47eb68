#include "devices/host/stencil.hpp"

#include <algorithm>
#include <unordered_map>
#include <utility>

namespace diasolve::host {
namespace {

class StencilPlanner {
 public:
  StencilPlanner(const Diagonals& matrix, std::span<const void* const> arrays, RowRange rows)
      : matrix_(matrix), arrays_(arrays), part_{.footprint = {rows}}, repeats_(arrays.size()) {}

  void add_stripe(RowRange rows) {
    find_runs(rows);
    StencilStripe stripe{.footprint = {rows}, .patches = {part_.patches.size()}};
    usual_.clear();
    unusual_.clear();
    for (std::size_t number = 0; number < arrays_.size(); ++number) add_diagonal(number, stripe);
    if (2 * join_unusual() > rows.size()) {
      usual_.clear();
      unusual_.assign(1, rows);
      rows.last = rows.first;
    }
    start_early(stripe);
    stripe.usual = store(usual_, rows);
    add_patches();
    stripe.patches.last = part_.patches.size();
    part_.footprint.reads = hull(part_.footprint.reads, stripe.footprint.reads);
    part_.stripes.push_back(stripe);
  }

  StencilPart finish() { return std::move(part_); }

 private:
  void find_runs(RowRange rows) {
    runs_.clear();
    for (const Diagonals::Run& run : matrix_.runs_from(rows.first)) {
      if (run.first >= rows.last) break;
      runs_.push_back({std::max(run.first, rows.first), std::min(run.last, rows.last), run.set});
    }
  }

  static bool lies_in(const Diagonals::Run& run, std::size_t number) {
    return (run.set >> number & 1) != 0;
  }

  StencilTerm term_of(std::size_t number) const {
    const Diagonals::Values& values = matrix_.all()[number];
    return {values.offset, values.shift, arrays_[number], values.constant};
  }

  /// Makes it one of the usual terms or not, and notes the rows that this gets wrong.
  void add_diagonal(std::size_t number, StencilStripe& stripe) {
    const Diagonals::Values& values = matrix_.all()[number];
    const RowRange rows = stripe.footprint.rows;
    RowRange span;
    Index entries = 0;
    for (const Diagonals::Run& run : runs_) {
      if (!lies_in(run, number)) continue;
      span = hull(span, {run.first, run.last});
      entries += run.last - run.first;
    }
    if (entries == 0) return;
    const bool usual = 2 * entries > rows.size() && rows.first + values.offset >= 0 &&
                       values.offset <= matrix_.rows() - rows.last;
    if (usual) span = rows;
    stripe.footprint.reads =
        hull(stripe.footprint.reads, {span.first + values.offset, span.last + values.offset});
    StencilTerm term = term_of(number);
    if (usual && values.array && is_nearly_constant(number, entries, term.constant))
      term.array = nullptr;
    const Index back = usual && term.array ? distance_to_repeat(number, rows) : 0;
    if (term.array && term.shift == 0 && back == 0) part_.array_rows += entries;
    term.shift -= back;
    if (usual) usual_.push_back(term);
    for (const Diagonals::Run& run : runs_) {
      const auto is_zero = [&] {
        const double* const first = values.array + (run.first + values.shift);
        return std::all_of(first, first + (run.last - run.first), [](double v) { return v == 0; });
      };
      if (lies_in(run, number) ? !usual : usual && !(term.array && is_zero()))
        unusual_.push_back({run.first, run.last});
    }
  }

  /// As within a layer of one material. If so, the rows with other values are noted.
  bool is_nearly_constant(std::size_t number, Index entries, double& constant) {
    const Diagonals::Values& values = matrix_.all()[number];
    const Diagonals::Run longest = std::ranges::max(runs_, {}, [&](const Diagonals::Run& run) {
      return lies_in(run, number) ? run.last - run.first : 0;
    });
    const Index middle = longest.first + (longest.last - longest.first) / 2;
    const double usual = values.at(middle);
    if (middle == longest.first || values.at(middle - 1) != usual) return false;
    const std::size_t noted = unusual_.size();
    // A patch costs about as much as reading the array for a few dozen rows.
    Index patches_left = entries / 24;
    for (const Diagonals::Run& run : runs_) {
      if (!lies_in(run, number)) continue;
      for (Index row = run.first; row < run.last && patches_left >= 0; ++row) {
        if (values.at(row) == usual) continue;
        if (unusual_.size() == noted || unusual_.back().last != row) {
          unusual_.push_back({row, row});
          --patches_left;
        }
        ++unusual_.back().last;
      }
    }
    Index others = 0;
    for (const RowRange rows : std::span(unusual_).subspan(noted)) others += rows.size();
    if (patches_left < 0 || 4 * others > entries) {
      unusual_.resize(noted);
      return false;
    }
    constant = usual;
    return true;
  }

  /// How far back the array has the values of these rows, in lines or planes that are read again
  /// and again, and so stay in the cache. 0 if it does not.
  Index distance_to_repeat(std::size_t number, RowRange rows) {
    const Diagonals::Values& values = matrix_.all()[number];
    const auto repeats_after = [&](Index period) {
      const double* const first = values.array + (rows.first + values.shift);
      return period > 1 && period <= rows.first + values.shift &&
             std::equal(first, first + rows.size(), first - period);
    };
    Repeat& repeat = repeats_[number];
    if (repeat.last != rows.first || !repeats_after(repeat.period)) {
      const auto all = matrix_.all();
      const auto found = std::ranges::find_if(all, repeats_after, &Diagonals::Values::offset);
      if (found == all.end()) return 0;
      repeat = {found->offset, rows.first - found->offset};
    }
    repeat.last = rows.last;
    return (rows.first - repeat.first) / repeat.period * repeat.period;
  }

  /// Hands the stripe's far mirror images to an earlier stripe, if they are many.
  void start_early(StencilStripe& stripe) {
    const auto is_far = [](const StencilTerm& term) {
      return term.array && term.shift == term.offset && term.offset < -2 * most_stripe_rows;
    };
    const RowRange rows = stripe.footprint.rows;
    if (std::ranges::count_if(usual_, is_far) < 4 || rows.size() % block_rows != 0) return;
    std::vector<StencilTerm> far;
    std::ranges::copy_if(usual_, std::back_inserter(far), is_far);
    const Index last_read = rows.last + far.back().offset;
    const auto holder = std::ranges::lower_bound(
        part_.stripes, last_read, {},
        [](const StencilStripe& each) { return each.footprint.rows.last; });
    // Starts are stored in the order of their holders.
    if (last_read <= part_.footprint.rows.first || holder - part_.stripes.begin() < latest_holder_)
      return;
    latest_holder_ = holder - part_.stripes.begin();
    if (holder->starts.first == holder->starts.last) holder->starts.first = part_.starts.size();
    part_.starts.push_back(store(far, rows));
    holder->starts.last = part_.starts.size();
    holder->footprint.reads = hull(holder->footprint.reads, rows);
    std::erase_if(usual_, is_far);
    stripe.was_started = true;
  }

  /// Leaves them in order and apart. Returns their rows.
  Index join_unusual() {
    std::ranges::sort(unusual_, {}, &RowRange::first);
    std::size_t kept = 0;
    for (const RowRange rows : unusual_) {
      if (kept == 0 || unusual_[kept - 1].last < rows.first) unusual_[kept++] = rows;
      unusual_[kept - 1].last = std::max(unusual_[kept - 1].last, rows.last);
    }
    unusual_.resize(kept);
    Index count = 0;
    for (const RowRange rows : unusual_) count += rows.size();
    return count;
  }

  void add_patches() {
    auto run = runs_.begin();
    for (RowRange rows : unusual_) {
      while (rows.size() > 0) {
        while (run->last <= rows.first) ++run;
        StencilRows& patch = part_.patches.emplace_back(terms_for(run->set));
        patch.rows = {rows.first, std::min(rows.last, run->last)};
        rows.first = patch.rows.last;
      }
    }
  }

  StencilRows terms_for(Diagonals::Set set) {
    const auto [known, added] = terms_of_set_.try_emplace(set);
    if (!added) return known->second;
    std::vector<StencilTerm> terms;
    for (; set != 0; set &= set - 1) terms.push_back(term_of(std::countr_zero(set)));
    return known->second = store(terms, {});
  }

  StencilRows store(std::span<const StencilTerm> terms, RowRange rows) {
    StencilRows stored{rows, static_cast<Index>(part_.terms.size())};
    for (const bool varying : {false, true}) {
      for (const StencilTerm& term : terms) {
        if ((term.array != nullptr) != varying) continue;
        part_.terms.push_back(term);
        ++(varying ? stored.varying_terms : stored.constant_terms);
      }
    }
    return stored;
  }

  const Diagonals& matrix_;
  std::span<const void* const> arrays_;
  StencilPart part_;
  std::unordered_map<Diagonals::Set, StencilRows> terms_of_set_;

  /// A diagonal's values recur with this period, over rows [first, last).
  struct Repeat {
    Index period = 0;
    Index first = 0;
    Index last = 0;
  };
  std::vector<Repeat> repeats_;
  std::ptrdiff_t latest_holder_ = 0;

  // Of the stripe in hand.
  std::vector<Diagonals::Run> runs_;
  std::vector<StencilTerm> usual_;
  std::vector<RowRange> unusual_;
};

}  // namespace

StencilPart plan_stencil(const Diagonals& matrix, std::span<const void* const> arrays,
                         RowRange rows) {
  // A stripe that began before a diagonal does, or ended after it, would have to patch it.
  std::vector<Index> cuts{rows.last};
  for (const Diagonals::Values& values : matrix.all()) {
    constexpr Index step = block_rows;
    const Index cut = values.offset < 0 ? (step - 1 - values.offset) / step * step
                                        : (matrix.rows() - values.offset) / step * step;
    if (values.offset != 0 && cut > rows.first && cut < rows.last) cuts.push_back(cut);
  }
  std::ranges::sort(cuts);
  StencilPlanner planner(matrix, arrays, rows);
  for (const Index cut : cuts) {
    while (rows.first < cut) {
      const Index last = rows.first + std::min(most_stripe_rows, cut - rows.first);
      planner.add_stripe({std::exchange(rows.first, last), last});
    }
  }
  return planner.finish();
}

}  // namespace diasolve::host
