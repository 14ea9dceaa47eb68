#include "solver/time/blocking/leap_blocks.hpp"

#include <algorithm>
#include <cmath>

#include "devices/account/account.hpp"
#include "devices/host/host_device.hpp"
#include "devices/host/schedule.hpp"
#include "support/collective.hpp"
#include "support/profile.hpp"

namespace diasolve {
namespace {

constexpr Index slice_rows = Band::slice_rows;
constexpr Index stretch_rows = 2048;     // that one step takes before the next has its turn
constexpr double cache_bytes = 8 << 20;  // of the last level, that a rank can count on
constexpr int usual_depth = 16;

Index whole_slices(Index rows) { return round_up(rows, slice_rows); }

Index lag_of(const std::vector<Index>& offsets) {
  return whole_slices(std::max({-offsets.front(), offsets.back(), 1}));
}

/// Those of all ranks, ascending; more than a Band takes, if there are.
std::vector<GlobalIndex> offsets_of(const System& matrix) {
  std::vector<GlobalIndex> found{0};
  for (Index row = 0; row < matrix.rows().size() && found.size() <= Band::most_diagonals; ++row) {
    auto hint = found.begin();
    matrix.view().for_each_in_row(row, [&](GlobalIndex column, double) {
      const GlobalIndex offset = column - matrix.rows().first - row;
      if (hint == found.end() || *hint != offset) hint = std::ranges::lower_bound(found, offset);
      if (hint == found.end() || *hint != offset) hint = found.insert(hint, offset);
      ++hint;
    });
  }
  found.resize(std::min(found.size(), Band::most_diagonals + 1));
  found = gather_all<GlobalIndex>(matrix.comm(), found);
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

/// Whether most rows differ from the next, by a sample.
bool varies(const System& matrix) {
  const BlockView& own = matrix.view().own;
  const auto values = [&](Index row) {
    std::vector<double> found;
    own.for_each_in_row(row, [&](Index, double value) { found.push_back(value); });
    return found;
  };
  std::array<double, 2> counts{};
  for (Index row = 0; row + 1 < own.rows; row += 61, ++counts[1])
    counts[0] += values(row) == values(row + 1) ? 0 : 1;
  counts = reduce(matrix.comm(), MPI_SUM, counts);
  return counts[0] > counts[1] / 4;
}

std::vector<GlobalIndex> ghosts_within(const Share& rows, GlobalIndex reach) {
  std::vector<GlobalIndex> ghosts;
  for (GlobalIndex row = std::max<GlobalIndex>(rows.first - reach, 0); row < rows.first; ++row)
    ghosts.push_back(row);
  for (GlobalIndex row = rows.last; row < std::min(rows.last + reach, rows.total); ++row)
    ghosts.push_back(row);
  return ghosts;
}

}  // namespace

std::unique_ptr<LeapBlocks> LeapBlocks::make(const TimeSystem& system,
                                             const StepperSettings& settings,
                                             const Factors& factors) {
  const System& matrix = *system.stiffness;
  const MPI_Comm comm = matrix.comm();
  const DeviceChoice& device = settings.device;
  if (on_any_rank(comm, device.device != &host_device() || device.request.kernel != "auto" ||
                            device.verify))
    return {};
  const std::vector<GlobalIndex> offsets = offsets_of(matrix);
  const auto reach =
      static_cast<double>(std::max({-offsets.front(), offsets.back(), GlobalIndex{1}}));
  const auto diagonals = static_cast<double>(offsets.size());
  const auto rows = static_cast<double>(matrix.rows().total);
  const auto entries = static_cast<double>(reduce(comm, MPI_SUM, matrix.view().nonzeros()));
  const double row_bytes = 8 * (2 + (factors.by_row ? 2 : 0) + (varies(matrix) ? diagonals : 0));
  const double fitting = cache_bytes / (reach * row_bytes) - 1;
  if (offsets.size() > Band::most_diagonals || entries < rows * diagonals / 2 || fitting < 2)
    return {};
  // The neighbours' rows that are stepped twice stay within about an eighth.
  const double repeating = size_of(comm) == 1 ? fitting : 1 + rows / size_of(comm) / reach / 8;
  const int depth = settings.block_steps > 0
                        ? settings.block_steps
                        : static_cast<int>(std::min({fitting, repeating, double{usual_depth}}));
  return std::make_unique<LeapBlocks>(
      system, device, std::vector<Index>(offsets.begin(), offsets.end()), depth, factors);
}

LeapBlocks::LeapBlocks(const TimeSystem& system, const DeviceChoice& device,
                       const std::vector<Index>& offsets, int depth, const Factors& factors)
    : system_(system),
      depth_(depth),
      threads_(std::max(device.request.threads, 1)),
      lag_(lag_of(offsets)),
      halo_(system.stiffness->comm(), system.stiffness->rows(),
            ghosts_within(system.stiffness->rows(), GlobalIndex{depth} * lag_)),
      band_(offsets, instruction_set_for(device.request)) {
  const Share& rows = system.stiffness->rows();
  const GlobalIndex reach = GlobalIndex{depth} * lag_;
  // Zeros lie a bandwidth beyond the rows that are held.
  origin_ = rows.first - lag_ - round_up<GlobalIndex>(std::min(reach, rows.first), slice_rows);
  own_ = {place_of(rows.first), place_of(rows.last)};
  held_ = {place_of(std::max<GlobalIndex>(rows.first - reach, 0)),
           place_of(std::min(rows.last + reach, rows.total))};
  places_ = whole_slices(held_.last) + lag_;
  // Arrays that are a whole number of pages apart would contend for the same lines of cache.
  const std::size_t apart = round_up(places_, 512) + 136;
  states_.resize(2 * apart);
  now_ = states_.data();
  before_ = now_ + apart;
  pack(offsets);
  gather_sources();
  if (!factors.by_row) {
    factors_ = {.carry = factors.carries[0], .push = factors.pushes[0]};
    return;
  }
  const bool damped =
      on_any_rank(system.stiffness->comm(),
                  std::ranges::any_of(factors.carries, [](double carry) { return carry != 1; }));
  factors_ = {.carry = 1,
              .carries = damped ? spread(factors.carries, carries_) : nullptr,
              .pushes = spread(factors.pushes, pushes_)};
}

void LeapBlocks::fetch_ghosts(double* rows) {
  const std::span<const double> ghosts = halo_.fetch({rows + own_.first, rows + own_.last});
  const auto above = ghosts.begin() + (own_.first - held_.first);
  std::copy(ghosts.begin(), above, rows + held_.first);
  std::copy(above, ghosts.end(), rows + own_.last);
}

const double* LeapBlocks::spread(const std::vector<double>& own, host::LargeVector<double>& all) {
  const std::size_t shift = &all == &pushes_ ? 272 : 408;  // for the cache's sake, as above
  all.resize(shift + places_);
  std::ranges::copy(own, all.data() + shift + own_.first);
  fetch_ghosts(all.data() + shift);
  return all.data() + shift;
}

void LeapBlocks::pack(const std::vector<Index>& offsets) {
  const RowsView& view = system_.stiffness->view();
  const auto for_each_value = [&](Index row, auto visit) {
    std::size_t diagonal = 0;
    view.for_each_in_row(row, [&](GlobalIndex column, double value) {
      const GlobalIndex offset = column - view.rows.first - row;
      while (offsets[diagonal] != offset)
        diagonal = diagonal + 1 < offsets.size() ? diagonal + 1 : 0;
      visit(diagonal, value);
    });
  };
  std::vector<std::vector<double>> of_ghosts;
  for (std::size_t wanted = 0; wanted < offsets.size(); ++wanted) {
    for (const Index row : halo_.sent_rows()) {
      double& sent = now_[own_.first + row] = 0;
      for_each_value(row, [&](std::size_t diagonal, double value) {
        if (diagonal == wanted) sent = value;
      });
    }
    const std::span<const double> ghosts = halo_.fetch(x().on_host());
    of_ghosts.emplace_back(ghosts.begin(), ghosts.end());
  }
  std::vector<double> slice(offsets.size() * slice_rows);
  for (Index place = 0; place < places_; ++place) {
    const auto put = [&](std::size_t diagonal, double value) {
      slice[diagonal * slice_rows + place % slice_rows] = value;
    };
    if (place >= own_.first && place < own_.last) {
      for_each_value(place - own_.first, put);
    } else if (place >= held_.first && place < held_.last) {
      const Index ghost = place - held_.first - (place < own_.first ? 0 : own_.size());
      for (std::size_t diagonal = 0; diagonal < offsets.size(); ++diagonal) {
        put(diagonal, of_ghosts[diagonal][ghost]);
      }
    }
    if ((place + 1) % slice_rows != 0) continue;
    band_.append(slice);
    std::ranges::fill(slice, 0);
  }
}

void LeapBlocks::gather_sources() {
  const MPI_Comm comm = system_.stiffness->comm();
  const Share& rows = system_.stiffness->rows();
  const std::vector<GlobalIndex> ends = ends_of(comm, rows);
  const GlobalIndex reach = GlobalIndex{depth_} * lag_;
  // Each of B's entries goes to every rank that holds its row, as three doubles.
  std::vector<double> sent;
  std::vector<int> counts;
  for (std::size_t rank = 0; rank < ends.size(); ++rank) {
    const GlobalIndex first = (rank == 0 ? 0 : ends[rank - 1]) - reach - rows.first;
    const std::vector<Forcing::Term>& terms = system_.forcing.terms();
    const std::size_t earlier = sent.size();
    for (auto term = std::ranges::lower_bound(terms, first, {}, &Forcing::Term::row);
         term != terms.end() && rows.first + term->row < ends[rank] + reach; ++term) {
      sent.insert(sent.end(), {static_cast<double>(rows.first + term->row),
                               static_cast<double>(term->input), term->weight});
    }
    counts.push_back(static_cast<int>(sent.size() - earlier));
  }
  const std::vector<double> mine = deal<double>(comm, sent, counts);
  for (std::size_t i = 0; i < mine.size(); i += 3) {
    sources_.push_back({place_of(static_cast<GlobalIndex>(mine[i])),
                        static_cast<Index>(mine[i + 1]), mine[i + 2]});
  }
}

struct LeapBlocks::Front {
  Band::Leap leap;
  const std::vector<double>& inputs;
  double* watched_values;
  // The next of each that it will meet.
  std::size_t run;
  std::size_t source;
  std::size_t watched;
};

void LeapBlocks::move(Front& front, RowRange rows, Watch& watch) const {
  band_.leap(rows, front.run, front.leap);
  double* const next = front.leap.previous;
  for (; front.source < sources_.size() && sources_[front.source].row < rows.last; ++front.source) {
    const auto [row, input, weight] = sources_[front.source];
    next[row] +=
        (factors_.pushes ? factors_.pushes[row] : factors_.push) * (weight * front.inputs[input]);
  }
  for (; front.watched < watch.rows.size() && own_.first + watch.rows[front.watched] < rows.last;
       ++front.watched) {
    front.watched_values[front.watched] = next[own_.first + watch.rows[front.watched]];
  }
  if (!watch.peaks) return;
  for (Index row = std::max(rows.first, own_.first); row < std::min(rows.last, own_.last); ++row) {
    double& peak = (*watch.peaks)[row - own_.first];
    peak = std::max(peak, std::abs(next[row]));
  }
}

void LeapBlocks::sweep(const std::vector<RowRange>& ranges,
                       std::span<const std::vector<double>> inputs, Watch& watch) const {
  std::vector<Front> fronts;
  std::int64_t start = places_;
  std::int64_t end = 0;
  for (std::size_t i = 0; i < ranges.size(); ++i) {
    const Index first = ranges[i].first;
    Band::Leap leap = factors_;
    leap.x = i % 2 == 0 ? now_ : before_;
    leap.previous = i % 2 == 0 ? before_ : now_;
    const auto source = std::ranges::lower_bound(sources_, first, {}, &Forcing::Term::row);
    const auto watched = std::ranges::lower_bound(watch.rows, first - own_.first);
    fronts.push_back({leap, inputs[i], watch.values.data() + i * watch.rows.size(),
                      band_.run_at(first), static_cast<std::size_t>(source - sources_.begin()),
                      static_cast<std::size_t>(watched - watch.rows.begin())});
    start = std::min(start, first + std::ssize(fronts) * lag_ - lag_);
    end = std::max(end, ranges[i].last + std::ssize(fronts) * lag_ - lag_);
  }
  for (std::int64_t lead = start; lead < end; lead += stretch_rows) {
    std::int64_t from = lead;
    for (std::size_t i = 0; i < ranges.size(); ++i, from -= lag_) {
      const std::int64_t first = std::max<std::int64_t>(from, ranges[i].first);
      const std::int64_t last = std::min<std::int64_t>(from + stretch_rows, ranges[i].last);
      if (first < last)
        move(fronts[i], {static_cast<Index>(first), static_cast<Index>(last)}, watch);
    }
  }
}

MultiplyTotals LeapBlocks::advance(std::span<const std::vector<double>> inputs, Watch& watch,
                                   Account& account) {
  const ProfiledScope scope(Phase::sweep);
  Stopwatch clock;
  const auto count = static_cast<Index>(inputs.size());
  fetch_ghosts(now_);
  if (count > 1) fetch_ghosts(before_);
  MultiplyTotals work{.multiplies = count, .halo_seconds = clock.lap()};
  watch.values.resize(inputs.size() * watch.rows.size());

  // Each step leaves out a bandwidth more at each cut between threads. The gaps are filled after.
  const int parts = std::clamp(own_.size() / (2 * count * lag_), 1, threads_);
  const auto cut = [&](int part) {
    return own_.first +
           static_cast<Index>(std::int64_t{own_.size()} * part / parts / slice_rows) * slice_rows;
  };
  const auto sweep_where = [&](auto range_of) {
    std::vector<RowRange> ranges(count);
    for (Index i = 0; i < count; ++i) ranges[i] = range_of(i * lag_, (count - 1 - i) * lag_);
    sweep(ranges, inputs, watch);
  };
  for_each_thread(parts, [&](int part) {
    sweep_where([&](Index gap, Index margin) {
      return RowRange{part > 0
                          ? cut(part) + gap
                          : std::max(own_.first - margin, held_.first / slice_rows * slice_rows),
                      part + 1 < parts ? cut(part + 1) - gap
                                       : whole_slices(std::min(own_.last + margin, held_.last))};
    });
  });
  if (parts > 1) {
    for_each_thread(parts - 1, [&](int part) {
      sweep_where([&](Index gap, Index) {
        return RowRange{cut(part + 1) - gap, cut(part + 1) + gap};
      });
    });
  }
  if (count % 2 == 1) std::swap(now_, before_);

  work.multiply_seconds = clock.lap();
  work.flops = work.device_flops =
      2.0 * count * static_cast<double>(system_.stiffness->view().nonzeros());
  work.bytes = count * (static_cast<double>(band_.bytes()) + 2.0 * sizeof(double) * own_.size());
  profiler.add_flops(work.flops + 5.0 * count * own_.size());

  // However many steps there are, the band and the two states pass through memory once.
  const Account::Scope charged(account, SolvePhase::multiply);
  for (Index fetch = 0; fetch < std::min(count, 2); ++fetch) account.exchange(halo_.delay(account));
  const double flops = work.flops + 5.0 * count * own_.size();
  const double stored = static_cast<double>(band_.bytes() + 8 * (carries_.size() + pushes_.size()));
  account.count_flops(flops);
  account.host_pass(flops, stored + 32.0 * held_.size(), stored);
  return work;
}

}  // namespace diasolve
