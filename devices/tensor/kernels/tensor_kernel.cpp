#include "devices/tensor/kernels/tensor_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace diasolve::tensor {
namespace {

std::string describe_storage(const PackedMatrix& packed, const Layout& layout, int tasks) {
  std::string text =
      fmt::format("float32 diagonals in {} tiles, for {} tasks", packed.tiles.size(), tasks);
  if (layout.remainder_entries == 0) return text;
  return fmt::format("{}; {} entries go to the scalar unit", text, layout.remainder_entries);
}

}  // namespace

TensorKernel::TensorKernel(const CsrView& matrix, Plan plan, Layout layout,
                           const ProgramOptions& options, std::shared_ptr<Card> card,
                           Prepare prepare)
    : SimulatedKernel(std::move(plan), card->simulation(), card->link()),
      card_(std::move(card)),
      layout_(std::move(layout)),
      options_(options),
      prepare_(std::move(prepare)) {
  refresh(matrix);
}

std::int64_t TensorKernel::load(const CsrView& scaled) {
  program_.reset();
  row_factors_.reset();
  program_ = std::make_unique<ProductProgram>(layout_, scaled, card_->machine(), options_);
  const PackedMatrix& packed = program_->packed();
  packed_plan().storage = describe_storage(packed, layout_, program_->tasks());
  packed_plan().bytes = packed.bytes();
  packed_plan().padding = std::ssize(packed.values) - scaled.nonzeros();
  return packed.bytes();
}

SimulatedCost TensorKernel::simulate(std::span<const float> x, std::span<float> y) {
  return run_observed(x, y, {});
}

void TensorKernel::trace(std::span<const float> x, std::span<float> y, Timeline& timeline) {
  run_observed(x, y, tracer(card_->machine(), timeline));
}

void TensorKernel::replay(std::span<const float> x, std::span<float> y) {
  send(x);
  program_->replay();
  receive(y);
}

SimulatedCost TensorKernel::run_observed(std::span<const float> x, std::span<float> y,
                                         const Observer& observer) {
  send(x);
  SimulatedCost cost = run(card_->machine(), program_->launch(), program_->global(), observer);
  receive(y);
  return cost;
}

void TensorKernel::send(std::span<const float> x) {
  std::ranges::copy(x, program_->packed().x.begin() + program_->packed().margin);
}

void TensorKernel::receive(std::span<float> y) {
  std::copy_n(program_->packed().y.begin(), y.size(), y.begin());
}

void TensorKernel::couple(const CsrView& foreign, std::span<const Index> sent_rows) {
  foreign_entries_ = foreign;
  sent_rows_ = sent_rows;
  if (foreign_) foreign_->refresh(foreign);
}

Formula::Value TensorKernel::product(Formula& formula, const Vector& x) {
  card_->transfer(take_upload());
  const int highest = scaling().highest_exponent();
  Formula::Value value = formula.multiply(*program_, x, highest);
  if (program_->packed().values.empty()) value.magnitude = {};
  if (scaling().rows_are_alike()) return value;
  if (!row_factors_) {
    row_factors_ = zeros_on(card_, layout_.rows);
    std::ranges::transform(scaling().row_exponents(), row_factors_->on_host().begin(),
                           [highest](int own) { return std::ldexp(1.0, own - highest); });
  }
  return formula.times(formula.read(*row_factors_), value);
}

void TensorKernel::multiply(const Vector& x, Vector& y, const Trade* trade, SweepWork* work) {
  if (work) work->before(0, {0, y.size()});
  std::vector<double> sent(trade ? sent_rows_.size() : 0);
  if (trade) x.read_rows(sent_rows_, sent);

  std::optional<Formula> formula(std::in_place, card_, y.size());
  Formula::Value value = product(*formula, x);
  // The ghosts' entries take a second launch, so that the first need not wait for them.
  const bool coupled = trade && foreign_entries_.nonzeros() > 0;
  if (coupled) {
    formula->write(y, formula->sum({{1, value}}));
    formula->run();
  }
  const Vector ghosts = read_only(trade ? (*trade)(sent) : std::span<const double>());
  if (coupled) {
    if (!foreign_) foreign_ = prepare_(foreign_entries_);
    formula.emplace(foreign_->card_, y.size());
    value = foreign_->product(*formula, ghosts);
    value = formula->sum({{1, formula->read(y)}, {1, value}});
  }
  if (auto* finish = dynamic_cast<Finish*>(work)) return finish->complete(*formula, value);
  formula->write(y, formula->sum({{1, value}}));
  formula->run();
  if (work) work->after(0, {0, y.size()});
}

}  // namespace diasolve::tensor
