#include "devices/tensor/kernels/card.hpp"

namespace diasolve::tensor {

Card::Card(Machine machine, HostLink link, bool double_buffering, const KernelRequest& request)
    : machine_(std::move(machine)),
      link_(link),
      double_buffering_(double_buffering),
      simulation_(request.simulation),
      spent_(request.resident_cost ? request.resident_cost : std::make_shared<SimulatedCost>()) {}

void Card::transfer(std::int64_t bytes) {
  if (bytes == 0) return;
  spent_->link_bytes += bytes;
  spent_->link_seconds +=
      link_.latency_seconds + static_cast<double>(bytes) / link_.bytes_per_second;
}

template <class Simulate, class Replay>
void Card::launch(const Shape& shape, Simulate simulate, Replay replay) {
  auto known = known_.find(shape);
  if (known != known_.end() && simulation_ == Simulation::replay) {
    replay();
  } else {
    known = known_.insert_or_assign(shape, simulate()).first;
  }
  *spent_ += known->second;
}

std::vector<double> Card::run(const RowCode& code, Index rows) {
  if (rows == 0) return std::vector<double>(code.sums);
  RowProgram program(code, machine_, rows);
  launch(
      {Shape::Work::rows, rows, -1, code.steps},
      [&] { return program.simulate(double_buffering_); }, [&] { program.replay(); });
  return fetch_sums(code, program);
}

std::vector<double> Card::run(const RowCode& code, ProductProgram& product, int x_array) {
  const auto rows = static_cast<Index>(product.packed().y.size());
  if (rows == 0) return std::vector<double>(code.sums);
  if (!RowProgram::fits_beside(code, product)) {
    launch(
        {Shape::Work::product},
        [&] { return tensor::run(machine_, product.launch(), product.global()); },
        [&] { product.replay(); });
    return run(code, rows);
  }
  RowProgram program(code, machine_, product, x_array);
  launch(
      {Shape::Work::both, rows, x_array, code.steps},
      [&] { return program.simulate(double_buffering_); },
      [&] {
        product.replay();
        program.replay();
      });
  return fetch_sums(code, program);
}

std::vector<double> Card::fetch_sums(const RowCode& code, const RowProgram& program) {
  transfer(program.bytes_of_sums());
  std::vector<double> sums(code.sums);
  for (int which = 0; which < code.sums; ++which) sums[which] = program.sum(which);
  return sums;
}

}  // namespace diasolve::tensor
