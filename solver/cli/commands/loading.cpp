#include "solver/cli/commands/loading.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "inputs/problems.hpp"
#include "solver/options/options.hpp"
#include "solver/petsc/versions.hpp"
#include "solver/run/kept_solver.hpp"

namespace diasolve {
namespace {

/// Gives read(source) for the source that `option` names, and names the option in any refusal.
template <class Read>
auto read_for(const Session& session, const Option& option, Read read) {
  try {
    return read(session.settings.text(option));
  } catch (const AgreedError& error) {
    throw AgreedError(error.code(), option.name + ": " + error.what());
  }
}

VectorBlock columns_of(const Table& table) {
  VectorBlock columns(table.columns, std::vector<double>(table.rows));
  for (GlobalIndex row = 0; row < table.rows; ++row) {
    for (GlobalIndex i = 0; i < table.columns; ++i) columns[i][row] = table.at(row, i);
  }
  return columns;
}

/// And whether it is a file.
std::pair<std::string, bool> source_named(const Settings& settings) {
  const bool from_file = settings.has(options::matrix);
  if (from_file == settings.has(options::problem)) {
    throw InputError(
        fmt::format("give {}-matrix FILE or -problem NAME:N, such as -problem poisson3d:64",
                    from_file ? "only one of " : ""));
  }
  return {settings.text(from_file ? options::matrix : options::problem), from_file};
}

}  // namespace

void on_first_rank(Session& session, void (*work)(Session&)) {
  agree(session.comm, [&] {
    if (rank_in(session.comm) != 0) return;
    Session alone{PETSC_COMM_SELF, session.console, session.line, session.settings};
    work(alone);
  });
}

ReadOptions read_options(const Session& session) {
  const bool evenly = session.settings.text(options::partition) == "rows";
  ReadOptions how{.partition = evenly ? Partition::rows : Partition::work,
                  .largest_index = std::numeric_limits<PetscInt>::max()};
  if (session.settings.has(options::symmetric)) {
    how.symmetric = session.settings.flag(options::symmetric);
  }
  return how;
}

NamedMatrix read_named_matrix(Session& session, bool needs_right_hand_sides) {
  const auto [source, from_file] = source_named(session.settings);
  ReadOptions how = read_options(session);
  how.needs_right_hand_sides = needs_right_hand_sides;
  return {from_file ? read_matrix(session.comm, source, how)
                    : MatrixInput{generate_problem(session.comm, source, how)},
          source};
}

Named<HeldRows> read_named_system(Session& session, bool needs_right_hand_sides, int threads) {
  const auto [source, from_file] = source_named(session.settings);
  ReadOptions how = read_options(session);
  how.needs_right_hand_sides = needs_right_hand_sides;
  how.threads = threads;
  return {from_file ? read_system(session.comm, source, how)
                    : SystemInput{generate_system(session.comm, source, how)},
          source};
}

const Table* given_table(const Session& session, const Option& option) {
  if (!session.given || !session.given->tables.contains(option.name)) return nullptr;
  return &session.given->tables.at(option.name);
}

RowBlock read_matrix_for(const Session& session, const Option& option, const ReadOptions& how) {
  return read_for(session, option, [&](const std::string& source) {
    if (!session.given || !session.given->matrices.contains(option.name))
      return read_matrix(session.comm, source, how).matrix;
    RowBlock& matrix = session.given->matrices.at(option.name);
    if (how.rows) require_rows(session.comm, source, matrix.rows.size(), *how.rows);
    return std::move(matrix);
  });
}

Table read_table_for(const Session& session, const Option& option, bool may_be_one_column) {
  if (const Table* table = given_table(session, option)) return *table;
  return read_for(session, option, [&](const std::string& source) {
    return read_table(session.comm, source, may_be_one_column);
  });
}

VectorBlock read_vectors_for(const Session& session, const Option& option, const Share& rows) {
  return read_for(session, option, [&](const std::string& source) {
    if (const Table* table = given_table(session, option)) {
      require_rows(session.comm, source, table->rows, rows);
      return columns_of(*table);
    }
    if (source != "ones") return read_vectors(session.comm, source, rows);
    VectorBlock ones(1);
    reserve_large(ones.front(), rows.size());
    ones.front().assign(rows.size(), 1.0);
    return ones;
  });
}

}  // namespace diasolve
