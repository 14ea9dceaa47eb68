#include "solver/petsc/ksp_operator.hpp"

#include "solver/petsc/aijdia.hpp"
#include "solver/petsc/options.hpp"
#include "support/agreement.hpp"

namespace diasolve {

void KspOperator::ByPetsc::multiply(const Vector& x, Vector& y) {
  window->show(x, y, [&](Vec in, Vec out) {
    check((transposed ? MatMultTranspose : MatMult)(matrix, in, out));
  });
}

void KspOperator::follow(KSP ksp) {
  const MPI_Comm comm = comm_of(ksp);
  Mat matrix = nullptr;
  Vec b = nullptr;
  check(KSPGetOperators(ksp, &matrix, nullptr));
  check(KSPGetRhs(ksp, &b));
  if (!window_) window_.emplace(b);
  if (is_aij(matrix) && !on_any_rank(comm, !multiplies_by_its_entries(matrix))) {
    if (!own_shell_ || wrapped_by(own_shell_)->followed() != matrix) {
      own_shell_ = create_shell(
          std::make_shared<DeviceMatrix>(matrix, device_from_options(comm, prefix_of(ksp))),
          ShellUse::checked);
    }
    copy_null_spaces(matrix, own_shell_);
    matrix = own_shell_;
  }
  if (const auto device = wrapped_by(matrix); device != device_) {
    device_ = device;
    weights_.reset();
  }
  if (!device_ && !own_space_)
    own_space_.emplace(comm, share_of(b), on_host(device_from_options(comm, prefix_of(ksp))));

  const bool transposed = solves_transpose(ksp);
  system_ = device_ && !transposed && !was_changed(matrix) ? &device_->system() : nullptr;
  if (system_) device_->operators().fast().plan();
  fast_.matrix = Owned<Mat>::share(matrix);
  fast_.device = device_.get();
  exact_.matrix = device_ && !system_ ? exact_twin(matrix) : Owned<Mat>::share(matrix);
  fast_.transposed = exact_.transposed = transposed;
  fast_.window = exact_.window = &*window_;
}

Operator& KspOperator::fast() {
  if (system_) return device_->operators().fast();
  return fast_;
}

Operator& KspOperator::exact() {
  if (system_) return device_->operators().exact();
  return exact_;
}

Operator& KspOperator::fall_back() {
  device_->operators().fall_back();
  return fast();
}

const RowWeights& KspOperator::weights() {
  if (!system_) {
    weighed_ = {};
    return weights_.emplace();
  }
  if (!weights_ || weighed_ != system_->revision()) weights_.emplace(*system_);
  weighed_ = system_->revision();
  return *weights_;
}

}  // namespace diasolve
