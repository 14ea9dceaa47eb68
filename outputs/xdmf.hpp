#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "outputs/stored_file.hpp"

namespace diasolve {

/// Points in a box, with the first axis varying fastest. A plane has one point on the third.
struct GridShape {
  std::array<std::int64_t, 3> sides{};
  double spacing = 0;
};

/// XDMF cannot hold a file name with `:` or `|`, and then this is the name of a link to make.
std::string name_in_xdmf(const std::string& name);

/// The XDMF that shows a result with a /grid in ParaView: each of /snapshots at its time, then /x
/// if the final time is later. `name` is the result's, relative to the XDMF file.
std::string describe_in_xdmf(const StoredFile& result, const std::string& name);

}  // namespace diasolve
