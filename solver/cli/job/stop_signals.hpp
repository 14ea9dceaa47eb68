#pragma once

namespace diasolve {

/// From now on SIGUSR1, SIGTERM and SIGINT only set a flag. A second SIGINT ends the process.
void catch_stop_signals();

/// On this rank.
bool stop_requested();

}  // namespace diasolve
