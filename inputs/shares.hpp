#pragma once

#include <algorithm>
#include <string>

#include "inputs/read.hpp"

namespace diasolve {

/// Where part `part` starts when `total` things are split evenly, the first parts being the longer.
inline GlobalIndex even_start(GlobalIndex total, int part, int parts) {
  return total / parts * part + std::min<GlobalIndex>(part, total % parts);
}

/// The rows of a whole matrix that one rank of another job would get from reading it.
RowBlock rows_for(const RowBlock& whole, Partition partition, int rank, int ranks);

/// Refuses a matrix that the caller cannot index, or whose rows are not those that it must have.
void check_dimensions(const std::string& name, GlobalIndex rows, GlobalIndex columns,
                      const ReadOptions& options);

/// Throws an AgreedError for a matrix that is not square, or has no rows.
void require_square(GlobalIndex rows, GlobalIndex columns, const std::string& source,
                    const std::string& purpose);

/// Refuses a share that is too large for one rank's indices.
void check_share(const std::string& name, const Share& rows, GlobalIndex entries,
                 const ReadOptions& options);

}  // namespace diasolve
