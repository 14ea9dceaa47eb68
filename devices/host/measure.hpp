#pragma once

#include "support/options.hpp"

namespace diasolve {

/// Sets the described host's cores, cache size and bandwidths to this machine's, unless they have
/// been given. It times y += a x for a few seconds, on 512 MiB.
void measure_host(Settings& settings);

}  // namespace diasolve
