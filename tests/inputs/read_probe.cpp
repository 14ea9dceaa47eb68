// Runs the readers over a list of requests, so that one start of MPI serves many tests.
//
//   read_probe REQUESTS.txt    writes REQUESTS.txt.RANK, with a line of JSON for each request
//
// A request is a line "KIND LENGTH SOURCE". LENGTH is the rows that the result must have, or -1.
// KIND is vectors, table, matrix (with -symmetric false), symmetric (with -symmetric), undeclared
// (with neither), even (split evenly by rows) or alone (without its right-hand side).

#include <fmt/core.h>

#include <fstream>
#include <nlohmann/json.hpp>

#include "inputs/read.hpp"
#include "inputs/shares.hpp"
#include "support/agreement.hpp"

namespace {

using namespace diasolve;
using nlohmann::json;

Share even_share(GlobalIndex total) {
  const int rank = rank_in(MPI_COMM_WORLD);
  const int ranks = size_of(MPI_COMM_WORLD);
  return {even_start(total, rank, ranks), even_start(total, rank + 1, ranks), total};
}

json answer(const std::string& kind, GlobalIndex length, const std::string& source) {
  if (kind == "table") {
    const Table table = read_table(MPI_COMM_WORLD, source);
    return {
        {"shape", {table.rows, table.columns}}, {"table", table.values}, {"lines", table.lines}};
  }
  if (kind == "vectors") {
    return {{"vectors", read_vectors(MPI_COMM_WORLD, source, even_share(length))}};
  }
  ReadOptions options{.partition = kind == "even" ? Partition::rows : Partition::work,
                      .largest_index = INT32_MAX,
                      .needs_right_hand_sides = kind != "alone"};
  if (kind != "undeclared") options.symmetric = kind == "symmetric";
  if (length >= 0) options.rows = even_share(length);
  const MatrixInput input = read_matrix(MPI_COMM_WORLD, source, options);
  const RowBlock& block = input.matrix;
  return {{"rows", {block.rows.first, block.rows.last}},
          {"columns", block.columns},
          {"starts", block.row_starts},
          {"indices", block.column_indices},
          {"values", block.values},
          {"b", input.right_hand_sides},
          {"x0", input.guesses}};
}

void answer_all(const std::string& path) {
  std::ifstream requests(path);
  std::ofstream answers(fmt::format("{}.{}", path, rank_in(MPI_COMM_WORLD)));
  std::string kind;
  std::string source;
  for (GlobalIndex length = 0; std::getline(requests >> kind >> length >> std::ws, source);) {
    json result;
    try {
      result = answer(kind, length, source);
    } catch (const AgreedError& error) {
      result = {{"error", error.what()}};
    }
    answers << result.dump(-1, ' ', false, json::error_handler_t::replace) << '\n' << std::flush;
  }
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  try {
    answer_all(argc == 2 ? argv[1] : "");
  } catch (const std::exception& fault) {
    std::fprintf(stderr, "%s\n", fault.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
  return 0;
}
