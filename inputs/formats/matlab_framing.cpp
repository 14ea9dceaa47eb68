#include <algorithm>
#include <optional>

#include "inputs/formats/arrays.hpp"
#include "inputs/formats/formats.hpp"
#include "inputs/formats/variables.hpp"
#include "inputs/limits.hpp"
#include "inputs/unpack.hpp"
#include "support/names.hpp"

namespace diasolve {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t version5_header_bytes = 128;

[[noreturn]] void refuse_framing(const Blob& blob) {
  refuse_damaged(blob.name, "a MATLAB variable does not fit the size that it states");
}

void check_whole_size(const Blob& blob, std::int64_t bytes) {
  if (bytes <= limits::whole_bytes) return;
  refuse(blob.name, "is past the limit of " + readable_bytes(limits::whole_bytes) +
                        " on what one rank reads whole; save it with -v7.3");
}

std::optional<std::endian> version5_order(std::string_view head) {
  if (head.size() < version5_header_bytes) return std::nullopt;
  const std::string_view mark = head.substr(version5_header_bytes - 4, 4);
  if (mark == "\0\1IM"sv) return std::endian::little;
  if (mark == "\1\0MI"sv) return std::endian::big;
  return std::nullopt;
}

/// Checks that the elements of version 5, which nest, lie within one another.
class ElementWalker {
 public:
  ElementWalker(const Blob& blob, std::endian order) : blob_(blob), order_(order) {}

  void walk_file() {
    const auto stream = blob_.open();
    stream->skip(version5_header_bytes);
    std::size_t seen = 0;
    while (const auto tag = read_tag(*stream)) {
      check_variable_count(blob_.name, ++seen);
      if (tag->type == compressed_type) {
        const auto inner = inflated(blob_, *stream, tag->bytes);
        const auto variable = read_tag(*inner);
        if (!variable) refuse_framing(blob_);
        walk_variable(*inner, *variable);
        inner->drain();
      } else {
        walk_variable(*stream, *tag);
      }
    }
  }

 private:
  static constexpr std::int64_t tag_bytes = 8;
  static constexpr std::uint64_t dimensions_type = 5;
  static constexpr std::uint64_t matrix_type = 14;
  static constexpr std::uint64_t compressed_type = 15;

  struct Tag {
    std::uint64_t type;
    std::int64_t bytes;        // that follow the tag
    std::int64_t inner_bytes;  // in the tag itself, where up to four fit
  };

  std::uint64_t word_at(const char* data) const { return NumberType{'u', 4, order_}.bits(data); }

  std::optional<Tag> read_tag(ByteStream& stream) const {
    std::array<char, tag_bytes> bytes{};
    const std::size_t count = stream.read(bytes);
    if (count == 0) return std::nullopt;
    if (count < bytes.size()) refuse_framing(blob_);
    const std::uint64_t type = word_at(bytes.data());
    if (type >> 16 != 0) return Tag{type & 0xffff, 0, static_cast<std::int64_t>(type >> 16)};
    return Tag{type, static_cast<std::int64_t>(word_at(&bytes[4])), 0};
  }

  void pass(ByteStream& stream, std::int64_t bytes) const {
    if (stream.skip(bytes) != bytes) refuse_framing(blob_);
  }

  void walk_variable(ByteStream& stream, const Tag& tag) {
    check_whole_size(blob_, unpacked_ += tag.bytes);
    if (tag.type != matrix_type) refuse_framing(blob_);
    walk_array(stream, tag.bytes, 0);
  }

  /// Reads an element of 32-bit words, and returns the first and the product of all.
  std::pair<std::uint64_t, GlobalIndex> read_words(ByteStream& stream, std::int64_t bytes) const {
    constexpr std::int64_t most_bytes = 1024;
    std::string words(round_up(std::min(bytes, most_bytes), tag_bytes), '\0');
    if (bytes < 4 || bytes > most_bytes || stream.read(words) != words.size())
      refuse_framing(blob_);
    GlobalIndex product = 1;
    for (std::int64_t place = 0; place + 4 <= bytes; place += 4) {
      product = saturated_product(product, static_cast<GlobalIndex>(word_at(&words[place])));
    }
    return {word_at(words.data()), product};
  }

  /// The bytes of one number of an element's type.
  static int number_bytes(std::uint64_t type) {
    constexpr std::array<int, 14> bytes{1, 1, 1, 2, 2, 4, 4, 4, 1, 8, 1, 1, 8, 8};
    return type < bytes.size() ? bytes[type] : 1;
  }

  /// An array's elements are its flags, its dimensions, its name, and then its contents.
  void walk_array(ByteStream& stream, std::int64_t left, int depth) {
    constexpr int deepest = 64;
    constexpr std::uint64_t last_container_class = 3;  // cells, structs and objects
    constexpr std::uint64_t double_class = 6;
    constexpr std::uint64_t last_numeric_class = 15;
    if (depth > deepest) refuse_framing(blob_);
    std::uint64_t array_class = 0;
    GlobalIndex size = 0;
    int place = 0;
    const auto is_numeric = [&] {
      return array_class >= double_class && array_class <= last_numeric_class;
    };
    for (; left >= tag_bytes; ++place) {
      const auto tag = read_tag(stream);
      left -= tag_bytes;
      if (!tag || tag->bytes > left) refuse_framing(blob_);
      const std::int64_t padded = std::min(round_up(tag->bytes, tag_bytes), left);
      if (place == 0) {
        array_class = read_words(stream, tag->bytes).first & 0xff;
      } else if (place == 1 && tag->type == dimensions_type && tag->bytes > 0) {
        size = read_words(stream, tag->bytes).second;
        if (array_class <= last_container_class && size > left) refuse_framing(blob_);
      } else if (tag->type == matrix_type) {
        walk_array(stream, padded, depth + 1);
      } else {
        pass(stream, padded);
      }
      const GlobalIndex numbers = (tag->bytes + tag->inner_bytes) / number_bytes(tag->type);
      if (place == 3 && is_numeric() && numbers != size) refuse_framing(blob_);
      left -= padded;
    }
    if (is_numeric() && size > 0 && place < 4) refuse_framing(blob_);
    pass(stream, left);
  }

  const Blob& blob_;
  std::endian order_;
  std::int64_t unpacked_ = 0;
};

}  // namespace

bool is_matlab(std::string_view head) { return version5_order(head).has_value(); }

void check_matlab_framing(const Blob& blob) {
  const auto order = version5_order(blob.head(version5_header_bytes));
  if (!order) refuse_framing(blob);
  ElementWalker(blob, *order).walk_file();
}

}  // namespace diasolve
