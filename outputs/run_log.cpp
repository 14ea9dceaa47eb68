#include "outputs/run_log.hpp"

#include <algorithm>
#include <charconv>

#include "support/agreement.hpp"

namespace diasolve {
namespace {

namespace fs = std::filesystem;

fs::path earlier_path(const fs::path& path) { return path.string() + ".earlier"; }

template <class Row>
void reduce_to_first_rank(MPI_Comm comm, std::vector<Row>& rows, MPI_Op operation) {
  const auto count = static_cast<int>(rows.size() * sizeof(Row) / sizeof(double));
  MPI_Reduce(rank_in(comm) == 0 ? MPI_IN_PLACE : rows.data(), rows.data(), count, MPI_DOUBLE,
             operation, 0, comm);
}

/// Gives the first rank, for each row, the parts of the rank whose sum is largest.
void keep_slowest(MPI_Comm comm, std::vector<Tally<Component>>& rows) {
  using Row = Tally<Component>;
  const auto choose = [](void* in, void* kept, int* count, MPI_Datatype*) {
    const std::span others(static_cast<const Row*>(in), *count);
    std::ranges::transform(
        others, std::span(static_cast<Row*>(kept), *count), static_cast<Row*>(kept),
        [](const Row& a, const Row& b) { return a.total() >= b.total() ? a : b; });
  };
  MPI_Datatype row = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(sizeof(Row), MPI_BYTE, &row);
  MPI_Type_commit(&row);
  MPI_Op slowest = MPI_OP_NULL;
  MPI_Op_create(choose, 0, &slowest);
  MPI_Reduce(rank_in(comm) == 0 ? MPI_IN_PLACE : rows.data(), rows.data(),
             static_cast<int>(rows.size()), row, slowest, 0, comm);
  MPI_Op_free(&slowest);
  MPI_Type_free(&row);
}

void append_number(std::string& text, double value, bool integer) {
  std::array<char, 32> digits{};
  char* const end = digits.data() + digits.size();
  const std::to_chars_result written =
      integer ? std::to_chars(digits.data(), end, static_cast<std::int64_t>(value))
              : std::to_chars(digits.data(), end, value);
  text.append(digits.data(), written.ptr);
}

}  // namespace

RunLog::RunLog(MPI_Comm comm, Kind kind) : comm_(comm), kind_(kind) {
  // In the order of append_row.
  if (kind == Kind::steps) {
    columns_ = {{"step", true}, {"time"}, {"iterations", true}};
  } else {
    columns_ = {{"iteration", true}};
  }
  columns_.insert(columns_.end(), {{"residual"},
                                   {"seconds"},
                                   {"multiply_seconds"},
                                   {"halo_seconds"},
                                   {"multiplies", true},
                                   {"gflops"},
                                   {"gbytes_per_second"},
                                   {"imbalance"},
                                   {"simulated_seconds"},
                                   {"joules"},
                                   {"preconditioned_norm", true},
                                   {"event", true},
                                   {"link_bytes", true},
                                   {"modelled_seconds"}});
  for (const Component part : all_of_kind<Component>()) {
    columns_.push_back({"modelled_" + std::string(name_of(part)) + "_seconds"});
  }
  columns_.push_back({"modelled_joules"});
  if (kind == Kind::iterations) columns_.push_back({"right_hand_side", true});
}

RunLog::RunLog(const StoredFile& file)
    : RunLog(MPI_COMM_SELF, file.has("/time") ? Kind::steps : Kind::iterations) {
  load(file);
}

RunLog::~RunLog() {
  if (path_.empty() || committed_) return;
  std::error_code missing;
  fs::rename(earlier_path(path_), path_, missing);
  if (missing) remove_file(path_);
}

void RunLog::load(const StoredFile& file) {
  std::vector<std::string> datasets;
  datasets.reserve(columns_.size());
  for (const Column& column : columns_) datasets.push_back("/log/" + column.name);
  // Release 0.1.0 had no column after `event`.
  for (auto newer = std::ranges::find(datasets, "/log/event") + 1; newer != datasets.end();
       ++newer) {
    if (!file.has(*newer)) newer->clear();
  }
  rows_ = Spool(file, datasets);
  for (Column& column : columns_) column.sum = 0;
  rows_->read([&](std::span<const double> values) { add_up(values); });
  if (rows_->rows() > 0) file.read("/log/seconds", 0, {&first_seconds_.emplace(), 1});
}

void RunLog::add_up(std::span<const double> values) {
  for (std::size_t i = 0; i < values.size(); ++i) columns_[i % columns_.size()].sum += values[i];
}

void RunLog::open(const fs::path& path, const MultiplyTotals& totals, const Ledger& earlier) {
  agree(comm_, [&] {
    if (rank_in(comm_) != 0) return;
    remove_file(earlier_path(path));
    if (file_exists(path)) rename_file(path, earlier_path(path));
    path_ = path;
    if (!rows_) rows_.emplace(path, std::ssize(columns_));
    file_ = std::make_unique<OutputFile>(path, OutputFile::Mode::replace, path);
    write_csv(*file_);
  });
  start(totals, earlier);
}

void RunLog::start(const MultiplyTotals& totals, const Ledger& earlier) {
  if (rank_in(comm_) == 0 && !rows_) rows_.emplace(fs::path(), std::ssize(columns_));
  // The work so far belongs to no row.
  add({}, totals);
  clear_rows();
  modelled_so_far_ = earlier.seconds();
  summed_so_far_.event_joules = earlier.event_joules.total();
}

void RunLog::clear_rows() {
  entries_.clear();
  slowest_.clear();
  summed_.clear();
  modelled_.clear();
}

void RunLog::commit() {
  if (!path_.empty() && !std::exchange(committed_, true)) remove_file(earlier_path(path_));
}

void RunLog::add(const LogEntry& entry, const MultiplyTotals& totals) {
  const Slowest old = std::exchange(
      slowest_so_far_,
      {0, totals.multiply_seconds, totals.halo_seconds,
       static_cast<double>(totals.multiplies + totals.host_multiplies), totals.simulated.seconds});
  const auto link_bytes = static_cast<double>(totals.link_bytes + totals.simulated.link_bytes);
  const Summed old_sums = std::exchange(
      summed_so_far_, {totals.multiply_seconds, totals.flops, totals.bytes, totals.simulated.joules,
                       link_bytes, totals.modelled.event_joules.total()});
  const double multiply_seconds = totals.multiply_seconds - old.multiply_seconds;
  entries_.push_back(entry);
  slowest_.push_back({clock_.lap(), multiply_seconds, totals.halo_seconds - old.halo_seconds,
                      slowest_so_far_.multiplies - old.multiplies,
                      totals.simulated.seconds - old.simulated_seconds});
  summed_.push_back({multiply_seconds, totals.flops - old_sums.flops, totals.bytes - old_sums.bytes,
                     totals.simulated.joules - old_sums.joules, link_bytes - old_sums.link_bytes,
                     summed_so_far_.event_joules - old_sums.event_joules,
                     totals.modelled.machines.idle_watts.total()});
  const Tally<Component> old_modelled = std::exchange(modelled_so_far_, totals.modelled.seconds());
  modelled_.emplace_back(modelled_so_far_).add(old_modelled, -1);
}

void RunLog::append_row(const LogEntry& entry, const Slowest& slowest, const Summed& summed,
                        const Tally<Component>& modelled, std::vector<double>& values) const {
  const auto put = [&](auto value) { values.push_back(static_cast<double>(value)); };
  const bool multiplied = slowest.multiply_seconds > 0;
  put(entry.iteration.number);
  if (kind_ == Kind::steps) {
    put(entry.time);
    put(entry.step_iterations);
  }
  put(entry.iteration.residual);
  put(slowest.seconds);
  put(slowest.multiply_seconds);
  put(slowest.halo_seconds);
  put(slowest.multiplies);
  put(multiplied ? 1e-9 * summed.flops / slowest.multiply_seconds : 0);
  put(multiplied ? 1e-9 * summed.bytes / slowest.multiply_seconds : 0);
  put(multiplied ? slowest.multiply_seconds * size_of(comm_) / summed.multiply_seconds : 1);
  put(slowest.simulated_seconds);
  put(summed.joules);
  put(entry.iteration.preconditioned);
  put(static_cast<int>(entry.iteration.event));
  put(summed.link_bytes);
  put(modelled.total());
  for (const double seconds : modelled.amounts) put(seconds);
  put(summed.event_joules + summed.idle_watts * modelled.total());
  if (kind_ == Kind::iterations) put(entry.right_hand_side);
}

void RunLog::write_csv(OutputFile& file) const {
  std::string header;
  for (const Column& column : columns_) header += column.name + ',';
  header.back() = '\n';
  file.write(header);
  if (rows_) rows_->read([&](std::span<const double> values) { write_rows(file, values); });
}

void RunLog::write_rows(OutputFile& file, std::span<const double> values) const {
  std::string text;
  for (auto value = values.begin(); value != values.end();) {
    for (const Column& column : columns_) {
      append_number(text, *value++, column.integers);
      text += ',';
    }
    text.back() = '\n';
  }
  file.write(text);
}

void RunLog::flush() {
  reduce_to_first_rank(comm_, slowest_, MPI_MAX);
  reduce_to_first_rank(comm_, summed_, MPI_SUM);
  keep_slowest(comm_, modelled_);
  agree(comm_, [&] {
    if (rank_in(comm_) != 0) return;
    std::vector<double> values;
    for (std::size_t i = 0; i < entries_.size(); ++i)
      append_row(entries_[i], slowest_[i], summed_[i], modelled_[i], values);
    add_up(values);
    rows_->append(values);
    if (!file_) return;
    write_rows(*file_, values);
    rows_->spill();
  });
  clear_rows();
}

void RunLog::add_to(Document& document) const {
  for (std::int64_t i = 0; rows_ && i < std::ssize(columns_); ++i) {
    document.streamed.push_back(rows_->column("/log/" + columns_[i].name, i, columns_[i].integers));
  }
  const bool any_preconditioned = sum("preconditioned_norm") > 0;
  document.attributes.push_back(
      {"/log/residual", "norm",
       std::string(
           any_preconditioned
               ? "preconditioned, scaled to the true |b - A x| / |b| at each restart, in rows "
                 "where preconditioned_norm is 1; unpreconditioned in the others"
               : "unpreconditioned: |r| / |b|, with r from the method's recurrence")});
}

double RunLog::sum(const std::string& column) const {
  return std::ranges::find(columns_, column, &Column::name)->sum;
}

bool RunLog::continues(const RunLog& earlier) const {
  // Two runs may agree in everything else, but not in the nanoseconds that their first row took.
  return first_seconds_ && first_seconds_ == earlier.first_seconds_;
}

}  // namespace diasolve
