#pragma once

#include "outputs/document.hpp"
#include "support/hdf5.hpp"

namespace diasolve {

/// Creates the file with everything in `document` but the values of the shared datasets, whose
/// space is allocated and whose checksums are given. Throws hdf5::Failure.
hdf5::Id lay_out_file(const std::filesystem::path& path, const Document& document,
                      std::span<const std::uint64_t> shared_checksums);

std::uint64_t text_checksum(const std::string& text);

}  // namespace diasolve
