#pragma once

#include "devices/vector.hpp"
#include "spmv/sweep.hpp"

namespace diasolve {

/// weight * vector. With a weight of 0 the vector is not read.
struct Term {
  double weight = 0;
  const Vector* vector = nullptr;
};
inline Term operator*(double weight, const Vector& vector) { return {weight, &vector}; }

/// A factor for each row, or one for them all, which saves reading a vector.
struct RowFactors {
  const Vector* of_row = nullptr;
  double of_all = 1;
};

struct Dots {
  double ab = 0;
  double bb = 0;
};

/// The dot products of one CG pass, in which z = D r and q = A p.
struct CgSums {
  double rr = 0;
  double rz = 0;
  double zz = 0;
  double pq = 0;
  double zq = 0;
  double qq = 0;  // q . D q
};

/// A square matrix's multiply, on which vector work can ride while the rows are in cache.
class Multiplier {
 public:
  virtual ~Multiplier() = default;

  /// y = A x, with `work` around each range of rows.
  virtual void sweep(const Vector& x, Vector& y, SweepWork& work) = 0;
};

/// A device's vectors, and all that solvers do with them. Each operation is one pass over memory.
/// Sums are over this rank's rows, in an order that depends on the rows and threads alone.
class VectorUnit {
 public:
  virtual ~VectorUnit() = default;

  virtual Vector zeros(Index rows) = 0;

  /// y = a + b + c. y may be among them.
  virtual void combine(Vector& y, Term a, Term b, Term c) = 0;
  /// y = D x.
  virtual void scale_rows(Vector& y, RowFactors d, const Vector& x) = 0;
  virtual Dots dots(const Vector& a, const Vector& b) = 0;
  /// x += alpha p;  r -= alpha q.  Gives r.r.
  virtual double advance(double alpha, const Vector& p, const Vector& q, Vector& x, Vector& r) = 0;

  /// b = A x.  Gives a.b and b.b.
  virtual Dots multiply_and_dot(Multiplier& matrix, const Vector& x, const Vector& a,
                                Vector& b) = 0;
  /// p = z + beta p;  q = A p.  Gives p.q.
  virtual double turn_and_multiply(Multiplier& matrix, double beta, const Vector& z, Vector& p,
                                   Vector& q) = 0;
  /// x += alpha p;  r -= alpha q;  p = D r + beta p;  q = A p.
  virtual CgSums advance_turn_and_multiply(Multiplier& matrix, double alpha, double beta,
                                           RowFactors d, Vector& x, Vector& r, Vector& p,
                                           Vector& q) = 0;
  /// next = x + carry (x - previous) - push A x.  Gives next.next. Either both factors are by row,
  /// or neither is.
  virtual double leap(Multiplier& matrix, RowFactors carry, RowFactors push, const Vector& previous,
                      const Vector& x, Vector& next) = 0;
};

}  // namespace diasolve
