#pragma once

#include <optional>
#include <string>

#include "spmv/csr.hpp"

namespace diasolve {

/// The pattern of one of the papers' matrices, rebuilt from how it was made, or none for another
/// name. Costs depend on the pattern alone, so the values are small whole numbers of our own.
std::optional<Csr> rebuilt_matrix(const std::string& name);

}  // namespace diasolve
