#include "solver/cli/commands/loading.hpp"
#include "solver/cli/job/job.hpp"
#include "solver/options/options.hpp"
#include "solver/run/solve.hpp"

namespace diasolve {
namespace {

const Option vector_option{.name = "-vector",
                           .fallback = "ones",
                           .help = "x, or several as columns",
                           .placeholder = "FILE|ones"};

ExitCode run_multiply(Session& session) {
  Job job(session, "multiply", RunLog::Kind::iterations,
          std::array{options::matrix, vector_option});
  NamedMatrix input = read_named_matrix(session);
  const RowBlock& matrix = input.matrix;
  const Share columns =
      matrix.columns == matrix.rows.total ? matrix.rows : even_share(session.comm, matrix.columns);
  const VectorBlock x = read_vectors_for(session, vector_option, columns);
  job.has_read(input.source);
  const RunResult result = multiply(session.comm, std::move(input.matrix), columns, x,
                                    choose_device(rank_in(session.comm), session.settings), job);
  return job.end(result, {.shared = {as_dataset("/y", result)}});
}

}  // namespace

Command multiply_command() {
  return {.name = "multiply",
          .usage = "-matrix FILE | -problem NAME:N [OPTIONS]",
          .summary = "compute y = A x, for a matrix of any shape",
          .options = {options::matrix, options::problem, options::symmetric, vector_option,
                      options::output, options::json, options::io_mode, options::partition,
                      options::timeline},
          .takes_device = true,
          .run = run_multiply};
}

}  // namespace diasolve
