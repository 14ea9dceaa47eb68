#include "inputs/lines.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "inputs/entries.hpp"
#include "inputs/limits.hpp"
#include "support/names.hpp"

namespace diasolve {

LineReader::LineReader(const Blob& text, std::int64_t longest_line, std::int64_t offset,
                       std::int64_t lines_before)
    : name_(text.name),
      stream_(text.open()),
      longest_line_(longest_line),
      buffer_(1 << 16),
      buffer_offset_(stream_->skip(offset)),
      number_(lines_before) {
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (offset == 0 && std::string_view(buffer_.data(), read_more()).starts_with(byte_order_mark)) {
    start_ = byte_order_mark.size();
  }
}

std::size_t LineReader::read_more() {
  const std::size_t count = stream_->read(std::span(buffer_).subspan(end_));
  const std::string_view text(buffer_.data(), end_ + count);
  // A CR that ended the last read could not be judged then.
  for (std::size_t place = text.find('\r', std::max<std::size_t>(end_, 1) - 1);
       place != std::string_view::npos && place + 1 < text.size();
       place = text.find('\r', place + 1)) {
    if (text[place + 1] != '\n') buffer_[place] = '\n';
  }
  end_ += count;
  return count;
}

bool LineReader::refill() {
  std::memmove(buffer_.data(), buffer_.data() + start_, end_ - start_);
  buffer_offset_ += static_cast<std::int64_t>(start_);
  end_ -= start_;
  start_ = 0;
  while (true) {
    if (end_ >= longest_line_) {
      refuse(name_, number_ + 1,
             fmt::format("the line is past the limit of {}; break it up, or check the file's type",
                         readable_bytes(static_cast<std::int64_t>(longest_line_))));
    }
    if (end_ == buffer_.size()) buffer_.resize(std::min(2 * end_, longest_line_));
    if (read_more() == 0) break;
    if (std::memchr(buffer_.data(), '\n', end_) != nullptr) return true;
  }
  // DOS ends a text file with Ctrl-Z.
  if (end_ > 0 && buffer_[end_ - 1] == '\x1a') --end_;
  if (end_ == 0) return false;
  buffer_[end_++] = '\n';
  return true;
}

void LineReader::note_idle() {
  idle_run_ = last_idle_ == number_ - 1 ? idle_run_ + 1 : 1;
  last_idle_ = number_;
  if (idle_run_ > limits::idle_lines) {
    refuse_line(fmt::format("past the limit of {} lines in a row without data; remove them",
                            limits::idle_lines));
  }
}

void LineReader::refuse_line(const std::string& message) const { refuse(name_, number_, message); }

}  // namespace diasolve
