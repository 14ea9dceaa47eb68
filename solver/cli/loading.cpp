#include "solver/cli/loading.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "inputs/problems.hpp"
#include "solver/cli/options.hpp"
#include "solver/cli/portrait.hpp"
#include "support/agreement.hpp"

namespace diasolve {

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

MatrixInput read_matrix_file(Session& session, const std::string& source, const ReadOptions& how) {
  return read_matrix(session.comm, source, how);
}

NamedMatrix read_named_matrix(Session& session, bool needs_right_hand_sides) {
  const bool from_file = session.settings.has(options::matrix);
  if (from_file == session.settings.has(options::problem)) {
    throw InputError(
        fmt::format("give {}-matrix FILE or -problem NAME:N, such as -problem poisson3d:64",
                    from_file ? "only one of " : ""));
  }
  const std::string source = session.settings.text(from_file ? options::matrix : options::problem);
  ReadOptions how = read_options(session);
  how.needs_right_hand_sides = needs_right_hand_sides;
  NamedMatrix named{from_file ? read_matrix_file(session, source, how)
                              : MatrixInput{generate_problem(session.comm, source, how)}};
  named.portrait = portrait_of(session.comm, named.matrix);
  named.portrait.source = source;
  return named;
}

void reorder(MPI_Comm comm, const Reordering& order, NamedMatrix& input) {
  if (!order.active()) return;
  input.right_hand_sides = order.apply(std::move(input.right_hand_sides), input.matrix.rows);
  input.guesses = order.apply(std::move(input.guesses), input.matrix.rows);
  input.matrix = order.apply(std::move(input.matrix));
  std::string source = std::move(input.portrait.source);
  input.portrait = portrait_of(comm, input.matrix);
  input.portrait.source = std::move(source);
}

void require_square(const RowBlock& matrix, const std::string& source, const std::string& purpose) {
  if (matrix.rows.total == matrix.columns && matrix.columns > 0) return;
  throw AgreedError(
      ExitCode::bad_input,
      fmt::format("{} is {} x {}, but {} needs a square matrix with at least one row; "
                  "`multiply` and `inspect` take any shape",
                  source, matrix.rows.total, matrix.columns, purpose));
}

Vectors as_vectors(const VectorBlock& block, Vec model) {
  Vectors vectors;
  for (const std::vector<double>& rows : block) {
    std::ranges::copy(rows, WriteRows(vectors.emplace_back(new_vector_like(model))).begin());
  }
  return vectors;
}

Vectors read_vectors_like(Session& session, const Option& option, Vec model,
                          const Reordering& order) {
  const std::string source = session.settings.text(option);
  if (source == "ones") {
    Vectors ones;
    check(VecSet(ones.emplace_back(new_vector_like(model)), 1));
    return ones;
  }
  VectorBlock block;
  try {
    block = read_vectors(session.comm, source, share_of(model));
  } catch (const AgreedError& error) {
    throw AgreedError(error.code(), fmt::format("{}: {}", option.name, error.what()));
  }
  return as_vectors(order.apply(std::move(block), share_of(model)), model);
}

Owned<Vec> read_vector_like(Session& session, const Option& option, Vec model,
                            const Reordering& order) {
  Vectors vectors = read_vectors_like(session, option, model, order);
  if (vectors.size() == 1) return std::move(vectors.front());
  throw AgreedError(ExitCode::bad_input,
                    fmt::format("{}: {} holds {} vectors; give one", option.name,
                                session.settings.text(option), vectors.size()));
}

Document::Shared as_dataset(const std::string& path, const Vectors& vectors) {
  Document::Shared dataset{
      .path = path, .share = share_of(vectors.front()), .stacked = vectors.size() > 1};
  for (const Owned<Vec>& vector : vectors) dataset.vectors.emplace_back(ReadRows(vector));
  return dataset;
}

}  // namespace diasolve
