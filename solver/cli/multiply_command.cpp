#include <cmath>

#include "solver/cli/assembly.hpp"
#include "solver/cli/job.hpp"
#include "solver/cli/loading.hpp"
#include "solver/cli/options.hpp"
#include "solver/petsc/shell.hpp"
#include "support/agreement.hpp"

namespace diasolve {
namespace {

const Option vector_option{.name = "-vector",
                           .fallback = "ones",
                           .help = "x, or several as columns",
                           .placeholder = "FILE|ones"};

void require_finite(Vec y) {
  agree(comm_of(y), [&] {
    for (const double value : ReadRows(y)) {
      if (!std::isfinite(value))
        throw InputError("the product overflows; scale the matrix or the vector down");
    }
  });
}

ExitCode run(Session& session) {
  Job job(session, "multiply", RunLog::Kind::iterations,
          std::array{options::matrix, vector_option});
  Summary& summary = job.summary();

  Stopwatch watch;
  NamedMatrix input = read_named_matrix(session);
  summary.matrix = std::move(input.portrait);
  const Owned<Mat> matrix = assemble(session.comm, std::move(input.matrix), false);
  const Vectors x = read_vectors_like(session, vector_option, new_input_vector(matrix));
  summary.seconds.read = watch.lap();

  const Owned<Mat> shell = create_shell(matrix, job.device({}));
  DeviceOperator& device = *operator_of(shell);
  device.set_supervised(true);
  device.plan();
  session.line.refuse_unused("`multiply`");
  job.watch({&device}, {});
  summary.seconds.plan = watch.lap();

  job.begin();
  Vectors y;
  for (const Owned<Vec>& factor : x) {
    y.push_back(new_output_vector(matrix));
    agree(session.comm, [&] { check(MatMult(shell, factor, y.back())); });
    job.record({{.number = std::ssize(y) - 1}});
    require_finite(y.back());
  }
  job.close();
  job.publish_result(
      {.shared = {as_dataset("/y", y)}}, [](StateArchive&) {}, false);
  return job.end();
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
          .run = run};
}

}  // namespace diasolve
