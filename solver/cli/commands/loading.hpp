#pragma once

#include <map>

#include "inputs/shares.hpp"
#include "solver/cli/command.hpp"
#include "support/agreement.hpp"

// From options to rows. All collective.
namespace diasolve {

/// Arrays that stand in for the files that options name, under the options' names.
struct GivenArrays {
  std::map<std::string, RowBlock> matrices;  // reading one takes it away
  std::map<std::string, Table> tables;       // of vectors, this rank's rows alone
};

/// Runs `work` on the first rank, in a session of that rank alone. All ranks share its failure.
void on_first_rank(Session& session, void (*work)(Session&));

ReadOptions read_options(const Session& session);

template <class Rows>
struct Named : Input<Rows> {
  std::string source;
};
using NamedMatrix = Named<RowBlock>;

/// What -matrix or -problem names; exactly one of them must be given.
NamedMatrix read_named_matrix(Session& session, bool needs_right_hand_sides = false);
/// The same, for `solve`.
Named<HeldRows> read_named_system(Session& session, bool needs_right_hand_sides, int threads);

inline void require_square(const RowBlock& matrix, const std::string& source,
                           const std::string& purpose) {
  require_square(matrix.rows.total, matrix.columns, source, purpose);
}

/// Null unless an array stands in for the option's file.
const Table* given_table(const Session& session, const Option& option);

// These read what `option` names, and name the option in any refusal.
RowBlock read_matrix_for(const Session& session, const Option& option, const ReadOptions& how);
Table read_table_for(const Session& session, const Option& option, bool may_be_one_column = false);
/// These rows of the vectors. "ones" needs no file.
VectorBlock read_vectors_for(const Session& session, const Option& option, const Share& rows);

}  // namespace diasolve
