#include "solver/options/options.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "support/errors.hpp"

namespace diasolve::options {

using Kind = Option::Kind;

const Option matrix{
    .name = "-matrix", .help = "a matrix file, or FILE:NAME", .placeholder = "FILE"};
const Option problem{.name = "-problem",
                     .help = "a built-in problem, such as poisson3d:64",
                     .placeholder = "NAME:N"};
const Option symmetric{
    .name = "-symmetric",
    .kind = Kind::flag,
    .help = "mirror a matrix that holds one triangle; false if it is triangular"};
const Option partition{.name = "-partition",
                       .kind = Kind::choice,
                       .fallback = "work",
                       .help = "share rows out by rows plus nonzeros, or evenly",
                       .choices = {"work", "rows"}};
const Option reorder{.name = "-reorder",
                     .kind = Kind::choice,
                     .fallback = "auto",
                     .help = "renumber the unknowns to narrow the band; results keep your order",
                     .choices = {"auto", "none", "rcm"}};
const Option reorder_limit{
    .name = "-reorder_limit",
    .kind = Kind::integer,
    .fallback = "1e8",
    .help = "the most rows plus nonzeros that one rank may gather to reorder",
    .least = 1,
    .most = 1e9};
const Option json{.name = "-json", .kind = Kind::flag, .help = "print one JSON object"};
const Option output{.name = "-output",
                    .fallback = "diasolve.h5",
                    .help = "the result, as HDF5 or as .csv, .txt, .mtx or .npy",
                    .placeholder = "RUN.h5"};
const Option io_mode{.name = "-io_mode",
                     .kind = Kind::choice,
                     .fallback = "serial",
                     .help = "write from the first rank, or from all through parallel HDF5",
                     .choices = {"serial", "collective"}};
const Option timeline{.name = "-timeline",
                      .help = "write the modelled clock and one multiply, for Perfetto",
                      .placeholder = "FILE.json"};
const Option resume{
    .name = "-resume", .kind = Kind::flag, .help = "go on from this output's checkpoint or result"};
const Option checkpoint_every{.name = "-checkpoint_every",
                              .kind = Kind::integer,
                              .help = "iterations or steps between checkpoints",
                              .least = 1};
const Option checkpoint_seconds{.name = "-checkpoint_seconds",
                                .kind = Kind::real,
                                .fallback = "300",
                                .help = "wall time between checkpoints",
                                .least = std::numeric_limits<double>::min()};

void refuse_to_replace(const Settings& settings, std::span<const Option> inputs,
                       const std::filesystem::path& result) {
  for (const Option& input : inputs) {
    const std::string source = settings.text(input);
    std::error_code missing;
    if (std::filesystem::equivalent(source, result, missing) ||
        std::filesystem::equivalent(source.substr(0, source.rfind(':')), result, missing)) {
      throw InputError(fmt::format("-output {} would replace the file given to {}; choose another",
                                   result.string(), input.name));
    }
  }
}

}  // namespace diasolve::options
