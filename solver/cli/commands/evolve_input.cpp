#include "solver/cli/commands/evolve_input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "inputs/signal.hpp"
#include "inputs/time_problems.hpp"
#include "solver/cli/commands/loading.hpp"

namespace diasolve {
namespace {

Option file_option(std::string name, std::string help) {
  return {.name = std::move(name), .help = std::move(help), .placeholder = "FILE"};
}

const Option stiffness_option =
    file_option("-stiffness", "K in M x' + K x = B u, or M x'' + D x' + K x = B u");
const Option matrix_option = file_option("-matrix", "A in M x' = A x + B u");
const Option problem_option{
    .name = "-problem", .help = "heat2d, heat3d, wave2d or wave3d", .placeholder = "NAME:N"};
const Option order_option{.name = "-order",
                          .kind = Option::Kind::choice,
                          .fallback = "1",
                          .help = "of the highest derivative",
                          .choices = {"1", "2"}};
const Option mass_option = file_option("-mass", "M [the identity]");
const Option damping_option = file_option("-damping", "D [none]");
const Option input_option = file_option("-input_matrix", "B, with a column for each input");
const Option signal_option{.name = "-signal",
                           .fallback = "step",
                           .help = "step, sine:HZ, ricker:HZ, or a file of time and inputs",
                           .placeholder = "U"};
const Option output_option = file_option("-output_matrix", "C in y = C x");
const Option probe_option{
    .name = "-probe", .help = "rows of x, from 0, to record as y", .placeholder = "I,J"};
const Option initial_option = file_option("-initial", "x at time 0 [zero]");
const Option velocity_option = file_option("-initial_velocity", "x' at time 0 [zero]");

/// What a run listens to and records, as they are typed.
struct Wiring {
  std::string signal = signal_option.fallback;
  std::string probes;
};

void check_choices(const Settings& settings) {
  if (settings.has(stiffness_option) + settings.has(matrix_option) + settings.has(problem_option) !=
      1) {
    throw InputError(
        "give one of -stiffness FILE, -matrix FILE and -problem NAME:N, such as -problem "
        "heat2d:64");
  }
  if (settings.has(matrix_option) && settings.text(order_option) == "2") {
    throw InputError("-matrix is for first-order systems; with -order 2, give -stiffness");
  }
  if (settings.has(output_option) && settings.has(probe_option)) {
    throw InputError("give only one of -output_matrix and -probe");
  }
  if (settings.has(signal_option) && !settings.has(input_option) && !settings.has(problem_option)) {
    throw InputError("-signal needs -input_matrix, which says where it acts");
  }
}

Wiring use_built_in(Session& session, EvolveInput& input) {
  const Settings& settings = session.settings;
  TimeProblem problem =
      generate_time_problem(session.comm, settings.text(problem_option), read_options(session));
  if (settings.has(order_option) && settings.text(order_option) != std::to_string(problem.order)) {
    throw InputError(fmt::format("{} is of order {}; remove -order", settings.text(problem_option),
                                 problem.order));
  }
  input.grid = {problem.grid.sides, problem.spacing};
  input.usual_run = {problem.step, problem.final_time};
  input.source = settings.text(problem_option);
  input.model.order = problem.order;
  input.model.stiffness = std::move(problem.stiffness);
  // Someone who sets the state going, and names no signal, wants to see it left alone.
  const bool released = settings.has(initial_option) || settings.has(velocity_option);
  if (settings.has(signal_option) || !released)
    input.model.input_matrix = std::move(problem.input_matrix);
  return {problem.signal, std::to_string(problem.centre)};
}

Wiring read_stiffness(Session& session, EvolveInput& input) {
  const bool negated = session.settings.has(matrix_option);
  input.source = session.settings.text(negated ? matrix_option : stiffness_option);
  input.model.order = std::stoi(session.settings.text(order_option));
  RowBlock& stiffness = input.model.stiffness =
      read_matrix(session.comm, input.source, read_options(session)).matrix;
  require_square(stiffness, input.source, "`evolve`");
  if (negated) std::ranges::transform(stiffness.values, stiffness.values.begin(), std::negate());
  return {};
}

/// Which of a matrix's sides count the unknowns, and so must match K.
enum class Sides { rows, columns, both };

/// Reads the matrix that `option` names, if it is given.
void read_companion(Session& session, const EvolveInput& input, const Option& option, Sides sides,
                    std::optional<RowBlock>& into) {
  if (!session.settings.has(option)) return;
  const GlobalIndex unknowns = input.model.stiffness.columns;
  ReadOptions how = read_options(session);
  how.unknowns = unknowns;
  // B and C may be square by chance, and are never half of anything.
  if (sides != Sides::both) how.symmetric = false;
  if (sides != Sides::columns) how.rows = input.model.stiffness.rows;
  into = read_for(session, option, [&](const std::string& source) {
    return read_matrix(session.comm, source, how).matrix;
  });
  if (sides == Sides::rows || into->columns == unknowns) return;
  throw InputError(fmt::format("{}: {} is {} x {}, but needs {} columns to match the size of {}",
                               option.name, session.settings.text(option), into->rows.total,
                               into->columns, unknowns, input.source));
}

/// The rows of the identity that pick the probes, all on the first rank.
RowBlock probe_matrix(MPI_Comm comm, const std::string& list, GlobalIndex unknowns) {
  const Option row{.name = probe_option.name,
                   .kind = Option::Kind::integer,
                   .help = probe_option.help,
                   .least = 0,
                   .most = static_cast<double>(unknowns - 1)};
  RowBlock matrix{.columns = unknowns};
  std::istringstream words(list + ',');
  for (std::string word; std::getline(words, word, ',');) {
    Settings parsed;
    parsed.set(row, word);
    matrix.column_indices.push_back(parsed.integer(row));
    matrix.values.push_back(1);
    matrix.row_starts.push_back(static_cast<Index>(matrix.values.size()));
  }
  const auto count = std::ssize(matrix.values);
  matrix.rows = {0, count, count};
  return rank_in(comm) == 0 ? matrix : RowBlock{.rows = {count, count, count}, .columns = unknowns};
}

std::vector<double> read_state(const Session& session, const Option& option, const Share& rows) {
  if (!session.settings.has(option)) return std::vector<double>(rows.size());
  VectorBlock vectors = read_vectors_for(session, option, rows);
  if (vectors.size() == 1) return std::move(vectors.front());
  throw InputError(fmt::format("{}: {} holds {} vectors; give one", option.name,
                               session.settings.text(option), vectors.size()));
}

}  // namespace

std::vector<Option> evolve_system_options() {
  return {stiffness_option, matrix_option,  problem_option, order_option,
          mass_option,      damping_option, input_option,   signal_option,
          output_option,    probe_option,   initial_option, velocity_option};
}

EvolveInput read_evolve_input(Session& session) {
  const Settings& settings = session.settings;
  check_choices(settings);
  EvolveInput input{.model = {.comm = session.comm}};
  Model& model = input.model;
  Wiring wiring =
      settings.has(problem_option) ? use_built_in(session, input) : read_stiffness(session, input);
  for (const Option& option : {damping_option, velocity_option}) {
    if (model.order == 1 && settings.has(option))
      throw InputError(option.name + " is for a system of -order 2");
  }
  read_companion(session, input, mass_option, Sides::both, model.mass);
  read_companion(session, input, damping_option, Sides::both, model.damping);
  read_companion(session, input, input_option, Sides::rows, model.input_matrix);
  read_companion(session, input, output_option, Sides::columns, model.output_matrix);
  if (settings.has(signal_option)) wiring.signal = settings.text(signal_option);
  if (settings.has(probe_option)) wiring.probes = settings.text(probe_option);
  if (!model.output_matrix && !wiring.probes.empty())
    model.output_matrix = probe_matrix(session.comm, wiring.probes, model.stiffness.columns);
  if (model.input_matrix)
    model.signal =
        std::make_shared<Signal>(session.comm, wiring.signal, model.input_matrix->columns);
  model.initial.push_back(read_state(session, initial_option, model.stiffness.rows));
  if (model.order == 2)
    model.initial.push_back(read_state(session, velocity_option, model.stiffness.rows));
  return input;
}

}  // namespace diasolve
