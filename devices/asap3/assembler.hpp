#pragma once

#include <map>
#include <string>
#include <string_view>

#include "devices/asap3/instruction.hpp"

namespace diasolve::asap3 {

/// The constants that a listing names, which differ from core to core.
using Symbols = std::map<std::string, std::int64_t, std::less<>>;

/// Translates a listing in the language of docs/devices/asap3-machine.md. Throws a HardwareFault
/// that quotes the faulty line, or that gives the size of a program too long for a core.
Program assemble(std::string_view listing, const Symbols& symbols, const Machine& machine);

}  // namespace diasolve::asap3
