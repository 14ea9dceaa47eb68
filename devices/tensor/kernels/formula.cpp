#include "devices/tensor/kernels/formula.hpp"

#include <algorithm>

#include "devices/simulated/scaling.hpp"

namespace diasolve::tensor {
namespace {

constexpr int scratch_place = 0;
// Squares that all vanish in float32 are of numbers below 2 to this power.
constexpr double vanishing_size = -75;

}  // namespace

Formula::Formula(std::shared_ptr<Card> card, Index rows) : card_(std::move(card)), rows_(rows) {
  code_.registers = scratch_place + 1;
}

int Formula::add_step(RowCode::Kind kind, int a, int b) {
  code_.steps.push_back({kind, code_.registers, a, b});
  return code_.registers++;
}

CardVector& Formula::rows_of(const Vector& vector, Access access) {
  if (auto* own = dynamic_cast<CardVector*>(vector.device_rows())) return *own;
  const auto known = std::ranges::find(visitors_, &vector, &Visitor::vector);
  if (known != visitors_.end()) return known->rows;
  visitors_.push_back({&vector, access == Access::read ? CardVector(card_, vector.on_host())
                                                       : CardVector(card_, vector.size())});
  return visitors_.back().rows;
}

Formula::Operand& Formula::operand_for(const Vector& vector, Access access) {
  CardVector& rows = rows_of(vector, access);
  const std::span<float> array = rows.on_card(access);
  const auto known = std::ranges::find(operands_, &rows, &Operand::rows);
  if (known != operands_.end()) return *known;
  operands_.push_back({.rows = &rows, .array = static_cast<int>(code_.arrays.size())});
  code_.arrays.push_back(array);
  return operands_.back();
}

Formula::Value Formula::multiply(ProductProgram& program, const Vector& x, int matrix_exponent) {
  CardVector& rows = rows_of(x, Access::read);
  product_ = &program;
  multiplied_ = &rows;
  // This copy stands for no work: a real program would leave the margins around every vector.
  PackedMatrix& packed = program.packed();
  std::copy_n(rows.on_card(Access::read).begin(), x.size(), packed.x.begin() + packed.margin);
  code_.arrays.emplace_back(packed.y);
  return {add_step(RowCode::Kind::load, 0),
          {rows.magnitude.exponent + matrix_exponent,
           rows.magnitude.size + matrix_exponent + Float32Scaling::target_exponent}};
}

Formula::Value Formula::read(const Vector& vector) {
  Operand& operand = operand_for(vector, Access::read);
  if (!operand.value) {
    operand.value = {add_step(RowCode::Kind::load, operand.array), operand.rows->magnitude};
  }
  return *operand.value;
}

Formula::Value Formula::sum(std::span<const Part> parts, std::optional<double> size) {
  double largest = -INFINITY;
  for (const auto& [weight, value] : parts) {
    const double gain = std::isfinite(weight) ? std::log2(std::abs(weight)) : 0;
    largest = std::max(largest, gain + value.magnitude.size);
  }
  const Value result{code_.registers++, Magnitude::of_size(size.value_or(largest))};
  bool first = true;
  for (const auto& [weight, value] : parts) {
    if (weight == 0) continue;
    const int place = std::exchange(first, false) ? result.place : scratch_place;
    const int shift = value.magnitude.exponent - result.magnitude.exponent;
    code_.steps.push_back(
        {RowCode::Kind::scale, place, value.place, static_cast<int>(code_.factors.size())});
    code_.factors.push_back(
        value.magnitude.is_zero() ? 0 : static_cast<float>(std::ldexp(weight, shift)));
    if (place == scratch_place) {
      code_.steps.push_back({RowCode::Kind::add, result.place, result.place, place});
    }
  }
  if (first) code_.steps.push_back({RowCode::Kind::clear, result.place});
  return result;
}

Formula::Value Formula::times(Value a, Value b) {
  return {add_step(RowCode::Kind::multiply, a.place, b.place),
          {a.magnitude.exponent + b.magnitude.exponent, a.magnitude.size + b.magnitude.size}};
}

Formula::Part Formula::times(RowFactors factors, Value value) {
  if (!factors.of_row) return {factors.of_all, value};
  return {1, times(read(*factors.of_row), value)};
}

void Formula::write(Vector& vector, Value value) {
  Operand& operand = operand_for(vector, Access::overwrite);
  code_.steps.push_back({RowCode::Kind::store, operand.array, value.place});
  operand.value = value;
  operand.written = true;
}

void Formula::dot(Value a, Value b) {
  code_.steps.push_back({RowCode::Kind::multiply, scratch_place, a.place, b.place});
  code_.steps.push_back({RowCode::Kind::total, code_.sums++, scratch_place});
  dots_.emplace_back(a, b);
}

std::vector<double> Formula::run() {
  // A tile's loads go first, so that none waits behind the store of a result.
  std::stable_partition(code_.steps.begin(), code_.steps.end(),
                        [](const RowCode::Step& step) { return step.kind == RowCode::Kind::load; });
  const auto x = std::ranges::find(operands_, multiplied_, &Operand::rows);
  std::vector<double> sums =
      product_ ? card_->run(code_, *product_, x == operands_.end() ? -1 : x->array)
               : card_->run(code_, rows_);
  for (const Operand& operand : operands_) {
    Magnitude& magnitude = operand.rows->magnitude;
    if (operand.written) magnitude = operand.value->magnitude;
    for (std::size_t i = 0; i < sums.size(); ++i) {
      const int place = operand.value->place;
      if (dots_[i].first.place != place || dots_[i].second.place != place) continue;
      if (magnitude.is_zero() || !std::isfinite(sums[i])) continue;
      magnitude.size = magnitude.exponent + std::max(std::log2(sums[i]) / 2, vanishing_size);
    }
    const auto visitor =
        std::ranges::find(visitors_, operand.rows, [](Visitor& each) { return &each.rows; });
    if (!operand.written || visitor == visitors_.end()) continue;
    std::ranges::copy(operand.rows->on_host(Access::read),
                      const_cast<Vector*>(visitor->vector)->on_host_to_overwrite().begin());
  }
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const auto& [a, b] = dots_[i];
    sums[i] = std::ldexp(sums[i], a.magnitude.exponent + b.magnitude.exponent);
  }
  return sums;
}

std::vector<double> Finish::sweep(const std::shared_ptr<Card>& card, Multiplier& matrix,
                                  const Vector& x, Vector& y, const Steps& steps) {
  Finish finish(card, y, steps);
  matrix.sweep(x, y, finish);
  return std::move(finish.sums_);
}

void Finish::complete(Formula& formula, Formula::Value product) {
  steps_(formula, product);
  sums_ = formula.run();
}

void Finish::after(int, RowRange) {
  Formula formula(card_, y_.size());
  complete(formula, formula.read(y_));
}

}  // namespace diasolve::tensor
