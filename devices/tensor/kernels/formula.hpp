#pragma once

#include <functional>
#include <list>

#include "devices/tensor/kernels/card_vector.hpp"

namespace diasolve::tensor {

/// One launch's work on vectors: written as arithmetic, and then run. A vector that lives on the
/// host crosses the link for it.
class Formula {
 public:
  struct Value {
    int place = 0;  // a register
    Magnitude magnitude;
  };
  /// weight * value.
  struct Part {
    double weight = 0;
    Value value;
  };

  Formula(std::shared_ptr<Card> card, Index rows);

  /// Has the launch start with a product, and gives its rows. Comes before all else.
  Value multiply(ProductProgram& program, const Vector& x, int matrix_exponent);
  Value read(const Vector& vector);
  /// Leaves out parts with a weight of 0. A `size` takes the place of the one foreseen from the
  /// parts, whose errors would pile up over a long chain of launches with no dot product.
  Value sum(std::span<const Part> parts, std::optional<double> size = {});
  Value sum(std::initializer_list<Part> parts, std::optional<double> size = {}) {
    return sum(std::span(parts.begin(), parts.end()), size);
  }
  Value times(Value a, Value b);
  Part times(RowFactors factors, Value value);
  /// `value` is from `sum`.
  void write(Vector& vector, Value value);
  /// Adds a.b to the sums that `run` gives. That of a vector with itself also measures its size.
  void dot(Value a, Value b);

  std::vector<double> run();

 private:
  struct Operand {
    CardVector* rows;
    std::optional<Value> value;  // that it holds, once it has been read or written
    int array = 0;
    bool written = false;
  };
  struct Visitor {
    const Vector* vector;
    CardVector rows;
  };

  CardVector& rows_of(const Vector& vector, Access access);
  Operand& operand_for(const Vector& vector, Access access);
  int add_step(RowCode::Kind kind, int a, int b = 0);

  std::shared_ptr<Card> card_;
  Index rows_;
  RowCode code_;
  ProductProgram* product_ = nullptr;
  const CardVector* multiplied_ = nullptr;
  std::list<Operand> operands_;
  std::list<Visitor> visitors_;
  std::vector<std::pair<Value, Value>> dots_;
};

/// What follows a multiply, in the same launch if one of our kernels does it. Any other multiply
/// must pass all of the rows at once.
class Finish final : public SweepWork {
 public:
  /// Is given the product's rows, and writes y.
  using Steps = std::function<void(Formula& formula, Formula::Value product)>;

  /// Gives the formula's sums.
  static std::vector<double> sweep(const std::shared_ptr<Card>& card, Multiplier& matrix,
                                   const Vector& x, Vector& y, const Steps& steps);

  /// Takes the place of `after`.
  void complete(Formula& formula, Formula::Value product);

 private:
  Finish(const std::shared_ptr<Card>& card, const Vector& y, const Steps& steps)
      : card_(card), y_(y), steps_(steps) {}

  void before(int, RowRange) override {}
  void after(int, RowRange) override;

  const std::shared_ptr<Card>& card_;
  const Vector& y_;
  const Steps& steps_;
  std::vector<double> sums_;
};

}  // namespace diasolve::tensor
