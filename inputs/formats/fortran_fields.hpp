#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "inputs/lines.hpp"

namespace diasolve {

/// The fields of one line, as a format such as (1X,8I9) or (1P,4E20.12) lays them out.
struct FortranFormat {
  struct Field {
    char letter;
    std::size_t start;
    std::size_t width;
    int decimals;
  };

  std::vector<Field> fields;
  std::size_t columns = 0;
  int scale = 0;
};

/// Removes a bracketed format from the start of `text`.
std::optional<FortranFormat> parse_fortran_format(std::string_view& text);

/// The same, but refuses a bad one. `line` is the last that `lines` read.
FortranFormat take_fortran_format(std::string_view& line, const LineReader& lines);

[[noreturn]] void refuse_early_end(const LineReader& lines, const char* role);

/// The `count` numbers that one Fortran READ would take from `lines`. `role` names them.
class FortranFields {
 public:
  FortranFields(LineReader& lines, FortranFormat format, std::int64_t count, const char* role)
      : lines_(lines), format_(std::move(format)), left_(count), role_(role) {}

  std::int64_t next_integer();
  /// A finite value.
  double next_value();

 private:
  std::string_view next_field();
  void split_line();

  LineReader& lines_;
  FortranFormat format_;
  std::int64_t left_;
  const char* role_;
  std::vector<std::string_view> fields_;
  std::size_t taken_ = 0;
};

}  // namespace diasolve
