// The libFuzzer entry points of every parser. A program named fuzz_NAME runs the parser NAME.

#include <array>
#include <cmath>
#include <cstdlib>
#include <map>

#include "inputs/formats/formats.hpp"
#include "inputs/formats/recognise.hpp"
#include "inputs/grid.hpp"
#include "support/errors.hpp"

namespace {

using namespace diasolve;
using Parser = std::function<void(const Blob&, const Request&, Contents&)>;

Parser parser_named(const std::string& name) {
  const std::map<std::string, Parser> parsers{
      {"matrix_market", read_matrix_market},
      {"harwell_boeing", read_harwell_boeing},
      {"text", read_text_table},
      {"hypre", [](const Blob& blob, const Request& request,
                   Contents& contents) { read_if_hypre(blob, request, contents); }},
      {"petsc", read_petsc_binary},
      {"npy", read_npy},
      {"matlab4", read_matlab4},
      {"matlab5", [](const Blob& blob, const Request&, Contents&) { check_matlab_framing(blob); }},
      {"packed", read_any},
      {"problem",
       [](const Blob& blob, const Request&, Contents&) {
         const std::array<std::string, 2> names{"a2d", "a3d"};
         if (parse_problem(blob.whole(), names).grid.size() < 1) std::abort();
       }},
  };
  return parsers.at(name);
}

Parser& chosen_parser() {
  static Parser parser;
  return parser;
}

/// What the ranks rely on: entries are finite, and lie inside their shape.
void check_entries(const Chunk& entries, const Shape& shape) {
  for (const Entry& entry : entries) {
    if (entry.row >= shape.rows || entry.column >= shape.columns || !std::isfinite(entry.value)) {
      std::abort();
    }
  }
}

}  // namespace

extern "C" int LLVMFuzzerInitialize(int*, char*** arguments) {
  const std::string program = (*arguments)[0];
  constexpr std::string_view prefix = "fuzz_";
  chosen_parser() = parser_named(program.substr(program.rfind(prefix) + prefix.size()));
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  // The length picks the request, so that any file can serve as a seed.
  const auto wanted = static_cast<Wanted>(size % 3);
  const Request request{.wanted = wanted,
                        .variable = size % 7 == 0 ? "b" : "",
                        .known_rows = wanted == Wanted::vectors ? 3 : -1};
  std::array<Chunk, part_count> entries;
  Contents contents(request, [&](Part part, const Chunk& chunk) {
    entries[part].insert(entries[part].end(), chunk.begin(), chunk.end());
  });
  try {
    chosen_parser()(memory_blob("input", {data, data + size}), request, contents);
  } catch (const InputError& error) {
    if (std::string_view(error.what()).find('\n') != std::string_view::npos &&
        !std::string_view(error.what()).starts_with("-problem")) {
      std::abort();
    }
    return 0;
  }
  contents.flush();
  for (const Part part : {main_part, right_hand_side_part, guess_part}) {
    check_entries(entries[part], contents[part].shape());
  }
  return 0;
}
