#include <algorithm>
#include <utility>

#include "devices/host/kernels.hpp"
#include "devices/host/large_vector.hpp"
#include "devices/host/schedule.hpp"
#include "devices/host/vector_loops.hpp"

namespace diasolve::host {
namespace {

/// Loops write only through the operands that their formulas assign to.
double* rows_of(const Vector& vector) { return const_cast<double*>(vector.on_host().data()); }
double* rows_of(Vector& vector) { return vector.on_host().data(); }
const double* rows_of(RowFactors factors) {
  return factors.of_row ? rows_of(*factors.of_row) : nullptr;
}

struct Pass {
  VectorLoop loop = nullptr;
  Operands operands;
};

class HostVectorUnit final : public VectorUnit, SweepWork {
 public:
  explicit HostVectorUnit(const Execution& execution)
      : loops_(vector_loops(execution.instructions.name)), parts_(execution.threads) {}

  Vector zeros(Index rows) override {
    const std::size_t bytes = sizeof(double) * rows;
    const std::shared_ptr<void> memory(allocate_large(bytes),
                                       [bytes](void* held) { free_large(held, bytes); });
    Vector vector({static_cast<double*>(memory.get()), static_cast<std::size_t>(rows)}, memory);
    // Each page then lies beside the thread that will use it.
    combine(vector, {}, {}, {});
    return vector;
  }

  void combine(Vector& y, Term a, Term b, Term c) override {
    alone(y.size(), combination(y, {a, b, c}));
  }

  void scale_rows(Vector& y, RowFactors d, const Vector& x) override {
    alone(y.size(), {loops_.scale_rows,
                     {.x = rows_of(y),
                      .inputs = {rows_of(x)},
                      .weights = {d.of_all},
                      .factors = {rows_of(d)}}});
  }

  Dots dots(const Vector& a, const Vector& b) override {
    const Sums sums = alone(a.size(), dot_products(a, b));
    return {sums[0], sums[1]};
  }

  double advance(double alpha, const Vector& p, const Vector& q, Vector& x, Vector& r) override {
    const Operands operands{
        .x = rows_of(x), .r = rows_of(r), .inputs = {rows_of(p), rows_of(q)}, .weights = {alpha}};
    return alone(x.size(), {loops_.advance, operands})[0];
  }

  Dots multiply_and_dot(Multiplier& matrix, const Vector& x, const Vector& a, Vector& b) override {
    const Sums sums = around(matrix, x, b, {}, dot_products(a, b));
    return {sums[3], sums[4]};
  }

  double turn_and_multiply(Multiplier& matrix, double beta, const Vector& z, Vector& p,
                           Vector& q) override {
    return around(matrix, p, q, combination(p, {1 * z, beta * p, {}}), dot_products(p, q))[3];
  }

  CgSums advance_turn_and_multiply(Multiplier& matrix, double alpha, double beta, RowFactors d,
                                   Vector& x, Vector& r, Vector& p, Vector& q) override {
    const Operands operands{
        rows_of(x), rows_of(r), rows_of(p), rows_of(q), {}, {d.of_all, alpha, beta}, {rows_of(d)}};
    const auto [rr, rz, zz, pq, zq, qq] =
        around(matrix, p, q, {loops_.advance_and_turn, operands}, {loops_.sum_products, operands});
    return {rr, rz, zz, pq, zq, qq};
  }

  double leap(Multiplier& matrix, RowFactors carry, RowFactors push, const Vector& previous,
              const Vector& x, Vector& next) override {
    const Operands operands{.x = rows_of(next),
                            .inputs = {rows_of(x), rows_of(previous)},
                            .weights = {carry.of_all, push.of_all},
                            .factors = {rows_of(carry), rows_of(push)}};
    return around(matrix, x, next, {}, {loops_.leap, operands})[3];
  }

 private:
  /// Three of the pass before a multiply, and three of the one after.
  using Sums = std::array<double, 6>;
  struct alignas(64) Part {  // a cache line each, as every thread writes its own
    Sums sums{};
  };

  Pass combination(Vector& y, const std::array<Term, 3>& terms) const {
    Pass pass{loops_.combine};
    std::size_t count = 0;
    for (const Term& term : terms) {
      if (term.weight == 0) continue;
      pass.operands.weights[count] = term.weight;
      pass.operands.inputs[count++] = rows_of(*term.vector);
    }
    pass.operands.x = y.on_host_to_overwrite().data();  // after any read of y
    return pass;
  }

  Pass dot_products(const Vector& a, const Vector& b) const {
    return {loops_.dots, {.inputs = {rows_of(a), rows_of(b)}}};
  }

  Sums alone(Index rows, const Pass& pass) {
    for_each_share(static_cast<int>(parts_.size()), rows,
                   [&](int thread, RowRange share) { run(pass, thread, share, 0); });
    return take_sums();
  }

  Sums around(Multiplier& matrix, const Vector& x, Vector& y, const Pass& first, const Pass& last) {
    before_ = first;
    after_ = last;
    matrix.sweep(x, y, *this);
    return take_sums();
  }

  void before(int thread, RowRange rows) override { run(before_, thread, rows, 0); }
  void after(int thread, RowRange rows) override { run(after_, thread, rows, 3); }

  void run(const Pass& pass, int thread, RowRange rows, std::size_t first_sum) {
    if (!pass.loop) return;
    for (const double sum : pass.loop(pass.operands, rows)) parts_[thread].sums[first_sum++] += sum;
  }

  Sums take_sums() {
    Sums total{};
    for (Part& part : parts_) {
      std::ranges::transform(total, std::exchange(part.sums, {}), total.begin(), std::plus());
    }
    return total;
  }

  const VectorLoops& loops_;
  std::vector<Part> parts_;
  Pass before_;
  Pass after_;
};

}  // namespace

std::unique_ptr<VectorUnit> make_vector_unit(const Execution& execution) {
  return std::make_unique<HostVectorUnit>(execution);
}

}  // namespace diasolve::host
