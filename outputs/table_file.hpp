#pragma once

#include <filesystem>

#include "outputs/files.hpp"
#include "outputs/stored_file.hpp"

namespace diasolve {

/// Whether a name ends in .csv, .txt, .mtx or .npy.
bool names_a_table(const std::filesystem::path& name);

/// Writes a result's answer in the format that `name` ends in: a column for each x, for each
/// product, or for the time and each output.
void write_table(const StoredFile& result, const std::filesystem::path& name, OutputFile& file);

}  // namespace diasolve
