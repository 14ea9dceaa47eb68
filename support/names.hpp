#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace diasolve {

/// The fewest letters to add, drop or change.
std::size_t edit_distance(std::string_view from, std::string_view to);

/// The known name with the fewest edits from `typed`; empty if there are no names.
std::string nearest_name(std::string_view typed, std::span<const std::string> known);

/// "'jacobbi' is not known; did you mean jacobi?", with the whole list where it is short.
std::string unknown_name(std::string_view typed, std::span<const std::string> known);

/// "1 row", "2 rows". The plural is the singular with an s unless it is given.
std::string counted(std::int64_t count, std::string_view singular, std::string_view plural = {});

/// Of ASCII letters, whatever the locale.
std::string lower_case(std::string_view text);

/// "512 B", "1.5 MiB".
std::string readable_bytes(std::int64_t bytes);

}  // namespace diasolve
