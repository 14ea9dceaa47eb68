#include <fmt/core.h>

#include <cmath>
#include <filesystem>

#include "inputs/formats/formats.hpp"
#include "inputs/limits.hpp"
#include "inputs/lines.hpp"
#include "inputs/words.hpp"

namespace diasolve {
namespace {

/// Each rank's part starts with its first and last row, and for a matrix its first and last
/// column. Then come lines of `row column value`, or one of `row value` for each row of a vector.
class Parts {
 public:
  explicit Parts(const Blob& text) : lines_(text, limits::table_line) {}

  /// False at the first line that does not fit. With a sink, which has begun, it gets the entries.
  bool walk(EntrySink* sink) {
    std::vector<std::string_view> words;
    for (std::string_view line; lines_.next(line);) {
      words.clear();
      while (!trimmed(line).empty() && words.size() < 5) words.push_back(take_word(line));
      if (words.empty()) {
        lines_.note_idle();
        continue;
      }
      if (parts_ == 0) matrix = words.size() == 4;
      const bool starts_part = matrix ? words.size() == 4 : shape.stored == shape.rows;
      if (words.size() != (matrix ? 3 + starts_part : 2U)) return false;
      if (!(starts_part ? take_bounds(words) : take_entry(words, sink))) return false;
    }
    return shape.stored > 0 && (matrix || shape.stored == shape.rows);
  }

  const LineReader& lines() const { return lines_; }

  bool matrix = false;
  GlobalIndex base = 0;
  Shape shape{.columns = 1};

 private:
  static GlobalIndex index_in(std::string_view word) {
    return std::clamp<GlobalIndex>(parse_integer(word).value_or(-2), -2, 2 * limits::dimension);
  }

  bool take_bounds(const std::vector<std::string_view>& words) {
    if (parts_++ == 0) base = index_in(words[0]);
    const GlobalIndex first = index_in(words[0]) - base;
    if (base < 0 || first != shape.rows) return false;
    shape.rows = index_in(words[1]) - base + 1;
    if (matrix) shape.columns = std::max(shape.columns, index_in(words[3]) - base + 1);
    return shape.rows >= first;
  }

  bool take_entry(const std::vector<std::string_view>& words, EntrySink* sink) {
    const GlobalIndex row = index_in(words[0]) - base;
    const GlobalIndex column = matrix ? index_in(words[1]) - base : 0;
    const std::optional<double> value = parse_number(words.back());
    if (!value || row < 0 || row >= shape.rows || (!matrix && row != shape.stored)) return false;
    ++shape.stored;
    if (sink == nullptr) return true;
    if (column >= sink->shape().columns) {
      lines_.refuse_line(
          "the column is past the last; is the file of one of hypre's ranks missing?");
    }
    sink->add_checked(row, column, *value);
    return true;
  }

  LineReader lines_;
  std::int64_t parts_ = 0;
};

}  // namespace

std::optional<Blob> hypre_parts(const std::string& source) {
  std::error_code ignored;
  const auto exists = [&](const std::string& path) {
    return std::filesystem::exists(path, ignored);
  };
  const bool is_first = source.ends_with(".00000");
  const std::string name = is_first ? source.substr(0, source.rfind('.')) : source;
  const auto part = [&](int rank) { return fmt::format("{}.{:05}", name, rank); };
  if (!exists(part(0)) || (!is_first && exists(source))) return std::nullopt;
  if (!exists(part(1))) return file_blob(part(0));
  std::string text;
  for (int rank = 0; exists(part(rank)); ++rank) text += file_blob(part(rank)).whole();
  return memory_blob(name + ".*", std::move(text));
}

bool read_if_hypre(const Blob& text, const Request& request, Contents& contents) {
  if (request.wanted == Wanted::table || !request.variable.empty()) return false;
  Parts survey(text);
  const bool whole = survey.walk(nullptr);
  if (survey.matrix && survey.shape.stored > 0 && (!whole || survey.base > 1)) {
    survey.lines().refuse_line(
        "starts as hypre's IJ text, but its rows do not follow one another from the first; give "
        "the name without .00000, with the files of all ranks beside it");
  }
  // Any other length leaves a vector to be refused as the table that it may be.
  if (!whole || (!survey.matrix && survey.shape.rows != request.known_rows)) return false;
  contents[main_part].begin(text.name, survey.shape);
  return Parts(text).walk(&contents[main_part]);
}

}  // namespace diasolve
