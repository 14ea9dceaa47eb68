#include "solver/cli/commands/layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <sstream>

#include "outputs/xdmf.hpp"
#include "solver/cli/commands/loading.hpp"

namespace diasolve {

const Option options::coordinates{.name = "-coordinates",
                                  .help = "of the nodes, for ParaView and a structure's modes",
                                  .placeholder = "FILE"};
const Option options::probe{.name = "-probe",
                            .help = "rows of x, from 0, to record as y; or a file of them",
                            .placeholder = "I,J-K,L-M:STEP"};
const Option options::output_matrix{
    .name = "-output_matrix", .help = "C in y = C x", .placeholder = "FILE"};

namespace {

/// The first and last row of I, I-J or I-J:STEP, and the step.
std::optional<std::array<double, 3>> range_in(const std::string& word) {
  std::istringstream text(word);
  std::array<double, 3> range{0, 0, 1};
  if (!(text >> range[0])) return {};
  range[1] = range[0];
  char mark = 0;
  if (text >> mark && (mark != '-' || !(text >> range[1]))) return {};
  if (text >> mark && (mark != ':' || !(text >> range[2]))) return {};
  if (text >> mark || range[1] < range[0] || range[2] < 1) return {};
  return range;
}

/// The rows of the identity that pick the probes, all on the first rank.
RowBlock probe_matrix(MPI_Comm comm, const std::vector<GlobalIndex>& probes, GlobalIndex unknowns) {
  const auto count = std::ssize(probes);
  if (rank_in(comm) != 0) return {.rows = {count, count, count}, .columns = unknowns};
  RowBlock matrix{.rows = {0, count, count},
                  .columns = unknowns,
                  .column_indices = probes,
                  .values = std::vector<double>(count, 1)};
  for (Index row = 1; row <= count; ++row) matrix.row_starts.push_back(row);
  return matrix;
}

}  // namespace

Table read_coordinates(const Session& session, GlobalIndex unknowns) {
  if (!session.settings.has(options::coordinates)) return {};
  Table table = read_table_for(session, options::coordinates);
  if (table.rows > 0 && table.columns >= 2 && table.columns <= 3 && unknowns % table.rows == 0)
    return table;
  throw InputError(
      fmt::format("-coordinates is {} x {}, but needs a row of 2 or 3 for each node, with the {} "
                  "unknowns shared evenly among the nodes",
                  table.rows, table.columns, unknowns));
}

void tell_of_nodes(LinearSystem& system, const Table& coordinates) {
  if (coordinates.rows == 0 || system.matrix.rows().total / coordinates.rows < coordinates.columns)
    return;
  system.coordinates = coordinates.values;
  system.dimensions = static_cast<int>(coordinates.columns);
}

void add_geometry(Document& document, const RunResult& result, Table coordinates, double spacing) {
  if (coordinates.rows > 0 && !result.grid_was_given) {
    add_nodes(document, std::move(coordinates.values), coordinates.columns);
  } else if (result.grid) {
    add_grid(document, *result.grid, spacing);
  }
}

std::vector<GlobalIndex> read_rows(const Session& session, const Option& option,
                                   const std::string& list, GlobalIndex unknowns) {
  const auto checked = [&](double row, const std::string& place) {
    if (row >= 0 && row < static_cast<double>(unknowns) && row == std::trunc(row))
      return static_cast<GlobalIndex>(row);
    throw InputError(fmt::format("{} takes whole numbers from 0 to {}, not {}{}", option.name,
                                 unknowns - 1, row, place));
  };
  std::vector<GlobalIndex> rows;
  if (list.find_first_not_of("0123456789,-: ") != std::string::npos && !range_in(list)) {
    const Table table = read_table_for(session, option, true);
    if (table.rows > 1 && table.columns > 1) {
      throw InputError(fmt::format("{}: {} is {} x {}; give one column, or one line, of rows",
                                   option.name, list, table.rows, table.columns));
    }
    for (const double row : table.values) rows.push_back(checked(row, ", in " + list));
    return rows;
  }
  std::istringstream words(list + ',');
  for (std::string word; std::getline(words, word, ',');) {
    const auto range = range_in(word);
    if (!range) {
      throw InputError(fmt::format(
          "{} takes rows such as 7, rising ranges such as 10-20 or 10-20:2, or a file; not '{}'",
          option.name, word));
    }
    const GlobalIndex last = checked((*range)[1], "");
    const auto stride =
        static_cast<GlobalIndex>(std::min((*range)[2], static_cast<double>(unknowns)));
    for (GlobalIndex row = checked((*range)[0], ""); row <= last; row += stride)
      rows.push_back(row);
  }
  return rows;
}

std::string Outputs::column_names(bool velocity, bool acceleration) const {
  std::string kinds = probes.empty() ? "y" : "x";
  if (velocity) kinds += 'v';
  if (acceleration) kinds += 'a';
  std::vector<std::string> names;
  for (const char kind : kinds) {
    for (GlobalIndex i = 0; i < matrix.rows.total; ++i) {
      names.push_back(probes.empty() ? fmt::format("{}{}", kind, i + 1)
                                     : fmt::format("{}[{}]", kind, probes[i]));
    }
  }
  return fmt::format("{}", fmt::join(names, ","));
}

std::optional<Outputs> read_outputs(const Session& session, GlobalIndex unknowns,
                                    const std::string& usual_probes) {
  const Settings& settings = session.settings;
  if (!settings.has(options::output_matrix)) {
    if (!settings.has(options::probe) && usual_probes.empty()) return {};
    std::vector<GlobalIndex> probes = read_rows(
        session, options::probe,
        settings.has(options::probe) ? settings.text(options::probe) : usual_probes, unknowns);
    return Outputs{probe_matrix(session.comm, probes, unknowns), std::move(probes)};
  }
  if (settings.has(options::probe)) throw InputError("give only one of -output_matrix and -probe");
  ReadOptions how = read_options(session);
  how.unknowns = unknowns;
  how.symmetric = false;  // it may be square by chance, and is never half of anything
  RowBlock matrix = read_matrix_for(session, options::output_matrix, how);
  if (matrix.columns == unknowns) return Outputs{std::move(matrix)};
  throw InputError(fmt::format(
      "-output_matrix: {} is {} x {}, but needs {} columns, one an unknown",
      settings.text(options::output_matrix), matrix.rows.total, matrix.columns, unknowns));
}

}  // namespace diasolve
