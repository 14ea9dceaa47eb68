#pragma once

namespace diasolve::multigrid {

enum class Orientation { plain, transposed };

}  // namespace diasolve::multigrid
