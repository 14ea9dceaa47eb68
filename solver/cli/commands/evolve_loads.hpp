#pragma once

#include "inputs/signal.hpp"
#include "solver/cli/command.hpp"
#include "solver/run/evolve.hpp"

// What drives a time-domain run. All collective.
namespace diasolve {

std::vector<Option> evolve_load_options();

/// Whether a signal is named.
bool names_a_signal(const Settings& settings);

/// Sets the model's B, if an option gives it, and its signal. The model has its other matrices.
/// Gives the time at which the signal's files end, if it has any.
std::optional<double> read_loads(const Session& session, Model& model, const Table& coordinates,
                                 const std::string& usual_signal);

}  // namespace diasolve
