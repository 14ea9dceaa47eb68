#pragma once

#include <functional>

#include "inputs/load.hpp"
#include "support/row_block.hpp"

// From entries in any order, all within `rows`, to rows. Duplicates are added in the order of their
// values, so a sum does not depend on the way by which they came.
namespace diasolve {

RowBlock assemble_rows(const std::string& name, const Share& rows, Pile pile);

/// Hands the rows over in order, in pieces that are as short as the entries' order allows. The pile
/// shrinks as they go.
void assemble_in_pieces(const std::string& name, const Share& rows, Pile pile,
                        const std::function<void(const RowBlock&)>& take);

}  // namespace diasolve
