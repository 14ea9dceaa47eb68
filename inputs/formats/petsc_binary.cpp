#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>
#include <utility>

#include "inputs/formats/arrays.hpp"
#include "inputs/formats/formats.hpp"
#include "inputs/formats/variables.hpp"

namespace diasolve {
namespace {

using namespace std::string_view_literals;

constexpr GlobalIndex vector_class = 1211214;
constexpr GlobalIndex matrix_class = 1211216;
constexpr GlobalIndex index_set_class = 1211218;
constexpr GlobalIndex dense_mark = -1;
/// Stands for an entry count that 32 bits cannot hold.
constexpr GlobalIndex overflow_mark = INT32_MAX;

/// A matrix or a vector in the file.
struct Object {
  bool matrix = false;
  bool dense = true;
  Shape shape;
  std::int64_t start = 0;   // the byte after its header
  std::int64_t values = 0;  // the byte of its first value
};

/// The file states neither of these.
struct Types {
  NumberType index;
  NumberType scalar;
};

/// What the file holds if it has certain types.
struct Reading {
  Types types;
  std::vector<Object> objects;  // those that end where the next begins or the file ends
  bool whole = false;
};

/// Follows the file from header to header.
class Walker {
 public:
  Walker(const Blob& blob, const Types& types) : stream_(blob.open()), types_(types) {}

  Reading walk(const std::string& name) {
    Reading reading{types_};
    std::optional<Object> last;
    for (std::size_t seen = 1; !broken_; ++seen) {
      check_variable_count(name, seen);
      const std::int64_t start = position_;
      const GlobalIndex kind = integer();
      // PETSc's classes have neighbouring numbers.
      constexpr GlobalIndex class_spread = 16;
      if (position_ != start && std::abs(kind - matrix_class) > class_spread) break;
      if (last) reading.objects.push_back(*std::exchange(last, std::nullopt));
      if (kind == matrix_class || kind == vector_class) {
        last = object(kind == matrix_class);
      } else if (kind == index_set_class) {
        pass(integer(), types_.index.bytes);
      } else {
        // The end, or a class whose size we cannot tell.
        stream_->drain();
        reading.whole = true;
        break;
      }
    }
    return reading;
  }

 private:
  GlobalIndex integer() {
    std::string bytes(types_.index.bytes, '\0');
    const std::size_t count = stream_->read(bytes);
    position_ += static_cast<std::int64_t>(count);
    const double value = types_.index.decode(bytes.data());
    if (count == bytes.size() && std::abs(value) < 0x1p53) return static_cast<GlobalIndex>(value);
    broken_ = true;
    return 0;
  }

  void pass(GlobalIndex count, int size) {
    const std::int64_t bytes = saturated_product(count, size);
    broken_ = broken_ || bytes < 0 || stream_->skip(bytes) != bytes;
    if (!broken_) position_ += bytes;
  }

  Object object(bool matrix) {
    Object object{.matrix = matrix, .shape = {.rows = integer(), .columns = 1}};
    Shape& shape = object.shape;
    if (matrix) {
      shape.columns = integer();
      shape.stored = integer();
      object.dense = shape.stored == dense_mark;
    }
    broken_ = broken_ || shape.rows < 0 || shape.columns < 0;
    object.start = position_;
    if (object.dense) {
      shape.stored = saturated_product(shape.rows, shape.columns);
    } else {
      if (shape.stored == overflow_mark && types_.index.bytes == 4) {
        shape.stored = 0;
        for (GlobalIndex row = 0; row < shape.rows && !broken_; ++row) shape.stored += integer();
      } else {
        pass(shape.rows, types_.index.bytes);
      }
      pass(shape.stored, types_.index.bytes);
    }
    object.values = position_;
    pass(shape.stored, types_.scalar.bytes);
    return object;
  }

  std::unique_ptr<ByteStream> stream_;
  Types types_;
  std::int64_t position_ = 0;
  bool broken_ = false;
};

/// A complex float32 is as long as a real float64. Seen as an imaginary part, the low half of a
/// real number is zero or noise, so halves that all have a modest size, and are many or round, are
/// imaginary parts.
bool looks_like_complex_floats(const Blob& blob, const std::vector<Object>& objects) {
  constexpr GlobalIndex sampled_values = 1 << 16;
  const auto first = std::find_if(objects.begin(), objects.end(),
                                  [](const Object& object) { return object.shape.stored > 0; });
  if (first == objects.end()) return false;
  const GlobalIndex count = std::min(first->shape.stored, sampled_values);
  Numbers halves =
      binary_numbers(blob, first->values, 2 * count, {'u', 4, std::endian::big}, Rest::leave);
  std::set<std::uint32_t> imaginary_parts;
  bool round = false;
  for (GlobalIndex place = 0; place < count; ++place) {
    const auto high = static_cast<std::uint32_t>(halves.next());
    const auto low = static_cast<std::uint32_t>(halves.next());
    // A float32 that was widened to float64 fills only the top three bits.
    if (low << 3 == 0) continue;
    const float size = std::abs(std::bit_cast<float>(low));
    if (!(size > 0x1p-30F && size < 0x1p30F)) return false;
    imaginary_parts.insert(low);
    round = round || std::countr_zero(high | low) >= 16;
  }
  // Noise has a modest size one time in four, so twelve in a row are no chance.
  return round || imaginary_parts.size() >= 12;
}

void read_object(const std::string& name, const Blob& blob, const Types& types,
                 const Object& object, EntrySink& sink) {
  const Shape& shape = object.shape;
  Numbers values = binary_numbers(blob, object.values, shape.stored, types.scalar, Rest::leave);
  if (object.dense) return read_dense(name, shape, Order::by_rows, std::move(values), sink);
  sink.begin(name, shape);
  Numbers lengths = binary_numbers(blob, object.start, shape.rows, types.index, Rest::leave);
  Numbers columns = binary_numbers(blob, object.start + shape.rows * types.index.bytes,
                                   shape.stored, types.index, Rest::leave);
  GlobalIndex left = shape.stored;
  for (GlobalIndex row = 0; row < shape.rows && left >= 0; ++row) {
    const GlobalIndex length = lengths.next_index();
    left = length < 0 ? -1 : left - length;
    for (GlobalIndex entry = 0; entry < length && left >= 0; ++entry) {
      const GlobalIndex column = columns.next_index();
      sink.add_checked(row, column, values.next());
    }
  }
  if (left != 0) refuse_damaged(name, "the rows' lengths do not add up to the entry count");
}

std::vector<Variable> as_variables(const Blob& blob, const Types& types,
                                   const std::vector<Object>& objects) {
  constexpr std::array<const char*, 3> system{"A", "b", "x0"};
  std::vector<Variable> variables;
  bool in_system = true;
  for (const Object& object : objects) {
    const std::size_t place = variables.size();
    in_system = in_system && place < system.size() && object.matrix == (place == 0);
    variables.push_back({in_system ? system[place] : std::to_string(place + 1), object.shape,
                         [&](const std::string& name, EntrySink& sink) {
                           read_object(name, blob, types, object, sink);
                         }});
  }
  return variables;
}

/// A file can fit a wrong size of scalar by chance, so the size that finds most objects wins.
Reading best_reading(const Blob& blob) {
  const NumberType index{'i', blob.head(4) == "\0\0\0\0"sv ? 8 : 4, std::endian::big};
  Reading best;
  for (const int scalar_bytes : {8, 4, 16}) {
    Reading reading = Walker(blob, {index, {'f', scalar_bytes, std::endian::big}}).walk(blob.name);
    if (reading.objects.size() > best.objects.size()) best = std::move(reading);
  }
  return best;
}

}  // namespace

bool is_petsc_binary(std::string_view head) {
  if (head.starts_with("\0\0\0\0"sv)) head.remove_prefix(4);
  return head.starts_with("\x00\x12\x7b\x50"sv) || head.starts_with("\x00\x12\x7b\x4e"sv);
}

void read_petsc_binary(const Blob& blob, const Request& request, Contents& contents) {
  Request choice = request;
  const bool declared_real = request.variable == "float64";
  if (declared_real) choice.variable.clear();
  const auto [types, objects, whole] = best_reading(blob);
  if (types.scalar.bytes == 16) refuse_complex(blob.name);
  if (types.scalar.bytes == 8 && !declared_real && looks_like_complex_floats(blob, objects)) {
    refuse(blob.name, fmt::format("seems to hold complex float32 values, and diasolve works with "
                                  "real ones; if they are real, give it as {}:float64",
                                  blob.name));
  }
  if (!whole) refuse_damaged(blob.name, "its length does not fit the sizes in its PETSc header");
  read_variable(blob.name, as_variables(blob, types, objects), choice, contents);
}

}  // namespace diasolve
