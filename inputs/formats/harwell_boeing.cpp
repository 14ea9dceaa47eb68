#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "inputs/formats/formats.hpp"
#include "inputs/formats/fortran_fields.hpp"
#include "inputs/limits.hpp"
#include "inputs/words.hpp"
#include "support/names.hpp"

namespace diasolve {
namespace {

struct Header {
  Shape shape;
  bool pattern = false;
  FortranFormat pointers;
  FortranFormat indices;
  FortranFormat values;
  FortranFormat vector_values;
  GlobalIndex vectors = 0;
  bool sparse_vectors = false;
  GlobalIndex vector_entries = 0;  // if they are sparse
  bool has_guesses = false;
};

std::string_view header_line(LineReader& lines) {
  std::string_view line;
  if (!lines.next(line)) refuse_damaged(lines.name(), "the header ends early");
  return line;
}

GlobalIndex take_count(std::string_view& line, const LineReader& lines, bool optional = false) {
  const std::string_view word = take_word(line);
  if (word.empty() && optional) return 0;
  const GlobalIndex count = parse_integer(word).value_or(-1);
  // No file is this large, and sums of counts then cannot overflow.
  constexpr GlobalIndex most = GlobalIndex{1} << 53;
  if (count < 0 || count > most) {
    lines.refuse_line(excerpt(word) + " is no possible size or count; mend the header");
  }
  return count;
}

void read_type_line(LineReader& lines, Header& header) {
  std::string_view line = header_line(lines);
  const std::string type = lower_case(take_word(line));
  const auto letter_in = [&](int place, std::string_view letters) {
    return type.size() == 3 && letters.find(type[place]) != std::string_view::npos;
  };
  if (!letter_in(0, "ricpq") || !letter_in(1, "urshz") || !letter_in(2, "ae")) {
    lines.refuse_line("the matrix type " + excerpt(type) +
                      " is not known; it is three letters, such as RUA or RSA");
  }
  if (type[0] == 'c') refuse_complex(lines.name());
  if (type[0] == 'q') lines.refuse_line("the values are in another file; save both in one");
  if (type[2] == 'e') lines.refuse_line("the matrix is elemental; save it assembled");
  header.pattern = type[0] == 'p';
  if (letter_in(1, "sh")) header.shape.symmetry = Symmetry::symmetric;
  if (type[1] == 'z') header.shape.symmetry = Symmetry::skew;
  header.shape.rows = take_count(line, lines);
  header.shape.columns = take_count(line, lines);
  header.shape.stored = take_count(line, lines);
}

void read_format_line(LineReader& lines, bool has_vectors, Header& header) {
  std::string_view line = header_line(lines);
  header.pointers = take_fortran_format(line, lines);
  header.indices = take_fortran_format(line, lines);
  if (!header.pattern || has_vectors) header.values = take_fortran_format(line, lines);
  if (has_vectors) {
    header.vector_values = trimmed(line).empty() ? header.values : take_fortran_format(line, lines);
  }
}

void read_vector_line(LineReader& lines, Header& header) {
  std::string_view line = header_line(lines);
  const std::string type = lower_case(line.substr(0, 3));
  if (!type.starts_with('f') && !type.starts_with('m')) {
    lines.refuse_line("the right-hand side type " + excerpt(type) + " must start with F or M");
  }
  line.remove_prefix(type.size());
  header.sparse_vectors = type[0] == 'm';
  header.has_guesses = type.size() > 1 && type[1] == 'g';
  header.vectors = take_count(line, lines);
  if (header.sparse_vectors) header.vector_entries = take_count(line, lines);
}

Header read_header(LineReader& lines) {
  header_line(lines);
  // Of the counts of lines, only the fifth is needed: the others follow from the formats.
  std::string_view counts = header_line(lines);
  GlobalIndex vector_lines = 0;
  for (int place = 0; place < 5; ++place) vector_lines = take_count(counts, lines, true);
  Header header;
  read_type_line(lines, header);
  read_format_line(lines, vector_lines > 0, header);
  if (vector_lines > 0) read_vector_line(lines, header);
  return header;
}

/// Reads the sections in the file's order.
class Sections {
 public:
  Sections(const Blob& text, const Header& header, LineReader& lines)
      : text_(text), header_(header), lines_(lines) {}

  /// Pointers, indices and values, the last of which a pattern lacks.
  Triangles read_sparse(const Shape& shape, const FortranFormat* value_format, EntrySink& sink) {
    sink.begin(text_.name, shape);
    LineReader pointer_lines = pass_over(header_.pointers, shape.columns + 1, "column pointers");
    LineReader index_lines = pass_over(header_.indices, shape.stored, "row indices");
    FortranFields pointers(pointer_lines, header_.pointers, shape.columns + 1, "column pointers");
    FortranFields indices(index_lines, header_.indices, shape.stored, "row indices");
    FortranFields values(lines_, value_format != nullptr ? *value_format : FortranFormat{},
                         shape.stored, "values");
    Triangles triangles;
    GlobalIndex entry = next_pointer(pointers, pointer_lines, 1, 1);
    for (GlobalIndex column = 0; column < shape.columns; ++column) {
      const GlobalIndex least = column + 1 == shape.columns ? shape.stored + 1 : entry;
      for (const auto end = next_pointer(pointers, pointer_lines, least, shape.stored + 1);
           entry < end; ++entry) {
        const GlobalIndex row = next_row(indices, index_lines, shape.rows);
        const double value = value_format != nullptr ? values.next_value() : 1;
        triangles.note(row, column, value, index_lines.number());
        sink.add(row, column, value);
      }
    }
    return triangles;
  }

  void read_dense_vectors(const char* role, EntrySink& sink) {
    const GlobalIndex rows = header_.shape.rows;
    const GlobalIndex count = saturated_product(rows, header_.vectors);
    sink.begin(text_.name, {.rows = rows, .columns = header_.vectors, .stored = count});
    FortranFields values(lines_, header_.vector_values, count, role);
    for (GlobalIndex place = 0; place < count; ++place) {
      sink.add_dense(place % rows, place / rows, values.next_value());
    }
  }

 private:
  /// Moves past a section, and returns a second reader at its start.
  LineReader pass_over(const FortranFormat& format, GlobalIndex count, const char* role) {
    LineReader section(text_, limits::matrix_line, lines_.offset(), lines_.number());
    std::string_view line;
    for (GlobalIndex left = count; left > 0; left -= std::ssize(format.fields)) {
      if (!lines_.next(line)) refuse_early_end(lines_, role);
      if (trimmed(line).empty()) lines_.note_idle();
    }
    return section;
  }

  static GlobalIndex next_pointer(FortranFields& pointers, const LineReader& lines,
                                  GlobalIndex least, GlobalIndex most) {
    const GlobalIndex pointer = pointers.next_integer();
    if (pointer >= least && pointer <= most) return pointer;
    lines.refuse_line(fmt::format(
        "the column pointer {} is outside {} to {}; {}", pointer, least, most,
        pointer == 0 ? "the file looks 0-based, so add 1 to every pointer and index"
                     : "pointers rise from 1 to the entry count plus 1, so mend it or that count"));
  }

  static GlobalIndex next_row(FortranFields& indices, const LineReader& lines, GlobalIndex rows) {
    const GlobalIndex index = indices.next_integer();
    if (index >= 1 && index <= rows) return index - 1;
    lines.refuse_line(fmt::format(
        "the row index {} is out of range (1 to {}); {}", index, rows,
        index == 0 ? "the file looks 0-based, so add 1 to every index" : "mend it or the header"));
  }

  const Blob& text_;
  const Header& header_;
  LineReader& lines_;
};

}  // namespace

bool is_harwell_boeing(const Blob& text) {
  LineReader lines(text, limits::table_line);
  std::string_view line;
  while (lines.number() < 4) {
    if (!lines.next(line)) return false;
  }
  const auto format = parse_fortran_format(line);
  return format && format->fields.front().letter == 'i';
}

void read_harwell_boeing(const Blob& text, const Request& request, Contents& contents) {
  LineReader lines(text, limits::matrix_line);
  const Header header = read_header(lines);
  // Asked for vectors, a file with right-hand sides gives those, and its matrix is only checked.
  const bool vectors_first = request.wanted == Wanted::vectors && header.vectors > 0;
  EntrySink unused({}, [](const Chunk&) {});
  const auto beside_matrix = [&](Part part) -> EntrySink& {
    return request.wanted == Wanted::matrix ? contents[part] : unused;
  };
  Sections sections(text, header, lines);
  sections
      .read_sparse(header.shape, header.pattern ? nullptr : &header.values,
                   vectors_first ? unused : contents[main_part])
      .check(text.name, header.shape.symmetry);
  if (header.vectors > 0) {
    EntrySink& sink = vectors_first ? contents[main_part] : beside_matrix(right_hand_side_part);
    if (header.sparse_vectors) {
      sections.read_sparse({header.shape.rows, header.vectors, header.vector_entries},
                           &header.vector_values, sink);
    } else {
      sections.read_dense_vectors("right-hand sides", sink);
    }
    if (header.has_guesses && header.shape.rows == header.shape.columns) {
      sections.read_dense_vectors("guesses", beside_matrix(guess_part));
    }
  }
  // Exact solutions may follow, and then a compressed file's checksum.
  for (std::string_view line; lines.next(line);) {
    if (trimmed(line).empty()) {
      lines.note_idle();
    } else if (header.vectors == 0) {
      lines.refuse_line("there is more data than the header promises; mend its entry count");
    }
  }
}

}  // namespace diasolve
