#include "inputs/bytes.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <limits>

#include "inputs/entries.hpp"
#include "inputs/limits.hpp"
#include "support/names.hpp"

namespace diasolve {
namespace {

constexpr std::int64_t block_bytes = 1 << 16;

[[noreturn]] void refuse_unreadable(const std::string& path) {
  const std::string reason = std::strerror(errno);
  refuse(path, "cannot be read (" + reason + "); check the path and its permissions");
}

/// A file on disk, or one in memory whose bytes `owner` keeps.
class FileStream final : public ByteStream {
 public:
  FileStream(std::string name, std::FILE* file, std::shared_ptr<void> owner = {})
      : name_(std::move(name)), owner_(std::move(owner)), file_(file, std::fclose) {
    if (!file_) refuse_unreadable(name_);
  }

  std::size_t read_some(std::span<char> buffer) override {
    const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file_.get());
    if (std::ferror(file_.get()) != 0) refuse_unreadable(name_);
    position_ += static_cast<std::int64_t>(count);
    return count;
  }

  std::int64_t skip(std::int64_t count) override {
    fseeko(file_.get(), 0, SEEK_END);
    count = std::max<std::int64_t>(0, std::min(count, ftello(file_.get()) - position_));
    position_ += count;
    if (fseeko(file_.get(), position_, SEEK_SET) != 0) refuse_unreadable(name_);
    return count;
  }

  std::int64_t file_position() const override { return position_; }

 private:
  std::string name_;
  std::shared_ptr<void> owner_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::int64_t position_ = 0;
};

}  // namespace

std::int64_t ByteStream::skip(std::int64_t count) {
  std::string scratch(std::min(count, block_bytes), '\0');
  std::int64_t left = count;
  while (left > 0) {
    const std::size_t got = read_some(std::span(scratch).first(std::min(left, block_bytes)));
    if (got == 0) break;
    left -= static_cast<std::int64_t>(got);
  }
  return count - left;
}

std::size_t ByteStream::read(std::span<char> buffer) {
  std::size_t filled = 0;
  while (filled < buffer.size()) {
    const std::size_t got = read_some(buffer.subspan(filled));
    if (got == 0) break;
    filled += got;
  }
  return filled;
}

std::int64_t ByteStream::drain() { return skip(std::numeric_limits<std::int64_t>::max()); }

std::string Blob::head(std::size_t count) const {
  std::string bytes(count, '\0');
  bytes.resize(open()->read(bytes));
  return bytes;
}

std::string Blob::whole() const {
  const auto stream = open();
  std::string bytes;
  std::string block(block_bytes, '\0');
  while (const std::size_t got = stream->read_some(block)) {
    bytes.append(block, 0, got);
    if (std::ssize(bytes) > limits::whole_bytes) {
      refuse(name, "is past the limit of " + readable_bytes(limits::whole_bytes) +
                       " on what one rank reads whole; give it as a plain, unpacked file");
    }
  }
  return bytes;
}

Blob file_blob(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) refuse_unreadable(path);
  const auto open = [path] {
    return std::make_unique<FileStream>(path, std::fopen(path.c_str(), "re"));
  };
  Blob blob{.name = path, .open = open, .path = path};
  if (S_ISFIFO(status.st_mode)) return memory_blob(path, blob.whole());
  if (S_ISDIR(status.st_mode)) refuse(path, "is a directory; name a file in it");
  if (!S_ISREG(status.st_mode)) refuse(path, "is a device or a socket; give a file or a pipe");
  return blob;
}

Blob memory_blob(const std::string& name, std::string bytes) {
  return {name, [name, held = std::make_shared<std::string>(std::move(bytes))] {
            return std::make_unique<FileStream>(name, fmemopen(held->data(), held->size(), "r"),
                                                held);
          }};
}

}  // namespace diasolve
