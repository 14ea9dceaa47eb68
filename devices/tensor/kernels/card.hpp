#pragma once

#include <map>
#include <memory>

#include "devices/simulated/simulated_kernel.hpp"
#include "devices/tensor/kernels/row_code.hpp"

namespace diasolve::tensor {

/// A machine behind its link. It runs the work on the vectors that it keeps, and adds the cost to
/// the request's `resident_cost`.
class Card {
 public:
  Card(Machine machine, HostLink link, bool double_buffering, const KernelRequest& request);

  const Machine& machine() const { return machine_; }
  HostLink link() const { return link_; }
  Simulation simulation() const { return simulation_; }

  /// One transfer, either way. The link's engine can gather and scatter.
  void transfer(std::int64_t bytes);

  /// Gives the code's sums.
  std::vector<double> run(const RowCode& code, Index rows);
  /// The same after a product, as RowProgram describes. A card runs only one matrix's products.
  std::vector<double> run(const RowCode& code, ProductProgram& product, int x_array);

 private:
  /// All that a launch's cost depends on.
  struct Shape {
    enum class Work { rows, product, both } work;
    Index rows = 0;
    int x_array = -1;
    std::vector<RowCode::Step> steps;

    auto operator<=>(const Shape&) const = default;
  };

  template <class Simulate, class Replay>
  void launch(const Shape& shape, Simulate simulate, Replay replay);
  std::vector<double> fetch_sums(const RowCode& code, const RowProgram& program);

  Machine machine_;
  HostLink link_;
  bool double_buffering_;
  Simulation simulation_;
  std::shared_ptr<SimulatedCost> spent_;
  std::map<Shape, SimulatedCost> known_;
};

}  // namespace diasolve::tensor
