#include <fmt/core.h>

#include <algorithm>

#include "inputs/formats/arrays.hpp"
#include "inputs/formats/formats.hpp"
#include "inputs/formats/variables.hpp"
#include "inputs/limits.hpp"
#include "inputs/words.hpp"

namespace diasolve {
namespace {

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::string_view extension = ".npy";

/// A .npy file whose header has been read.
class NpyArray {
 public:
  explicit NpyArray(Blob blob) : blob_(std::move(blob)) {
    const std::string header = read_header();
    parse_type(field(header, "descr"));
    order_ =
        field(header, "fortran_order").starts_with("True") ? Order::by_columns : Order::by_rows;
    parse_dimensions(field(header, "shape"));
  }

  const std::vector<GlobalIndex>& dimensions() const { return dimensions_; }
  Order order() const { return order_; }
  GlobalIndex size() const { return size_; }
  bool is_numeric() const { return type_.is_supported() || type_.kind == 'c'; }

  Numbers numbers() const {
    if (type_.kind == 'c') refuse_complex(blob_.name);
    if (!type_.is_supported()) {
      refuse(blob_.name,
             "holds objects, records, text or long doubles; save an array of float64, or a sparse "
             "matrix with scipy.sparse.save_npz");
    }
    return binary_numbers(blob_, start_, size_, type_, Rest::verify);
  }

  /// A short ASCII string, stored as bytes or as UTF-32.
  std::string text() const {
    constexpr std::size_t longest = 64;
    std::string letters = blob_.head(start_ + longest).substr(start_);
    std::erase(letters, '\0');
    return letters;
  }

 private:
  [[noreturn]] void refuse_header() const {
    refuse_damaged(blob_.name, "the NumPy header cannot be read");
  }

  std::string read_header() {
    constexpr std::size_t length_start = 8;
    const std::string head = blob_.head(length_start + 4);
    if (head.size() < length_start + 4 || !is_npy(head)) refuse_header();
    const NumberType length_type{'u', head[magic.size()] == 1 ? 2 : 4, std::endian::little};
    const std::size_t length = length_type.bits(&head[length_start]);
    if (length > limits::matrix_line) refuse_header();
    const std::size_t end = length_start + length_type.bytes + length;
    start_ = static_cast<std::int64_t>(end);
    const std::string header = blob_.head(end);
    if (header.size() < end) refuse_header();
    return header.substr(end - length);
  }

  /// The header from the value of `key` on. The header is a Python dictionary.
  std::string_view field(std::string_view header, std::string_view key) const {
    const std::size_t colon = header.find(':', header.find(key));
    if (colon == std::string_view::npos) refuse_header();
    return trimmed(header.substr(colon + 1));
  }

  /// Takes a string such as '<f8'. Anything else leaves a type that is not supported.
  void parse_type(std::string_view text) {
    type_.kind = '?';
    if (text.size() < 5 || (text[0] != '\'' && text[0] != '"') || text[4] != text[0]) {
      if (text.size() > 2 && text[2] == 'c') type_.kind = 'c';
      return;
    }
    if (text[1] == '<') type_.order = std::endian::little;
    if (text[1] == '>') type_.order = std::endian::big;
    type_.kind = text[2] == 'b' ? 'u' : text[2];
    type_.bytes = text[3] - '0';
  }

  void parse_dimensions(std::string_view text) {
    const std::size_t end = text.find(')');
    if (!text.starts_with('(') || end == std::string_view::npos) refuse_header();
    std::string list(text.substr(1, end - 1));
    // Python 2 wrote long integers as 3L.
    std::replace_if(
        list.begin(), list.end(), [](char c) { return c == ',' || c == 'L'; }, ' ');
    constexpr std::size_t most_dimensions = 64;
    for (std::string_view rest = list; !trimmed(rest).empty();) {
      dimensions_.push_back(parse_integer(take_word(rest)).value_or(-1));
      if (dimensions_.back() < 0 || dimensions_.size() > most_dimensions) refuse_header();
      size_ = saturated_product(size_, dimensions_.back());
    }
  }

  Blob blob_;
  std::int64_t start_ = 0;
  NumberType type_;
  Order order_ = Order::by_rows;
  std::vector<GlobalIndex> dimensions_;
  GlobalIndex size_ = 1;
};

Variable dense_variable(const std::string& name, const NpyArray& array) {
  const Shape shape = plane_of(array.dimensions());
  if (shape.rows < 0) return many_dimensional_variable(name);
  return {name, array.is_numeric() ? shape : Shape{.rows = -1},
          [=](const std::string& full_name, EntrySink& sink) {
            read_dense(full_name, shape, array.order(), array.numbers(), sink);
          }};
}

/// The arrays that scipy.sparse.save_npz writes.
class SparseArchive {
 public:
  SparseArchive(std::string file, const std::vector<Member>& members)
      : file_(std::move(file)), members_(members) {}

  bool is_sparse() const { return find("format") != nullptr && find("data") != nullptr; }

  void read(EntrySink& sink) const {
    const std::string format = array("format").text();
    const NpyArray data = array("data");
    const NpyArray size = array("shape");
    if (size.size() != 1 && size.size() != 2) refuse(file_, "is no matrix; save two dimensions");
    Numbers sides = size.numbers();
    Shape shape{.rows = sides.next_index(), .columns = 1, .stored = data.size()};
    if (size.size() == 2) shape.columns = sides.next_index();
    sides.finish();
    if (size.size() == 1 && format == "csr") std::swap(shape.rows, shape.columns);
    sink.begin(file_, shape);
    if (format == "bsr") return read_blocks(shape, data, sink);
    if (format == "coo" && find("coords") != nullptr)
      return read_coords(shape, size.size(), data, sink);
    if (format == "coo") {
      return read_coordinates(shape.stored, 0, indices("row", shape.stored),
                              indices("col", shape.stored), data.numbers(), sink);
    }
    if (format == "dia") return read_diagonals(shape, data, sink);
    if (format != "csr" && format != "csc") {
      refuse(file_, "the sparse format " + excerpt(format) +
                        " is not supported; save the matrix as csr, csc, coo, bsr or dia");
    }
    const bool by_rows = format == "csr";
    const GlobalIndex pointers = (by_rows ? shape.rows : shape.columns) + 1;
    read_compressed(file_, shape, by_rows ? Order::by_rows : Order::by_columns,
                    indices("indptr", pointers), indices("indices", data.size()), data.numbers(),
                    sink);
  }

 private:
  const Member* find(const std::string& name) const {
    const auto found = std::find_if(members_.begin(), members_.end(), [&](const Member& member) {
      return member.path == name + std::string(extension);
    });
    return found == members_.end() ? nullptr : &*found;
  }

  NpyArray array(const std::string& name) const {
    const Member* member = find(name);
    if (member == nullptr) refuse_damaged(file_, "the array '" + name + "' is missing");
    return NpyArray(member->blob);
  }

  Numbers indices(const std::string& name, GlobalIndex count) const {
    const NpyArray found = array(name);
    if (found.size() != count) {
      refuse_damaged(file_, fmt::format("'{}' has {} numbers, not {}", name, found.size(), count));
    }
    return found.numbers();
  }

  /// `coords` has a row of indices for each axis.
  void read_coords(const Shape& shape, GlobalIndex axes, const NpyArray& data,
                   EntrySink& sink) const {
    Numbers rows = indices("coords", axes * shape.stored);
    Numbers later = indices("coords", axes * shape.stored);
    const bool in_pairs = array("coords").order() == Order::by_columns;
    for (GlobalIndex entry = 0; entry < shape.stored; ++entry) later.next();
    Numbers values = data.numbers();
    for (GlobalIndex entry = 0; entry < shape.stored; ++entry) {
      const GlobalIndex row = rows.next_index();
      const GlobalIndex column = axes == 1 ? 0 : (in_pairs ? rows : later).next_index();
      sink.add_checked(row, column, values.next());
    }
    later.finish();
    values.finish();
  }

  void read_blocks(const Shape& shape, const NpyArray& data, EntrySink& sink) const {
    const std::vector<GlobalIndex>& sides = data.dimensions();
    if (sides.size() != 3 || std::min(sides[1], sides[2]) < 1 || shape.rows % sides[1] != 0 ||
        shape.columns % sides[2] != 0 ||
        saturated_product(sides[1], sides[2]) > limits::dimension) {
      refuse_damaged(file_, "the blocks do not fit the matrix");
    }
    if (data.order() == Order::by_columns && sides[0] > 1) {
      refuse(file_, "holds its blocks in Fortran order; save the matrix as csr");
    }
    read_compressed(file_, shape, Order::by_rows, indices("indptr", shape.rows / sides[1] + 1),
                    indices("indices", sides[0]), data.numbers(), sink,
                    {sides[1], sides[2], data.order()});
  }

  /// data[k, j] lies in column j, offsets[k] rows above the diagonal. What falls outside the matrix
  /// is padding, and may hold anything.
  void read_diagonals(const Shape& shape, const NpyArray& data, EntrySink& sink) const {
    if (data.dimensions().size() != 2) refuse_damaged(file_, "the diagonals are not a 2-D array");
    const GlobalIndex diagonals = data.dimensions()[0];
    const GlobalIndex length = data.dimensions()[1];
    Numbers stored_offsets = indices("offsets", diagonals);
    std::vector<GlobalIndex> offsets;
    while (std::ssize(offsets) < diagonals) offsets.push_back(stored_offsets.next_index());
    stored_offsets.finish();
    Numbers values = data.numbers();
    const bool by_rows = data.order() == Order::by_rows;
    for (GlobalIndex place = 0; place < data.size(); ++place) {
      const GlobalIndex column = by_rows ? place % length : place / diagonals;
      const GlobalIndex row = column - offsets[by_rows ? place / length : place % diagonals];
      const double value = values.next();
      if (row >= 0 && row < shape.rows && column < shape.columns)
        sink.add_dense(row, column, value);
    }
    values.finish();
  }

  std::string file_;
  const std::vector<Member>& members_;
};

}  // namespace

bool is_npy(std::string_view head) { return head.starts_with(magic); }

void read_npy(const Blob& blob, const Request&, Contents& contents) {
  dense_variable("", NpyArray(blob)).read(blob.name, contents[main_part]);
}

bool is_npz(const std::vector<Member>& members) {
  return std::all_of(members.begin(), members.end(),
                     [](const Member& member) { return member.path.ends_with(extension); });
}

void read_npz(const std::string& file, const std::vector<Member>& members, const Request& request,
              Contents& contents) {
  const SparseArchive sparse(file, members);
  if (request.variable.empty() && sparse.is_sparse()) return sparse.read(contents[main_part]);
  // Each look at a member starts from the archive's first, so many are not looked at unasked.
  constexpr std::size_t most_surveyed = 200;
  std::vector<Variable> variables;
  std::vector<std::string> names;
  for (const Member& member : members) {
    const std::string& name =
        names.emplace_back(member.path.substr(0, member.path.size() - extension.size()));
    if (members.size() <= most_surveyed || (name == request.variable && variables.empty())) {
      variables.push_back(dense_variable(name, NpyArray(member.blob)));
    }
  }
  if (variables.empty()) refuse_with_choices(file, "holds many arrays", names);
  read_variable(file, variables, request, contents);
}

}  // namespace diasolve
