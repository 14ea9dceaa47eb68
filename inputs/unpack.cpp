#include "inputs/unpack.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>
#include <iconv.h>
#include <zlib.h>

#include <algorithm>
#include <exception>

#include "inputs/entries.hpp"
#include "inputs/limits.hpp"
#include "inputs/words.hpp"
#include "support/names.hpp"

namespace diasolve {
namespace {

using namespace std::string_view_literals;

/// A stream that unpacks another, within the limit on growth.
class Unpacker : public ByteStream {
 public:
  explicit Unpacker(const Blob& packed)
      : name_(packed.name), packed_(packed.open()), spare_growth_(packed.spare_growth) {}
  Unpacker(const Unpacker&) = delete;
  Unpacker& operator=(const Unpacker&) = delete;

  std::size_t read_some(std::span<char> buffer) final {
    const std::size_t count =
        unpack(buffer.first(std::min<std::size_t>(buffer.size(), limits::mebibyte)));
    unpacked_ += static_cast<std::int64_t>(count);
    check_growth(name_, unpacked_, file_position(), spare_growth_);
    return count;
  }

  std::int64_t file_position() const final { return packed_->file_position(); }

 protected:
  virtual std::size_t unpack(std::span<char> buffer) = 0;

  /// The next packed bytes; none at the end.
  std::span<char> next_block() { return std::span(block_).first(packed_->read_some(block_)); }

  std::string name_;
  std::unique_ptr<ByteStream> packed_;

 private:
  std::string block_ = std::string(1 << 14, '\0');
  std::int64_t spare_growth_;
  std::int64_t unpacked_ = 0;
};

/// libarchive reads gzip too, but skips its checksum, and a flipped bit would be a wrong matrix.
class GzipStream final : public Unpacker {
 public:
  explicit GzipStream(const Blob& packed) : Unpacker(packed) {
    constexpr int gzip_or_zlib = 32;
    if (inflateInit2(&state_, MAX_WBITS + gzip_or_zlib) != Z_OK) throw std::bad_alloc();
  }
  ~GzipStream() override { inflateEnd(&state_); }

 private:
  std::size_t unpack(std::span<char> buffer) override {
    state_.next_out = reinterpret_cast<Bytef*>(buffer.data());
    state_.avail_out = buffer.size();
    while (state_.avail_out == buffer.size() && has_input()) {
      // A file may be several gzip streams in a row, padded with zeros.
      if (between_streams_ && *state_.next_in == 0) {
        ++state_.next_in;
        --state_.avail_in;
        continue;
      }
      const int status = inflate(&state_, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END) {
        refuse_damaged(name_, fmt::format("decompression reports '{}'",
                                          state_.msg != nullptr ? state_.msg : zError(status)));
      }
      between_streams_ = status == Z_STREAM_END;
      if (between_streams_) inflateReset(&state_);
    }
    return buffer.size() - state_.avail_out;
  }

  bool has_input() {
    if (state_.avail_in > 0) return true;
    const std::span<char> block = next_block();
    if (block.empty() && !between_streams_) refuse_damaged(name_, "the compressed data ends early");
    state_.next_in = reinterpret_cast<Bytef*>(block.data());
    state_.avail_in = block.size();
    return !block.empty();
  }

  z_stream state_{};
  bool between_streams_ = false;
};

/// The next bytes of another stream.
class Window final : public ByteStream {
 public:
  Window(ByteStream& source, std::int64_t bytes) : source_(source), left_(bytes) {}

  std::size_t read_some(std::span<char> buffer) override {
    if (left_ == 0) return 0;
    const std::size_t count = source_.read_some(buffer.first(std::min(left_, std::ssize(buffer))));
    left_ -= static_cast<std::int64_t>(count);
    return count;
  }

  std::int64_t file_position() const override { return source_.file_position(); }

 private:
  ByteStream& source_;
  std::int64_t left_;
};

/// Turns on one of libarchive's filters.
using Filter = int (*)(archive*);

/// With a filter, the data that it decompresses. Without, an archive's members in turn.
class ArchiveStream final : public Unpacker {
 public:
  ArchiveStream(const Blob& packed, Filter filter) : Unpacker(packed) {
    if (!reader_) throw std::bad_alloc();
    if (filter == nullptr) {
      archive_read_support_format_tar(reader_.get());
      archive_read_support_format_zip_streamable(reader_.get());
    } else if (filter(reader_.get()) == ARCHIVE_OK) {
      archive_read_support_format_raw(reader_.get());
      archive_read_support_format_empty(reader_.get());
    } else {
      // libarchive would start an outside program.
      refuse(name_, "this build's libarchive lacks that compression; decompress the file first");
    }
    if (archive_read_open(reader_.get(), this, nullptr, supply, nullptr) != ARCHIVE_OK) fail();
    if (filter != nullptr) empty_ = next_member() == nullptr;
  }

  /// Null after the last.
  archive_entry* next_member() {
    archive_entry* entry = nullptr;
    const int status = archive_read_next_header(reader_.get(), &entry);
    if (status == ARCHIVE_EOF && !failure_) return nullptr;
    if (status != ARCHIVE_OK && status != ARCHIVE_WARN) fail();
    return entry;
  }

  void verify_outer_layers() { packed_->drain(); }

 private:
  std::size_t unpack(std::span<char> buffer) override {
    if (empty_) return 0;
    const la_ssize_t count = archive_read_data(reader_.get(), buffer.data(), buffer.size());
    if (count < 0 || failure_) fail();
    return count;
  }

  /// No exception may pass through libarchive, so one is kept for `fail`.
  static la_ssize_t supply(archive*, void* context, const void** data) {
    auto& self = *static_cast<ArchiveStream*>(context);
    try {
      const std::span<char> block = self.next_block();
      *data = block.data();
      return std::ssize(block);
    } catch (...) {
      self.failure_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  [[noreturn]] void fail() const {
    if (failure_) std::rethrow_exception(failure_);
    const char* reason = archive_error_string(reader_.get());
    std::string_view text = reason != nullptr ? reason : "no reason given";
    refuse_damaged(name_, fmt::format("cannot be unpacked ({})", text.substr(0, text.find('\n'))));
  }

  std::exception_ptr failure_;
  bool empty_ = false;
  std::unique_ptr<archive, int (*)(archive*)> reader_{archive_read_new(), archive_read_free};
};

Filter filter_for(std::string_view head) {
  if (head.starts_with("BZh") && head.size() >= 10 &&
      (head.substr(4, 6) == "1AY&SY" || head[4] == '\x17')) {
    return archive_read_support_filter_bzip2;
  }
  if (head.starts_with("\xfd\x37zXZ\0"sv)) return archive_read_support_filter_xz;
  if (head.starts_with("\x28\xb5\x2f\xfd")) return archive_read_support_filter_zstd;
  return nullptr;
}

std::string from_utf16(const Blob& blob) {
  std::string wide = blob.whole();
  std::string text(wide.size() / 2 * 3, '\0');
  std::array<char*, 2> next{wide.data(), text.data()};
  std::array left{wide.size(), text.size()};
  const std::unique_ptr<void, int (*)(iconv_t)> converter(iconv_open("UTF-8", "UTF-16"),
                                                          iconv_close);
  iconv(converter.get(), &next[0], &left[0], &next[1], &left[1]);
  if (left[0] != 0) refuse_damaged(blob.name, "its UTF-16 text cannot be decoded");
  return text.erase(text.size() - left[1]);
}

Blob member_blob(const Blob& archive, const std::string& path, std::int64_t place) {
  const auto open = [archive, place] {
    auto stream = std::make_unique<ArchiveStream>(archive, nullptr);
    for (std::int64_t passed = 0; passed <= place; ++passed) {
      if (stream->next_member() == nullptr) refuse_damaged(archive.name, "a member has vanished");
    }
    return stream;
  };
  return {.name = archive.name + ":" + printable(path),
          .open = open,
          .spare_growth = archive.spare_growth};
}

bool is_hidden(std::string_view path) {
  return path.starts_with("__MACOSX/") || path.substr(path.rfind('/') + 1).starts_with('.');
}

}  // namespace

void check_growth(const std::string& name, std::int64_t unpacked, std::int64_t packed,
                  std::int64_t spare_growth) {
  if (unpacked - spare_growth <= limits::free_expansion + limits::expansion_ratio * packed) return;
  refuse(name, fmt::format("unpacks past the limit of {} plus {} times its size; if it is genuine, "
                           "store it uncompressed",
                           readable_bytes(limits::free_expansion), limits::expansion_ratio));
}

std::unique_ptr<ByteStream> inflated(const Blob& blob, ByteStream& source, std::int64_t bytes) {
  const auto open = [&] { return std::make_unique<Window>(source, bytes); };
  return std::make_unique<GzipStream>(
      Blob{.name = blob.name, .open = open, .spare_growth = blob.spare_growth});
}

std::optional<Blob> decompressed(const Blob& blob, std::string_view head) {
  Blob inner{.name = blob.name, .spare_growth = blob.spare_growth};
  if (head.starts_with("\x1f\x8b")) {
    inner.open = [blob] { return std::make_unique<GzipStream>(blob); };
  } else if (const Filter filter = filter_for(head)) {
    inner.open = [blob, filter] { return std::make_unique<ArchiveStream>(blob, filter); };
  } else if (head.starts_with("\xff\xfe") || head.starts_with("\xfe\xff")) {
    return memory_blob(blob.name, from_utf16(blob));
  } else {
    return std::nullopt;
  }
  return inner;
}

bool is_archive(std::string_view head) {
  constexpr std::size_t tar_mark = 257;
  const std::string_view mark = head.substr(std::min(head.size(), tar_mark));
  return head.starts_with("PK\x03\x04") || mark.starts_with("ustar\0"sv) ||
         mark.starts_with("ustar  \0"sv);
}

std::vector<Member> members_of(const Blob& archive) {
  ArchiveStream stream(archive, nullptr);
  std::vector<Member> members;
  for (std::int64_t place = 0; archive_entry* entry = stream.next_member(); ++place) {
    if (place == limits::members) {
      refuse(archive.name, fmt::format("is past the limit of {} members; extract the one you need",
                                       limits::members));
    }
    const char* name = archive_entry_pathname(entry);
    std::string path = name != nullptr ? name : fmt::format("member{}", place);
    if (path.starts_with("./")) path.erase(0, 2);
    if (archive_entry_filetype(entry) == AE_IFREG && archive_entry_hardlink(entry) == nullptr &&
        !is_hidden(path)) {
      members.push_back({path, member_blob(archive, path, place)});
    }
  }
  stream.verify_outer_layers();
  return members;
}

}  // namespace diasolve
