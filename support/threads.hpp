#pragma once

#include <functional>

#include "support/indices.hpp"

namespace diasolve {

/// Calls `work` once for each thread number, at the same time as far as OpenMP allows, and returns
/// when all have. A number goes to the same system thread every time. Rethrows what `work` throws.
void for_each_thread(int threads, const std::function<void(int)>& work);

/// The same, with an even share of so many rows for each. A share may be empty.
void for_each_share(int threads, Index rows, const std::function<void(int, RowRange)>& work);

}  // namespace diasolve
