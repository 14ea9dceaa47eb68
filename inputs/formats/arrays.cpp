#include "inputs/formats/arrays.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace diasolve {
namespace {

template <class Word>
std::uint64_t load_word(const char* data) {
  Word word = 0;
  std::memcpy(&word, data, sizeof word);
  return word;
}

double half_precision(std::uint64_t bits) {
  const int exponent = static_cast<int>(bits >> 10 & 31);
  const auto fraction = static_cast<double>(bits & 1023);
  double size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? HUGE_VAL : std::nan("");
  return (bits >> 15) != 0 ? -size : size;
}

[[gnu::flatten]] void decode_all(const NumberType& type, const char* data,
                                 std::span<double> values) {
  const auto decode_as = [&](const NumberType known) {
    for (std::size_t place = 0; place < values.size(); ++place) {
      values[place] = known.decode(data + place * known.bytes);
    }
  };
  // The usual types get loops with no branches in them.
  if (type.kind == 'f' && type.bytes == 8) return decode_as({'f', 8, type.order});
  if (type.kind == 'i' && type.bytes == 4) return decode_as({'i', 4, type.order});
  decode_as(type);
}

}  // namespace

void Numbers::refill() {
  taken_ = 0;
  filled_ = supply_(buffer_);
  if (filled_ == 0) refuse_damaged(name_, "an array is shorter than the matrix needs");
}

GlobalIndex Numbers::next_index() {
  const double value = next();
  if (!(std::abs(value) < 0x1p53) ||
      value != static_cast<double>(static_cast<GlobalIndex>(value))) {
    refuse_damaged(name_, fmt::format("{} is no possible index or size", value));
  }
  return static_cast<GlobalIndex>(value);
}

void Numbers::finish() {
  while (supply_(buffer_) != 0) {
  }
}

bool NumberType::is_supported() const {
  const bool sized = bytes == 2 || bytes == 4 || bytes == 8;
  return kind == 'f' ? sized : (kind == 'i' || kind == 'u') && (sized || bytes == 1);
}

std::uint64_t NumberType::bits(const char* data) const {
  const std::uint64_t word = bytes == 8   ? load_word<std::uint64_t>(data)
                             : bytes == 4 ? load_word<std::uint32_t>(data)
                             : bytes == 2 ? load_word<std::uint16_t>(data)
                                          : load_word<std::uint8_t>(data);
  return order == std::endian::native ? word : __builtin_bswap64(word) >> (64 - 8 * bytes);
}

double NumberType::decode(const char* data) const {
  const std::uint64_t word = bits(data);
  if (kind == 'u') return static_cast<double>(word);
  if (kind == 'i') {
    const int spare = 64 - 8 * bytes;
    return static_cast<double>(static_cast<std::int64_t>(word << spare) >> spare);
  }
  if (bytes == 8) return std::bit_cast<double>(word);
  return bytes == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(word)) : half_precision(word);
}

Numbers binary_numbers(const Blob& blob, std::int64_t offset, GlobalIndex count,
                       const NumberType& type, Rest rest) {
  const std::shared_ptr<ByteStream> stream = blob.open();
  stream->skip(offset);
  const auto supply = [=, name = blob.name, left = count,
                       bytes = std::string()](std::span<double> values) mutable {
    values = values.first(std::min(left, std::ssize(values)));
    bytes.resize(values.size() * type.bytes);
    if (stream->read(bytes) != bytes.size()) {
      refuse_damaged(name, fmt::format("the data ends inside an array of {} numbers", count));
    }
    decode_all(type, bytes.data(), values);
    left -= std::ssize(values);
    if (values.empty() && rest == Rest::verify) stream->drain();
    return values.size();
  };
  return {blob.name, static_cast<std::size_t>(std::clamp<GlobalIndex>(count, 1, 8192)), supply};
}

void read_dense(const std::string& name, Shape shape, Order order, Numbers values,
                EntrySink& sink) {
  shape.stored = saturated_product(shape.rows, shape.columns);
  sink.begin(name, shape);
  const bool by_rows = order == Order::by_rows;
  const GlobalIndex lines = shape.stored == 0 ? 0 : by_rows ? shape.rows : shape.columns;
  const GlobalIndex length = by_rows ? shape.columns : shape.rows;
  for (GlobalIndex line = 0; line < lines; ++line) {
    for (GlobalIndex place = 0; place < length; ++place) {
      sink.add_dense(by_rows ? line : place, by_rows ? place : line, values.next());
    }
  }
  values.finish();
}

void read_compressed(const std::string& name, const Shape& shape, Order order, Numbers starts,
                     Numbers indices, Numbers values, EntrySink& sink, const Block& block) {
  sink.begin(name, shape);
  const GlobalIndex area = block.rows * block.columns;
  const bool by_rows = order == Order::by_rows;
  if (starts.next_index() != 0) refuse_damaged(name, "the pointers do not start at 0");
  GlobalIndex entry = 0;
  for (GlobalIndex line = 0; line < (by_rows ? shape.rows / block.rows : shape.columns); ++line) {
    const GlobalIndex end = starts.next_index();
    if (end < entry || end > shape.stored / area) {
      refuse_damaged(name, fmt::format("pointer {} is {}, outside {} to {}", line + 1, end, entry,
                                       shape.stored / area));
    }
    for (; entry < end; ++entry) {
      const GlobalIndex index = indices.next_index();
      if (area == 1)
        sink.add_checked(by_rows ? line : index, by_rows ? index : line, values.next());
      for (GlobalIndex place = 0; area > 1 && place < area; ++place) {
        const bool across = block.order == Order::by_rows;
        sink.add_dense(
            line * block.rows + (across ? place / block.columns : place % block.rows),
            std::clamp<GlobalIndex>(index, -1, shape.columns / block.columns) * block.columns +
                (across ? place % block.columns : place / block.rows),
            values.next());
      }
    }
  }
  for (Numbers* array : {&starts, &indices, &values}) array->finish();
  sink.check_backed(entry * area);
}

void read_coordinates(GlobalIndex entries, int base, Numbers rows, Numbers columns, Numbers values,
                      EntrySink& sink) {
  for (GlobalIndex entry = 0; entry < entries; ++entry) {
    const GlobalIndex row = rows.next_index() - base;
    const GlobalIndex column = columns.next_index() - base;
    sink.add_checked(row, column, values.next());
  }
  for (Numbers* array : {&rows, &columns, &values}) array->finish();
}

Shape plane_of(std::vector<GlobalIndex> dimensions) {
  for (auto place = std::ssize(dimensions) - 1; place >= 0 && dimensions.size() > 2; --place) {
    if (dimensions[place] == 1) dimensions.erase(dimensions.begin() + place);
  }
  if (dimensions.size() > 2) return {.rows = -1};
  dimensions.resize(2, 1);
  return {.rows = dimensions[0], .columns = dimensions[1]};
}

}  // namespace diasolve
