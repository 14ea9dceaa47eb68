#pragma once

#include "inputs/read.hpp"
#include "solver/cli/command.hpp"
#include "support/agreement.hpp"

// From options to rows. All collective.
namespace diasolve {

/// Runs `work` on the first rank, in a session of that rank alone. All ranks share its failure.
void on_first_rank(Session& session, void (*work)(Session&));

ReadOptions read_options(const Session& session);

struct NamedMatrix : MatrixInput {
  std::string source;
};

/// What -matrix or -problem names; exactly one of them must be given.
NamedMatrix read_named_matrix(Session& session, bool needs_right_hand_sides = false);

/// Throws an AgreedError for a matrix that is not square, or has no rows.
void require_square(const RowBlock& matrix, const std::string& source, const std::string& purpose);

/// Gives read(source) for the source that `option` names, and names the option in any refusal.
template <class Read>
auto read_for(const Session& session, const Option& option, Read read) {
  try {
    return read(session.settings.text(option));
  } catch (const AgreedError& error) {
    throw AgreedError(error.code(), option.name + ": " + error.what());
  }
}

/// These rows of the vectors in the file that `option` names. "ones" needs no file.
VectorBlock read_vectors_for(const Session& session, const Option& option, const Share& rows);

}  // namespace diasolve
