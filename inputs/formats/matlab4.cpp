#include <optional>

#include "inputs/formats/arrays.hpp"
#include "inputs/formats/formats.hpp"
#include "inputs/formats/variables.hpp"

namespace diasolve {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t header_bytes = 20;

enum class Kind { dense, text, sparse };

/// The five integers that start each variable.
struct MatrixHeader {
  NumberType type;
  Kind kind;
  GlobalIndex rows;
  GlobalIndex columns;
  bool complex;
  GlobalIndex name_bytes;
};

std::optional<MatrixHeader> parse_header(std::string_view head) {
  if (head.size() < header_bytes) return std::nullopt;
  // The first integer's decimal digits are: byte order, 0, precision, kind.
  const bool big = head.starts_with("\0\0\3"sv) || head.starts_with("\0\0\4"sv);
  const std::endian order = big ? std::endian::big : std::endian::little;
  const auto integer = [&](int place) {
    return static_cast<GlobalIndex>(NumberType{'u', 4, order}.bits(&head[4 * place]));
  };
  const GlobalIndex code = integer(0) - (big ? 1000 : 0);
  constexpr GlobalIndex longest_name = 256;
  if (code < 0 || code > 52 || code % 10 > 2 || integer(3) > 1 || integer(4) < 2 ||
      integer(4) > longest_name) {
    return std::nullopt;
  }
  constexpr std::array<std::pair<char, int>, 6> types{
      {{'f', 8}, {'f', 4}, {'i', 4}, {'i', 2}, {'u', 2}, {'u', 1}}};
  return MatrixHeader{.type = {types[code / 10].first, types[code / 10].second, order},
                      .kind = static_cast<Kind>(code % 10),
                      .rows = integer(1),
                      .columns = integer(2),
                      .complex = integer(3) == 1,
                      .name_bytes = integer(4)};
}

/// A table of rows, columns and values, from 1. Its last row gives the matrix's size.
Variable sparse_variable(const Blob& blob, const std::string& name, const MatrixHeader& header,
                         std::int64_t start) {
  if (header.rows < 1 || header.columns < 3) refuse_damaged(blob.name, "a sparse matrix is empty");
  const GlobalIndex entries = header.rows - 1;
  const auto column = [=, &blob](int place, GlobalIndex first, GlobalIndex count) {
    return binary_numbers(blob, start + (place * header.rows + first) * header.type.bytes, count,
                          header.type, Rest::leave);
  };
  const Shape shape{column(0, entries, 1).next_index(), column(1, entries, 1).next_index(),
                    entries};
  return {name, shape, [=](const std::string& full_name, EntrySink& sink) {
            if (header.columns > 3) refuse_complex(full_name);
            sink.begin(full_name, shape);
            read_coordinates(entries, 1, column(0, 0, entries), column(1, 0, entries),
                             column(2, 0, entries), sink);
          }};
}

Variable variable_at(const Blob& blob, const std::string& name, const MatrixHeader& header,
                     std::int64_t start) {
  if (header.kind == Kind::text) return non_numeric_variable(name);
  if (header.kind == Kind::sparse) return sparse_variable(blob, name, header, start);
  const Shape shape{header.rows, header.columns, header.rows * header.columns};
  return {name, shape, [=, &blob](const std::string& full_name, EntrySink& sink) {
            if (header.complex) refuse_complex(full_name);
            read_dense(full_name, shape, Order::by_columns,
                       binary_numbers(blob, start, shape.stored, header.type, Rest::leave), sink);
          }};
}

}  // namespace

bool is_matlab4(std::string_view head) { return parse_header(head).has_value(); }

void read_matlab4(const Blob& blob, const Request& request, Contents& contents) {
  const auto stream = blob.open();
  std::vector<Variable> variables;
  std::int64_t position = 0;
  std::string head(header_bytes, '\0');
  while (const std::size_t count = stream->read(head)) {
    const auto header = parse_header(std::string_view(head).substr(0, count));
    if (!header) refuse_damaged(blob.name, "a MATLAB variable's header cannot be read");
    std::string name(header->name_bytes, '\0');
    const std::int64_t bytes = saturated_product(
        header->rows, header->columns * header->type.bytes * (header->complex ? 2 : 1));
    if (stream->read(name) != name.size() || stream->skip(bytes) != bytes) {
      refuse_damaged(blob.name, "a MATLAB variable does not fit the size that it states");
    }
    position += std::ssize(head) + std::ssize(name);
    variables.push_back(variable_at(blob, name.substr(0, name.find('\0')), *header, position));
    check_variable_count(blob.name, variables.size());
    position += bytes;
  }
  read_variable(blob.name, variables, request, contents);
}

}  // namespace diasolve
