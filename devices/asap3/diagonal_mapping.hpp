#pragma once

#include <memory>
#include <string_view>

#include "devices/asap3/mapping.hpp"

namespace diasolve::asap3 {

inline constexpr std::string_view diagonal_kernel = "diagonal";
inline constexpr std::string_view kept_diagonal_kernel = "diagonal_kept";

/// DIA-Adaptive on the array. Each lane is two cores and takes a share of the rows: one multiplies
/// streamed diagonals by a moving window of x, and the other adds the products into a tile of y.
/// Diagonals too far apart for one window take one run for each band of offsets.
/// If it `keeps`, each lane fills a shared memory with values, and a third core reads them out.
std::unique_ptr<Mapping> map_by_diagonals(const CsrView& matrix, const Variants& variants,
                                          const Machine& machine, bool keeps);

}  // namespace diasolve::asap3
