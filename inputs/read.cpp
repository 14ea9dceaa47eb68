#include "inputs/read.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "inputs/assemble.hpp"
#include "inputs/distribute.hpp"
#include "inputs/formats/recognise.hpp"
#include "inputs/limits.hpp"
#include "inputs/shares.hpp"
#include "support/agreement.hpp"

namespace diasolve {
namespace {

void check_not_empty(const std::string& name, const Shape& shape) {
  if (shape.rows > 0 && shape.columns > 0) return;
  refuse(name,
         fmt::format("the array is empty ({} x {}); give one with at least one row and column",
                     shape.rows, shape.columns));
}

/// Collective. Gives assemble(the entries of these rows).
template <class Assemble>
auto with_own_entries(MPI_Comm comm, const std::string& name, const Share& rows, Pile pile,
                      const ReadOptions& options, Assemble assemble) {
  send_to_owners(comm, rows, pile);
  decltype(assemble(Pile())) assembled;
  agree(comm, [&] {
    check_share(name, rows, pile.entries(), options);
    assembled = assemble(std::move(pile));
  });
  return assembled;
}

VectorBlock dense_columns(const std::string& name, const Share& rows, Pile pile) {
  VectorBlock vectors(pile.shape.columns);
  for (auto& vector : vectors) vector = large_zeros<double>(rows.size());
  assemble_in_pieces(name, rows, std::move(pile), [&](const RowBlock& piece) {
    piece.for_each_entry([&](GlobalIndex row, GlobalIndex column, double value) {
      vectors[column][row - rows.first] = value;
    });
  });
  return vectors;
}

void transpose(Pile& pile) {
  std::swap(pile.shape.rows, pile.shape.columns);
  for (StoredChunk& stored : pile.chunks) {
    Chunk chunk = stored.take();
    for (Entry& entry : chunk) std::swap(entry.row, entry.column);
    stored = StoredChunk(std::move(chunk));
  }
}

[[noreturn]] void refuse_length(const std::string& name, const Shape& shape, GlobalIndex length) {
  const GlobalIndex found = std::max(shape.rows, shape.columns);
  const std::string size = shape.rows == 1 || shape.columns == 1
                               ? std::to_string(found)
                               : fmt::format("{} x {}", shape.rows, shape.columns);
  const char* hint = found == length + 1 ? " (is the first a count, or a column's name?)"
                     : found == length - 1
                         ? " (is a value missing, or the first mistyped and so taken for a header?)"
                         : "";
  refuse(name, fmt::format("holds {} numbers, but the matrix needs a vector of length {}; give the "
                           "vector that belongs to this matrix{}",
                           size, length, hint));
}

/// Makes each column a vector of `length` entries.
void orient_vectors(const std::string& name, GlobalIndex length, Pile& pile) {
  const Shape& shape = pile.shape;
  check_not_empty(name, shape);
  if (shape.columns == length && (shape.rows != length || shape.vector_per_row)) transpose(pile);
  if (shape.rows != length) refuse_length(name, shape, length);
  const GlobalIndex unbacked = shape.rows * std::min(shape.columns - 1, limits::vectors);
  if (shape.columns > limits::vectors || unbacked - shape.stored > limits::unbacked_vector_values) {
    refuse(name,
           fmt::format("{} vectors of length {} are past the limit of {} vectors and {} "
                       "unstored zeros; is this a matrix? Otherwise split the file",
                       shape.columns, length, limits::vectors, limits::unbacked_vector_values));
  }
}

VectorBlock own_vectors(MPI_Comm comm, const std::string& name, const Share& rows, Pile pile) {
  agree(comm, [&] { orient_vectors(name, rows.total, pile); });
  return with_own_entries(comm, name, rows, std::move(pile), {},
                          [&](Pile own) { return dense_columns(name, rows, std::move(own)); });
}

/// Mirrors or refuses a square matrix that has nonzeros on just one side of its diagonal.
void settle_one_triangle(MPI_Comm comm, const std::string& source, std::optional<bool> symmetric,
                         Pile& pile) {
  if (pile.shape.rows != pile.shape.columns || symmetric == false) return;
  constexpr int lower = 1;
  constexpr int upper = 2;
  int sides = 0;
  for (const StoredChunk& chunk : pile.chunks) {
    if (sides == (lower | upper)) break;
    chunk.for_each([&](const Entry& entry) {
      if (entry.row != entry.column && entry.value != 0)
        sides |= entry.row > entry.column ? lower : upper;
    });
  }
  MPI_Allreduce(MPI_IN_PLACE, &sides, 1, MPI_INT, MPI_BOR, comm);
  if (sides != lower && sides != upper) return;
  agree(comm, [&] {
    if (!symmetric) {
      refuse(source, fmt::format("holds only its {} triangle; give -symmetric if it is half of a "
                                 "symmetric matrix, or -symmetric false if it is triangular",
                                 sides == lower ? "lower" : "upper"));
    }
    for (std::size_t chunk = pile.chunks.size(); chunk-- > 0;) {
      Chunk mirrored;
      pile.chunks[chunk].for_each([&](const Entry& entry) {
        if (entry.row != entry.column) mirrored.push_back({entry.column, entry.row, entry.value});
      });
      pile.add(std::move(mirrored));
    }
  });
}

Table read_whole_table(const std::string& source, bool may_be_one_column) {
  Request request{.wanted = Wanted::table, .may_be_one_column = may_be_one_column};
  const Blob blob = open_source(source, request);
  Pile pile;
  Contents contents(request, [&](Part, Chunk chunk) { pile.add(std::move(chunk)); });
  read_any(blob, request, contents);
  contents.flush();
  const Shape shape = pile.shape = contents[main_part].shape();
  check_not_empty(source, shape);
  Table table{.rows = shape.rows,
              .columns = shape.columns,
              .values = std::vector<double>(shape.rows * shape.columns),
              .lines = std::move(contents.lines)};
  const RowBlock block = assemble_rows(source, {0, shape.rows, shape.rows}, std::move(pile));
  for (Index row = 0; row < shape.rows; ++row) {
    for (Index entry = block.row_starts[row]; entry < block.row_starts[row + 1]; ++entry) {
      table.values[row * shape.columns + block.column_indices[entry]] = block.values[entry];
    }
  }
  return table;
}

template <class Rows>
Input<Rows> read_with(MPI_Comm comm, const std::string& source, const ReadOptions& options,
                      const std::function<Rows(const Share&, Pile)>& assemble) {
  Loaded loaded = load(comm, source,
                       {.known_rows = options.rows ? options.rows->total : options.unknowns,
                        .largest_index = options.largest_index,
                        .right_hand_sides = options.needs_right_hand_sides});
  Pile& pile = loaded[main_part];
  agree(comm, [&] {
    check_not_empty(source, pile.shape);
    check_dimensions(source, pile.shape.rows, pile.shape.columns, options);
  });
  if (std::is_same_v<Rows, HeldRows>)
    require_square(pile.shape.rows, pile.shape.columns, source, "`solve`");
  settle_one_triangle(comm, source, options.symmetric, pile);
  const Share rows = options.rows ? *options.rows : share_rows(comm, pile, options.partition);
  Input<Rows> input{with_own_entries(comm, source, rows, std::move(pile), options,
                                     [&](Pile own) { return assemble(rows, std::move(own)); })};
  Pile& loads = loaded[right_hand_side_part];
  if (options.needs_right_hand_sides && loads.shape.rows > 0 && loads.shape.columns > 0) {
    input.right_hand_sides =
        own_vectors(comm, source + ": the stored right-hand side, which -rhs would replace", rows,
                    std::move(loads));
  }
  // A guess cannot change the answer, so one that does not fit is left out.
  Pile& guesses = loaded[guess_part];
  if (guesses.shape.rows == rows.total || guesses.shape.columns == rows.total) {
    input.guesses = own_vectors(comm, source + ": the stored guess", rows, std::move(guesses));
  }
  return input;
}

}  // namespace

MatrixInput read_matrix(MPI_Comm comm, const std::string& source, const ReadOptions& options) {
  return read_with<RowBlock>(comm, source, options, [&](const Share& rows, Pile pile) {
    return assemble_rows(source, rows, std::move(pile));
  });
}

SystemInput read_system(MPI_Comm comm, const std::string& source, const ReadOptions& options) {
  return read_with<HeldRows>(comm, source, options, [&](const Share& rows, Pile pile) {
    RowGatherer gatherer(rows, rows, pile.entries(), options.threads);
    assemble_in_pieces(source, rows, std::move(pile),
                       [&](const RowBlock& piece) { gatherer.add(piece); });
    return gatherer.finish();
  });
}

VectorBlock read_vectors(MPI_Comm comm, const std::string& source, const Share& rows) {
  Loaded loaded = load(comm, source, {.wanted = Wanted::vectors, .known_rows = rows.total});
  return own_vectors(comm, source, rows, std::move(loaded[main_part]));
}

Table read_table(MPI_Comm comm, const std::string& source, bool may_be_one_column) {
  Table table;
  agree(comm, [&] {
    if (rank_in(comm) == 0) table = read_whole_table(source, may_be_one_column);
  });
  std::array<GlobalIndex, 3> sizes{table.rows, table.columns, std::ssize(table.lines)};
  MPI_Bcast(sizes.data(), sizes.size(), MPI_INT64_T, 0, comm);
  table.rows = sizes[0];
  table.columns = sizes[1];
  agree(comm, [&] {
    table.values.resize(table.rows * table.columns);
    table.lines.resize(sizes[2]);
  });
  MPI_Bcast(table.values.data(), static_cast<int>(table.values.size()), MPI_DOUBLE, 0, comm);
  MPI_Bcast(table.lines.data(), static_cast<int>(table.lines.size()), MPI_INT64_T, 0, comm);
  return table;
}

}  // namespace diasolve
