#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "outputs/document.hpp"
#include "outputs/stored_file.hpp"

namespace diasolve {

/// Says in a result that its unknowns are the points of a box, with the first axis varying fastest.
void add_grid(Document& result, const std::array<std::int64_t, 3>& sides, double spacing);
/// Or that they belong to nodes, in equal numbers. `coordinates` has a row for each node.
void add_nodes(Document& result, std::vector<double> coordinates, std::int64_t dimensions);
/// Whether a result says either.
bool has_geometry(const StoredFile& result);

/// XDMF cannot hold a file name with `:` or `|`, and then this is the name of a link to make.
std::string name_in_xdmf(const std::string& name);

/// The XDMF that shows such a result in ParaView: each of /snapshots at its time, then /x if the
/// final time is later. A solve's load cases stand in for times. `name` is the result's, relative
/// to the XDMF file.
std::string describe_in_xdmf(const StoredFile& result, const std::string& name);

}  // namespace diasolve
