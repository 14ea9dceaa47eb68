#pragma once

#include <span>
#include <string>
#include <vector>

#include "support/options.hpp"

namespace diasolve {

/// The lists of -vary, and every combination of their values. The last list varies fastest.
class Variations {
 public:
  /// Each of `typed` is NAME=A,B,... A name is that of one of `variables` or of a device option,
  /// with or without its "-dia_", or a constant of the devices in use. Any fault is an InputError.
  Variations(std::span<const std::string> typed, std::span<const Option> variables,
             const Settings& settings);

  std::vector<std::string> names() const;
  std::size_t size() const;
  std::vector<std::string> values(std::size_t point) const;
  /// `settings`, with the point's values.
  Settings apply(std::size_t point, Settings settings) const;

 private:
  struct List {
    std::string name;
    std::vector<std::string> values;
    std::vector<Option> options;  // several for a constant that several devices have
  };

  std::vector<List> lists_;
};

}  // namespace diasolve
