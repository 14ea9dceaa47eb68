#include "devices/tensor/kernels/vector_kernels.hpp"

#include "devices/tensor/kernels/formula.hpp"

namespace diasolve::tensor {
namespace {

// Dot products that no caller asks for measure a vector's size. The exponents that follow from it
// are then the same in a resumed run, and so is what underflows.
class TensorVectorUnit final : public VectorUnit {
 public:
  explicit TensorVectorUnit(std::shared_ptr<Card> card) : card_(std::move(card)) {}

  Vector zeros(Index rows) override { return zeros_on(card_, rows); }

  void combine(Vector& y, Term a, Term b, Term c) override {
    Formula f(card_, y.size());
    f.write(y, f.sum({part(f, a), part(f, b), part(f, c)}));
    f.run();
  }

  void scale_rows(Vector& y, RowFactors d, const Vector& x) override {
    Formula f(card_, y.size());
    f.write(y, scaled(f, d, f.read(x)));
    f.run();
  }

  Dots dots(const Vector& a, const Vector& b) override {
    Formula f(card_, b.size());
    const Value left = f.read(a);
    const Value right = f.read(b);
    f.dot(left, right);
    f.dot(right, right);
    const std::vector<double> sums = f.run();
    return {sums[0], sums[1]};
  }

  double advance(double alpha, const Vector& p, const Vector& q, Vector& x, Vector& r) override {
    Formula f(card_, x.size());
    step(f, alpha, p, q, x, r);
    return f.run()[0];
  }

  Dots multiply_and_dot(Multiplier& matrix, const Vector& x, const Vector& a, Vector& b) override {
    const std::vector<double> sums = Finish::sweep(card_, matrix, x, b, [&](Formula& f, Value ax) {
      const Value right = f.sum({{1, ax}});
      f.write(b, right);
      const Value left = f.read(a);
      f.dot(left, right);
      f.dot(right, right);
      f.dot(left, left);
    });
    return {sums[0], sums[1]};
  }

  double turn_and_multiply(Multiplier& matrix, double beta, const Vector& z, Vector& p,
                           Vector& q) override {
    // Cores do not wait for one another within a launch, so p must be whole before the next.
    combine(p, 1 * z, beta * p, {});
    return multiply_and_dot(matrix, p, p, q).ab;
  }

  CgSums advance_turn_and_multiply(Multiplier& matrix, double alpha, double beta, RowFactors d,
                                   Vector& x, Vector& r, Vector& p, Vector& q) override {
    Formula first(card_, x.size());
    step(first, alpha, p, q, x, r);
    const Value z = scaled(first, d, first.read(r));
    first.dot(first.read(r), z);
    first.dot(z, z);
    first.write(p, first.sum({{1, z}, {beta, first.read(p)}}));
    const std::vector<double> early = first.run();
    const std::vector<double> late = Finish::sweep(card_, matrix, p, q, [&](Formula& f, Value ap) {
      const Value product = f.sum({{1, ap}});
      const Value dq = scaled(f, d, product);
      f.write(q, product);
      f.dot(f.read(p), product);
      f.dot(f.read(r), dq);
      f.dot(product, dq);
    });
    return {early[0], early[2], early[3], late[0], late[1], late[2]};
  }

  double leap(Multiplier& matrix, RowFactors carry, RowFactors push, const Vector& previous,
              const Vector& x, Vector& next) override {
    return Finish::sweep(card_, matrix, x, next, [&](Formula& f, Value ax) {
      const Value now = f.read(x);
      const Formula::Part carried = f.times(carry, f.sum({{1, now}, {-1, f.read(previous)}}));
      const Formula::Part pushed = f.times(push, ax);
      // The two small parts meet first, so that x is rounded once.
      const Value result = f.sum({carried, {-pushed.weight, pushed.value}, {1, now}});
      f.write(next, result);
      f.dot(result, result);
    })[0];
  }

 private:
  using Value = Formula::Value;

  static Formula::Part part(Formula& f, Term term) {
    return {term.weight, term.weight == 0 ? Value() : f.read(*term.vector)};
  }

  static Value scaled(Formula& f, RowFactors d, Value x) {
    return f.sum({f.times(d, d.of_row ? f.sum({{1, x}}) : x)});
  }

  /// x += alpha p;  r -= alpha q.  Its sums are r.r and x.x.
  static void step(Formula& f, double alpha, const Vector& p, const Vector& q, Vector& x,
                   Vector& r) {
    const Value moved = f.sum({{1, f.read(x)}, {alpha, f.read(p)}});
    const Value residual = f.sum({{1, f.read(r)}, {-alpha, f.read(q)}});
    f.write(x, moved);
    f.write(r, residual);
    f.dot(residual, residual);
    f.dot(moved, moved);
  }

  std::shared_ptr<Card> card_;
};

}  // namespace

std::unique_ptr<VectorUnit> make_vector_unit(std::shared_ptr<Card> card) {
  return std::make_unique<TensorVectorUnit>(std::move(card));
}

}  // namespace diasolve::tensor
