#pragma once

#include <span>
#include <string>
#include <vector>

#include "devices/asap3/array.hpp"
#include "spmv/csr.hpp"
#include "support/plan.hpp"

namespace diasolve::asap3 {

/// Where x is kept.
enum class Storage {
  shared,  // data memory, then a shared memory
  data,    // data memory only
  row,     // as `shared`, but two neighbours in a lane halve a memory whose second port is free
};

enum class Sorting { low_bits, boundary };

struct Variants {
  Storage storage = Storage::shared;
  Sorting sorting = Sorting::low_bits;
  int diagonal_lanes = 0;  // the most; 0 for as many as are of use
};

/// One pattern laid out for the array. A multiply takes one or more runs, each adding to y.
class Mapping {
 public:
  virtual ~Mapping() = default;

  /// Its size, which is known before any values are loaded.
  virtual Candidate count() const = 0;
  virtual std::string storage() const = 0;

  /// Takes values that are exact in the machine's word, and keeps a view of the pattern.
  virtual void load(const CsrView& matrix) = 0;

  /// Of the loaded values, those that stay on the chip, and so cross the link only once.
  virtual std::int64_t kept_words() const { return 0; }

  virtual int runs() const = 0;
  /// The programs, links and streams of one run, given y as the earlier runs left it.
  virtual Network wire(int run, std::span<const Word> x, std::span<const Word> y) const = 0;

  /// The float32 bits that the runs would give.
  virtual void replay(std::span<const float> x, std::span<float> y) = 0;
};

/// Of values that are exact in the format.
std::vector<Word> to_words(std::span<const double> values, WordFormat format);

/// Simulates every run of one multiply.
std::vector<Run> simulate(const Mapping& mapping, const Machine& machine, std::span<const Word> x,
                          std::span<Word> y, Timeline* timeline = nullptr);

/// Loads zeros and multiplies zeros, which never overflow: cost depends on the pattern alone.
std::vector<Run> rehearse(Mapping& mapping, CsrView matrix, const Machine& machine);

/// Traces a multiply by zeros, which takes the same course as any other.
Timeline timeline_of(const Mapping& mapping, const Machine& machine, std::size_t rows,
                     std::size_t columns);

/// `link_bytes` counts every word that is streamed on or off the chip.
SimulatedCost cost_of(std::span<const Run> runs, const Machine& machine);

/// The mm² that the largest run uses.
double area_of(std::span<const Run> runs);

}  // namespace diasolve::asap3
