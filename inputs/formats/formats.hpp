#pragma once

#include <optional>
#include <string_view>

#include "inputs/entries.hpp"
#include "inputs/unpack.hpp"

namespace diasolve {

// Each format's test and its reader, which recognise.cpp tries in turn. `head` is a file's start.

/// Also true of a failed attempt at a banner.
bool is_matrix_market(std::string_view head);
void read_matrix_market(const Blob& text, const Request& request, Contents& contents);

/// Harwell-Boeing or Rutherford-Boeing, with any right-hand sides and guesses.
bool is_harwell_boeing(const Blob& text);
void read_harwell_boeing(const Blob& text, const Request& request, Contents& contents);

bool is_petsc_binary(std::string_view head);
void read_petsc_binary(const Blob& blob, const Request& request, Contents& contents);

/// Plain datasets, our results, MATLAB 7.3 and Octave's -hdf5.
bool is_hdf5(std::string_view head);
void read_hdf5(const Blob& blob, const Request& request, Contents& contents);

/// MATLAB 5 to 7. matio reads it, but trusts the sizes in a file, and reads on through truncation
/// and failed checksums, so the framing is checked first.
bool is_matlab(std::string_view head);
void check_matlab_framing(const Blob& blob);
void read_matlab(const Blob& blob, const Request& request, Contents& contents);

/// matio takes a sparse matrix's entries to be sorted by column, and so misreads SciPy's files.
bool is_matlab4(std::string_view head);
void read_matlab4(const Blob& blob, const Request& request, Contents& contents);

bool is_npy(std::string_view head);
void read_npy(const Blob& blob, const Request& request, Contents& contents);

/// NumPy's archive of arrays, or SciPy's of a sparse matrix.
bool is_npz(const std::vector<Member>& members);
void read_npz(const std::string& file, const std::vector<Member>& members, const Request& request,
              Contents& contents);

/// hypre writes NAME.00000, NAME.00001 and so on. All of them, if `source` is NAME or the first.
std::optional<Blob> hypre_parts(const std::string& source);
/// hypre's IJ text has no banner, so only the whole file tells. False if it is something else.
bool read_if_hypre(const Blob& text, const Request& request, Contents& contents);

/// A ground motion from PEER's database, such as an .AT2 file, as a table of times and values.
bool is_peer_record(const Blob& text);
void read_peer_record(const Blob& text, const Request& request, Contents& contents);

/// Vectors, a signal, a dense matrix or `row column value` triplets, as text or CSV.
void read_text_table(const Blob& text, const Request& request, Contents& contents);

}  // namespace diasolve
