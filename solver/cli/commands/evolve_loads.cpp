#include "solver/cli/commands/evolve_loads.hpp"

#include <fmt/format.h>

#include <limits>
#include <map>
#include <sstream>

#include "solver/cli/commands/layout.hpp"
#include "solver/cli/commands/loading.hpp"

namespace diasolve {
namespace {

const Option input_option{
    .name = "-input_matrix", .help = "B, with a column for each input", .placeholder = "FILE"};
const Option source_option{.name = "-source",
                           .help = "rows that each take one input, listed as for -probe",
                           .placeholder = "ROWS"};
const Option ground_option{.name = "-ground_motion",
                           .help = "the inputs accelerate the ground in these directions",
                           .placeholder = "x,y,z|ones|FILE"};
const Option signal_option{
    .name = "-signal",
    .help = "step, sine:HZ, ricker:HZ or a file; or a list, with one for each input [step]",
    .placeholder = "U"};
const Option spacing_option{.name = "-signal_dt",
                            .kind = Option::Kind::real,
                            .help = "between the rows of a file that has no column of times",
                            .least = std::numeric_limits<double>::min()};
const Option scale_option{.name = "-signal_scale",
                          .kind = Option::Kind::real,
                          .fallback = "1",
                          .help = "multiplies the signal, such as 9.81 for a record in g"};
const Option outside_option{.name = "-signal_outside",
                            .kind = Option::Kind::choice,
                            .help = "u before a file's first row, and after its last",
                            .choices = {"zero", "hold"}};

RowBlock point_sources(const Share& rows, const std::vector<GlobalIndex>& places) {
  std::multimap<GlobalIndex, GlobalIndex> inputs;
  for (const GlobalIndex row : places) inputs.emplace(row, inputs.size());
  RowBlock matrix{.rows = rows, .columns = std::ssize(places)};
  std::vector<std::pair<GlobalIndex, double>> entries;
  for (GlobalIndex row = rows.first; row < rows.last; ++row, entries.clear()) {
    for (auto [input, end] = inputs.equal_range(row); input != end; ++input) {
      entries.emplace_back(input->second, 1);
    }
    matrix.append_row(entries);
  }
  return matrix;
}

/// How far each unknown moves when the ground moves by 1, in each direction.
VectorBlock ground_directions(const Session& session, const Share& rows, const Table& coordinates) {
  const std::string list = session.settings.text(ground_option);
  if (list.find_first_not_of("xyz,") != std::string::npos)
    return read_vectors_for(session, ground_option, rows);
  if (coordinates.rows == 0) {
    throw InputError("-ground_motion " + list +
                     " needs -coordinates, to tell the unknowns' directions; or give ones, if all "
                     "move with the ground");
  }
  const GlobalIndex per_node = rows.total / coordinates.rows;
  VectorBlock directions;
  std::istringstream axes(list + ',');
  for (std::string axis; std::getline(axes, axis, ',');) {
    if (axis.size() != 1 || axis[0] - 'x' >= std::min(per_node, coordinates.columns)) {
      throw InputError(fmt::format(
          "-ground_motion: '{}' is no direction of nodes with {} coordinates and {} unknowns", axis,
          coordinates.columns, per_node));
    }
    std::vector<double>& moved = directions.emplace_back();
    for (GlobalIndex row = rows.first; row < rows.last; ++row) {
      moved.push_back(row % per_node == axis[0] - 'x' ? 1 : 0);
    }
  }
  return directions;
}

/// B = -M R, which makes x the motion relative to the ground.
RowBlock inertial_loads(const Model& model, VectorBlock directions) {
  if (model.mass) {
    const System mass(model.comm, *model.mass);
    for (std::vector<double>& direction : directions)
      mass.multiply(std::vector(direction), direction);
  }
  RowBlock matrix{.rows = model.stiffness.rows, .columns = std::ssize(directions)};
  std::vector<std::pair<GlobalIndex, double>> entries;
  for (Index row = 0; row < matrix.rows.size(); ++row, entries.clear()) {
    for (const std::vector<double>& load : directions)
      entries.emplace_back(entries.size(), -load[row]);
    matrix.append_row(entries);
  }
  return matrix;
}

void read_input_matrix(const Session& session, Model& model, const Table& coordinates) {
  const Settings& settings = session.settings;
  const Share& rows = model.stiffness.rows;
  if (settings.has(input_option) + settings.has(source_option) + settings.has(ground_option) > 1) {
    throw InputError("give only one of -input_matrix, -source and -ground_motion");
  }
  if (settings.has(source_option)) {
    model.input_matrix = point_sources(
        rows, read_rows(session, source_option, settings.text(source_option), rows.total));
  } else if (settings.has(ground_option)) {
    if (model.order != 2) throw InputError("-ground_motion is for a system of -order 2");
    model.input_matrix = inertial_loads(model, ground_directions(session, rows, coordinates));
  } else if (settings.has(input_option)) {
    ReadOptions how = read_options(session);
    how.rows = rows;
    how.unknowns = rows.total;
    how.symmetric = false;  // it may be square by chance, and is never half of anything
    model.input_matrix = read_matrix_for(session, input_option, how);
  }
}

}  // namespace

std::vector<Option> evolve_load_options() {
  return {input_option,   source_option, ground_option, signal_option,
          spacing_option, scale_option,  outside_option};
}

bool names_a_signal(const Settings& settings) { return settings.has(signal_option); }

std::optional<double> read_loads(const Session& session, Model& model, const Table& coordinates,
                                 const std::string& usual_signal) {
  const Settings& settings = session.settings;
  read_input_matrix(session, model, coordinates);
  if (!model.input_matrix) {
    for (const Option& option : {signal_option, spacing_option, scale_option, outside_option}) {
      if (!settings.has(option)) continue;
      throw InputError(option.name +
                       " needs -input_matrix, -source or -ground_motion, to say where it acts");
    }
    return {};
  }
  SignalOptions how{.scale = settings.real(scale_option),
                    .table = given_table(session, signal_option)};
  if (settings.has(spacing_option)) how.spacing = settings.real(spacing_option);
  if (settings.has(outside_option)) {
    using enum SignalOptions::Outside;
    how.outside = settings.text(outside_option) == "zero" ? zero : hold;
  }
  const auto signal = std::make_shared<Signal>(
      session.comm, names_a_signal(settings) ? settings.text(signal_option) : usual_signal,
      model.input_matrix->columns, how);
  model.signal = signal;
  return signal->last_time();
}

}  // namespace diasolve
