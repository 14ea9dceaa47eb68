#pragma once

#include "inputs/read.hpp"
#include "outputs/document.hpp"
#include "solver/cli/command.hpp"
#include "solver/run/solve.hpp"

// Where a system's unknowns lie, and which of them are watched. All collective.
namespace diasolve {

namespace options {
extern const Option coordinates;
extern const Option probe;
extern const Option output_matrix;
}  // namespace options

/// What -coordinates names: a row of 2 or 3 for each node. Empty if it is not given.
Table read_coordinates(const Session& session, GlobalIndex unknowns);

/// Gives the system its nodes, if it is a structure: only one with an unknown for each direction
/// has rigid-body modes.
void tell_of_nodes(LinearSystem& system, const Table& coordinates);

/// Adds the result's grid or the nodes, for ParaView. The nodes come before a grid that was only
/// found.
void add_geometry(Document& document, const RunResult& result, Table coordinates,
                  double spacing = 1);

/// Rows that are listed as I, I-J or I-J:STEP with commas between, or in a file.
std::vector<GlobalIndex> read_rows(const Session& session, const Option& option,
                                   const std::string& list, GlobalIndex unknowns);

/// C in y = C x.
struct Outputs {
  RowBlock matrix;
  std::vector<GlobalIndex> probes;  // if it only picks these rows of x

  /// Such as x[12], or y1 for a matrix's first row. Rates are marked v, and theirs a.
  std::string column_names(bool velocity = false, bool acceleration = false) const;
};

/// From -probe or -output_matrix, or else `usual_probes` unless that is empty.
std::optional<Outputs> read_outputs(const Session& session, GlobalIndex unknowns,
                                    const std::string& usual_probes = {});

}  // namespace diasolve
