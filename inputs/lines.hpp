#pragma once

#include <cstring>
#include <string_view>
#include <vector>

#include "inputs/bytes.hpp"

namespace diasolve {

/// Reads lines, without their endings (LF, CRLF or CR) or a byte-order mark.
class LineReader {
 public:
  /// Starts at byte `offset`, as if `lines_before` lines had been read.
  LineReader(const Blob& text, std::int64_t longest_line, std::int64_t offset = 0,
             std::int64_t lines_before = 0);

  /// False at the end. `line` lasts until the next call.
  bool next(std::string_view& line) {
    const char* first = buffer_.data() + start_;
    const auto* last = static_cast<const char*>(std::memchr(first, '\n', end_ - start_));
    if (last == nullptr) return refill() && next(line);
    start_ += last - first + 1;
    ++number_;
    if (last != first && last[-1] == '\r') --last;
    line = {first, last};
    return true;
  }

  /// Notes that the last line held no data, and refuses an endless run of such lines.
  void note_idle();

  /// The number of the last line read, from 1.
  std::int64_t number() const { return number_; }
  /// The byte at which the next line starts.
  std::int64_t offset() const { return buffer_offset_ + static_cast<std::int64_t>(start_); }
  const std::string& name() const { return name_; }

  /// Throws an InputError about the last line read.
  [[noreturn]] void refuse_line(const std::string& message) const;

 private:
  /// Reads on until the buffer holds a whole line. False if there is none.
  bool refill();
  /// Appends to the buffer, and turns each CR that ends a line by itself into LF.
  std::size_t read_more();

  std::string name_;
  std::unique_ptr<ByteStream> stream_;
  std::size_t longest_line_;
  std::vector<char> buffer_;
  std::size_t start_ = 0;
  std::size_t end_ = 0;
  std::int64_t buffer_offset_;
  std::int64_t number_;
  std::int64_t last_idle_ = -1;
  std::int64_t idle_run_ = 0;
};

}  // namespace diasolve
