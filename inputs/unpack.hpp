#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "inputs/bytes.hpp"

namespace diasolve {

/// What `blob` decompresses to, if its first bytes, `head`, are those of gzip, bzip2, xz or zstd;
/// or its text as UTF-8, if they are the byte-order mark of UTF-16.
std::optional<Blob> decompressed(const Blob& blob, std::string_view head);

/// What the next `bytes` bytes of `source`, a stream of `blob`, inflate to as zlib data. `source`
/// must outlive it.
std::unique_ptr<ByteStream> inflated(const Blob& blob, ByteStream& source, std::int64_t bytes);

/// Refuses data that grows from `packed` bytes of a file to more than the limit allows.
void check_growth(const std::string& name, std::int64_t unpacked, std::int64_t packed,
                  std::int64_t spare_growth);

/// Whether these first bytes are those of a tar or zip archive.
bool is_archive(std::string_view head);

struct Member {
  std::string path;  // within the archive
  Blob blob;
};

/// An archive's regular files. Links are left out, and so is what a desktop hides in archives.
std::vector<Member> members_of(const Blob& archive);

}  // namespace diasolve
