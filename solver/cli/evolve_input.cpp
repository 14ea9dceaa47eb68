#include "solver/cli/evolve_input.hpp"

#include <fmt/format.h>

#include <sstream>

#include "inputs/time_problems.hpp"
#include "solver/cli/assembly.hpp"
#include "solver/cli/loading.hpp"
#include "solver/cli/options.hpp"
#include "solver/cli/portrait.hpp"
#include "support/agreement.hpp"
#include "support/checksum.hpp"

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

/// The matrices as they are read, in the user's order.
struct Blocks {
  int order = 1;
  std::string source;
  RowBlock stiffness;
  std::optional<RowBlock> mass;
  std::optional<RowBlock> damping;
  std::optional<RowBlock> input;
  std::optional<RowBlock> output;
  std::string signal;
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

Blocks built_in(Session& session, EvolveInput& input) {
  const Settings& settings = session.settings;
  TimeProblem problem =
      generate_time_problem(session.comm, settings.text(problem_option), read_options(session));
  if (settings.has(order_option) && settings.text(order_option) != std::to_string(problem.order)) {
    throw InputError(fmt::format("{} is of order {}; remove -order", settings.text(problem_option),
                                 problem.order));
  }
  input.grid = {problem.grid.sides, problem.spacing};
  input.usual_step = problem.step;
  input.usual_final_time = problem.final_time;
  Blocks blocks{.order = problem.order,
                .source = settings.text(problem_option),
                .stiffness = std::move(problem.stiffness),
                .signal = problem.signal,
                .probes = std::to_string(problem.centre)};
  // Someone who sets the state going, and names no signal, wants to see it left alone.
  const bool released = settings.has(initial_option) || settings.has(velocity_option);
  if (settings.has(signal_option) || !released) blocks.input = std::move(problem.input_matrix);
  return blocks;
}

Blocks from_file(Session& session) {
  const bool negated = session.settings.has(matrix_option);
  Blocks blocks{.order = std::stoi(session.settings.text(order_option)),
                .source = session.settings.text(negated ? matrix_option : stiffness_option),
                .signal = signal_option.fallback};
  blocks.stiffness = read_matrix_file(session, blocks.source, read_options(session)).matrix;
  require_square(blocks.stiffness, blocks.source, "`evolve`");
  if (negated) {
    for (double& value : blocks.stiffness.values) value = -value;
  }
  return blocks;
}

/// Reads the matrix that `option` names, if it is given. The sides that count unknowns must match
/// K.
void read_companion(Session& session, const Blocks& blocks, const Option& option,
                    Reordering::Sides sides, std::optional<RowBlock>& into) {
  if (!session.settings.has(option)) return;
  const std::string source = session.settings.text(option);
  const GlobalIndex unknowns = blocks.stiffness.columns;
  ReadOptions how = read_options(session);
  how.unknowns = unknowns;
  // B and C may be square by chance, and are never half of anything.
  if (sides != Reordering::Sides::both) how.symmetric = false;
  if (sides != Reordering::Sides::columns) how.rows = blocks.stiffness.rows;
  try {
    into = read_matrix_file(session, source, how).matrix;
  } catch (const AgreedError& error) {
    throw AgreedError(error.code(), fmt::format("{}: {}", option.name, error.what()));
  }
  if (sides == Reordering::Sides::rows || into->columns == unknowns) return;
  throw InputError(fmt::format("{}: {} is {} x {}, but needs {} columns to match the size of {}",
                               option.name, source, into->rows.total, into->columns, unknowns,
                               blocks.source));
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

Blocks read_blocks(Session& session, EvolveInput& input) {
  using enum Reordering::Sides;
  const Settings& settings = session.settings;
  Blocks blocks = settings.has(problem_option) ? built_in(session, input) : from_file(session);
  for (const Option& option : {damping_option, velocity_option}) {
    if (blocks.order == 1 && settings.has(option))
      throw InputError(option.name + " is for a system of -order 2");
  }
  read_companion(session, blocks, mass_option, both, blocks.mass);
  read_companion(session, blocks, damping_option, both, blocks.damping);
  read_companion(session, blocks, input_option, rows, blocks.input);
  read_companion(session, blocks, output_option, columns, blocks.output);
  if (settings.has(signal_option)) blocks.signal = settings.text(signal_option);
  if (settings.has(probe_option)) blocks.probes = settings.text(probe_option);
  if (!blocks.output && !blocks.probes.empty()) {
    blocks.output = probe_matrix(session.comm, blocks.probes, blocks.stiffness.columns);
  }
  return blocks;
}

std::uint64_t fingerprint_of(const EvolveInput& input, Mat input_matrix) {
  const TimeSystem& system = input.system;
  std::uint64_t sum = system.order;
  for (Mat matrix : {system.stiffness.get(), system.mass.get(), system.damping.get(), input_matrix,
                     input.output_matrix.get()}) {
    sum = checksum_term(sum, matrix ? diasolve::fingerprint_of(matrix) : 0);
  }
  for (Vec vector : {system.initial.get(), system.initial_velocity.get()}) {
    sum = checksum_term(sum, vector ? diasolve::fingerprint_of(vector) : 0);
  }
  return sum;
}

}  // namespace

std::vector<Option> evolve_system_options() {
  return {stiffness_option, matrix_option,  problem_option, order_option,
          mass_option,      damping_option, input_option,   signal_option,
          output_option,    probe_option,   initial_option, velocity_option};
}

EvolveInput read_evolve_input(Session& session) {
  using enum Reordering::Sides;
  const MPI_Comm comm = session.comm;
  check_choices(session.settings);
  EvolveInput input;
  Blocks blocks = read_blocks(session, input);

  std::vector<const RowBlock*> square{&blocks.stiffness};
  for (const auto* block : {&blocks.mass, &blocks.damping}) {
    if (*block) square.push_back(&**block);
  }
  input.order = Reordering::asked_for(session, square);
  const Reordering& order = input.order;
  RowBlock stiffness = order.apply(std::move(blocks.stiffness));
  input.portrait = portrait_of(comm, stiffness);
  input.portrait.source = blocks.source;
  const Index own_rows = stiffness.rows.size();

  TimeSystem& system = input.system;
  system.order = blocks.order;
  system.stiffness = assemble(comm, std::move(stiffness), true);
  if (blocks.mass) system.mass = assemble(comm, order.apply(std::move(*blocks.mass)), true);
  if (blocks.damping)
    system.damping = assemble(comm, order.apply(std::move(*blocks.damping)), true);
  if (blocks.output) {
    input.output_matrix =
        assemble(comm, order.apply(std::move(*blocks.output), columns), false, own_rows);
  }
  Owned<Mat> input_matrix;
  if (blocks.input) {
    input.signal = std::make_shared<Signal>(comm, blocks.signal, blocks.input->columns);
    input_matrix = assemble(comm, order.apply(std::move(*blocks.input), rows), false);
    system.forcing =
        Forcing(input_matrix, [signal = input.signal](double time, std::span<double> inputs) {
          signal->evaluate(time, inputs);
        });
  }
  const auto vector_from = [&](const Option& option) {
    Owned<Vec> zero = new_output_vector(system.stiffness);
    return session.settings.has(option) ? read_vector_like(session, option, zero, order)
                                        : std::move(zero);
  };
  system.initial = vector_from(initial_option);
  if (system.order == 2) system.initial_velocity = vector_from(velocity_option);
  input.fingerprint = fingerprint_of(input, input_matrix);
  return input;
}

}  // namespace diasolve
