#include "devices/gpu/vectors.hpp"

#include <algorithm>

namespace diasolve::gpu {
namespace {

/// Rows on a card, with a copy on the host from the time that it is first asked for.
class CardRows final : public DeviceRows {
 public:
  CardRows(const Link& link, Index rows) : on_card_(link, rows) {}

  const Link& link() const { return on_card_.link(); }

  std::span<double> on_host(Access access) override {
    on_host_.resize(on_card_.size());
    if (!host_is_current_ && access != Access::overwrite) on_card_.read(on_host_);
    host_is_current_ = true;
    card_is_current_ = card_is_current_ && access == Access::read;
    return on_host_;
  }

  Handle on_card(Access access) {
    if (!card_is_current_ && access != Access::overwrite) on_card_.write(on_host_);
    card_is_current_ = true;
    host_is_current_ = host_is_current_ && access == Access::read;
    return on_card_.handle();
  }

  void read_rows(std::span<const Index> rows, std::span<double> values) override {
    if (rows.empty()) return;
    read_.choose(link(), rows);
    move(link(), read_.values.count(), {read_.values.handle()},
         {on_card(Access::read), read_.list.handle()});
    read_.values.read(values);
  }

  void add_to_rows(std::span<const Index> rows, std::span<const double> values) override {
    if (rows.empty()) return;
    added_.choose(link(), rows);
    added_.values.write(values);
    move_and_add(link(), added_.values.count(), {on_card(Access::change), added_.list.handle()},
                 {added_.values.handle()});
  }

 private:
  /// Some rows, which stay on the card for as long as the same are asked for.
  struct Selection {
    void choose(const Link& link, std::span<const Index> wanted) {
      if (std::ranges::equal(rows, wanted)) return;
      rows.assign(wanted.begin(), wanted.end());
      list = Buffer<Index>(link, wanted);
      values = Buffer<double>(link, wanted.size());
    }

    std::vector<Index> rows;
    Buffer<Index> list;
    Buffer<double> values;
  };

  Selection read_;
  Selection added_;
  Buffer<double> on_card_;
  std::vector<double> on_host_;
  bool card_is_current_ = true;
  bool host_is_current_ = false;
};

class GpuVectorUnit final : public VectorUnit, public FusedWork {
 public:
  explicit GpuVectorUnit(const Link& link) : link_(link), tally_(link) {}

  Vector zeros(Index rows) override { return resident_zeros(link_, rows); }

  void combine(Vector& y, Term a, Term b, Term c) override {
    Operands operands(link_);
    const std::array terms{operands.read(a), operands.read(b), operands.read(c)};
    gpu::combine(link_, y.size(), operands.overwrite(y), terms[0], terms[1], terms[2]);
    operands.hand_back();
  }

  void scale_rows(Vector& y, RowFactors d, const Vector& x) override {
    Operands operands(link_);
    const Factors factors = operands.read(d);
    const Handle from = operands.read(x);
    move(link_, y.size(), {operands.overwrite(y)}, {from}, factors);
    operands.hand_back();
  }

  Dots dots(const Vector& a, const Vector& b) override {
    tally_.clear();
    Operands operands(link_);
    const Finish finish{.kind = finish_dots, .a = operands.read(a), .tally = &tally_};
    finish.launch(link_, "finish_rows", blocks_for(b.size()), b.size(), operands.read(b));
    const Tally::Sums sums = tally_.take();
    return {sums[3], sums[4]};
  }

  double advance(double alpha, const Vector& p, const Vector& q, Vector& x, Vector& r) override {
    Operands operands(link_);
    launch_advance(operands, {.alpha = alpha, .p = operands.read(p)}, q, x, r);
    return tally_.take()[0];
  }

  Dots multiply_and_dot(Multiplier& matrix, const Vector& x, const Vector& a, Vector& b) override {
    tally_.clear();
    const bool same = &a == &b;  // then a is not yet in memory when its row is finished
    const Tally::Sums sums = around(matrix, x, {finish_dots, &b, same ? &x : &a});
    return {sums[same ? 4 : 3], sums[4]};
  }

  double turn_and_multiply(Multiplier& matrix, double beta, const Vector& z, Vector& p,
                           Vector& q) override {
    combine(p, 1 * z, beta * p, {});
    return multiply_and_dot(matrix, p, p, q).ab;
  }

  CgSums advance_turn_and_multiply(Multiplier& matrix, double alpha, double beta, RowFactors d,
                                   Vector& x, Vector& r, Vector& p, Vector& q) override {
    Operands operands(link_);
    launch_advance(operands,
                   {.alpha = alpha,
                    .p = operands.change(p),
                    .turns = true,
                    .beta = beta,
                    .d = operands.read(d)},
                   q, x, r);
    const auto [rr, rz, zz, pq, zq, qq] = around(matrix, p, {finish_cg, &q, &p, &r, d});
    return {rr, rz, zz, pq, zq, qq};
  }

  double leap(Multiplier& matrix, RowFactors carry, RowFactors push, const Vector& previous,
              const Vector& x, Vector& next) override {
    tally_.clear();
    return around(matrix, x, {finish_leap, &next, &x, &previous, carry, push})[3];
  }

 private:
  /// A Finish, of vectors that may not yet be on the card.
  struct Pending {
    int kind = finish_nothing;
    Vector* y = nullptr;
    const Vector* a = nullptr;
    const Vector* b = nullptr;
    RowFactors f;
    RowFactors g;
  };

  void launch_advance(Operands& operands, Advance step, const Vector& q, Vector& x, Vector& r) {
    step.q = operands.read(q);
    step.x = operands.change(x);
    step.r = operands.change(r);
    tally_.clear();
    gpu::advance(link_, x.size(), step, tally_);
    tally_.start_second_part();
    operands.hand_back();
  }

  Tally::Sums around(Multiplier& matrix, const Vector& x, const Pending& pending) {
    pending_ = pending;
    matrix.sweep(x, *pending.y, *this);
    return sums_;
  }

  Finish fuse(Operands& operands) override {
    return {.kind = pending_.kind,
            .a = operands.read(*pending_.a),
            .b = pending_.b ? operands.read(*pending_.b) : nullptr,
            .f = operands.read(pending_.f),
            .g = operands.read(pending_.g),
            .tally = &tally_};
  }

  void collect() override { sums_ = tally_.take(); }

  // Blocks run in no order, so x must be whole before the multiply is launched.
  void before(int, RowRange) override {}
  void after(int, RowRange) override {
    Operands operands(link_);
    Vector& y = *pending_.y;
    const Handle rows = pending_.kind == finish_leap ? operands.change(y) : operands.read(y);
    fuse(operands).launch(link_, "finish_rows", blocks_for(y.size()), y.size(), rows);
    operands.hand_back();
    collect();
  }

  Link link_;
  Tally tally_;
  Pending pending_;
  Tally::Sums sums_{};
};

}  // namespace

Vector resident_zeros(const Link& link, Index rows) {
  auto resident = std::make_shared<CardRows>(link, rows);
  combine(link, rows, resident->on_card(Access::overwrite));
  return {rows, std::move(resident)};
}

Handle Operands::find(const Vector& vector, Access access) {
  auto* resident = dynamic_cast<CardRows*>(vector.device_rows());
  if (resident && resident->link().reaches_card_of(link_)) return resident->on_card(access);
  visitors_.push_back({Buffer<double>(link_, vector.size()),
                       access == Access::read ? nullptr : const_cast<Vector*>(&vector)});
  if (access != Access::overwrite) visitors_.back().rows.write(vector.on_host());
  return visitors_.back().rows.handle();
}

void Operands::hand_back() {
  for (const Visitor& visitor : visitors_) {
    if (visitor.changed) visitor.rows.read(visitor.changed->on_host_to_overwrite());
  }
}

std::unique_ptr<VectorUnit> make_vector_unit(const Link& link) {
  return std::make_unique<GpuVectorUnit>(link);
}

}  // namespace diasolve::gpu
