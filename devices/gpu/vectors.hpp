#pragma once

#include <list>

#include "devices/gpu/operations.hpp"
#include "devices/vector_unit.hpp"

namespace diasolve::gpu {

/// A vector of zeros that lives on the card.
Vector resident_zeros(const Link& link, Index rows);

/// The vectors of one operation, on the card. One that lives elsewhere is copied there, and
/// `hand_back` returns it if it was changed.
class Operands {
 public:
  explicit Operands(const Link& link) : link_(link) {}

  Handle read(const Vector& vector) { return find(vector, Access::read); }
  Factors read(RowFactors factors) {
    return {factors.of_row ? read(*factors.of_row) : nullptr, factors.of_all};
  }
  Weighted read(Term term) {
    return {term.weight, term.weight == 0 ? nullptr : read(*term.vector)};
  }
  Handle change(Vector& vector) { return find(vector, Access::change); }
  /// Comes after any `read` of the same vector.
  Handle overwrite(Vector& vector) { return find(vector, Access::overwrite); }

  void hand_back();

 private:
  struct Visitor {
    Buffer<double> rows;
    Vector* changed;
  };
  Handle find(const Vector& vector, Access access);

  const Link& link_;
  std::list<Visitor> visitors_;
};

/// The work of our VectorUnit around a multiply, which our kernels do as they go. Any other
/// multiply must pass all of the rows at once.
class FusedWork : public SweepWork {
 public:
  /// These two take the place of `after`. The second follows the launches, and waits for them.
  virtual Finish fuse(Operands& operands) = 0;
  virtual void collect() = 0;
};

std::unique_ptr<VectorUnit> make_vector_unit(const Link& link);

}  // namespace diasolve::gpu
