#pragma once

#include <filesystem>
#include <span>
#include <vector>

#include "support/options.hpp"

// The options that several commands share.
namespace diasolve::options {

extern const Option matrix;
extern const Option problem;
extern const Option symmetric;
extern const Option partition;
extern const Option reorder;
extern const Option reorder_limit;
extern const Option json;
extern const Option output;
extern const Option io_mode;
extern const Option timeline;
extern const Option resume;
extern const Option checkpoint_every;
extern const Option checkpoint_seconds;

/// Throws an InputError if `result` is the file that one of `inputs` names.
void refuse_to_replace(const Settings& settings, std::span<const Option> inputs,
                       const std::filesystem::path& result);

}  // namespace diasolve::options
