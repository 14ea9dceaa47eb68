#pragma once

#include "devices/tensor/kernels/formula.hpp"

namespace diasolve::tensor {

/// One matrix on a card. It multiplies the host's vectors as every simulator does, and the card's
/// own where they lie.
class TensorKernel final : public SimulatedKernel, public ResidentKernel {
 public:
  /// Plans another matrix for the same device.
  using Prepare = std::function<std::unique_ptr<TensorKernel>(const CsrView& matrix)>;

  TensorKernel(const CsrView& matrix, Plan plan, Layout layout, const ProgramOptions& options,
               std::shared_ptr<Card> card, Prepare prepare);

  using SimulatedKernel::multiply;
  ResidentKernel* resident() override { return this; }
  void couple(const CsrView& foreign, std::span<const Index> sent_rows) override;
  void multiply(const Vector& x, Vector& y, const Trade* trade, SweepWork* work) override;

 private:
  std::int64_t load(const CsrView& scaled) override;
  SimulatedCost simulate(std::span<const float> x, std::span<float> y) override;
  void trace(std::span<const float> x, std::span<float> y, Timeline& timeline) override;
  void replay(std::span<const float> x, std::span<float> y) override;

  SimulatedCost run_observed(std::span<const float> x, std::span<float> y,
                             const Observer& observer);
  void send(std::span<const float> x);
  void receive(std::span<float> y);
  /// A x, with the rows' scaling undone.
  Formula::Value product(Formula& formula, const Vector& x);

  std::shared_ptr<Card> card_;
  Layout layout_;
  ProgramOptions options_;
  std::unique_ptr<ProductProgram> program_;
  std::optional<Vector> row_factors_;  // if the rows' exponents differ

  Prepare prepare_;
  CsrView foreign_entries_;
  std::span<const Index> sent_rows_;
  std::unique_ptr<TensorKernel> foreign_;  // planned at its first use
};

}  // namespace diasolve::tensor
