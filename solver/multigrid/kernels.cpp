// Highway compiles this file once for each instruction set, by including it again.

#include "solver/multigrid/kernels.hpp"

#include <string>

#include "devices/host/simd.hpp"
#include "support/errors.hpp"

#define HWY_DISABLED_TARGETS (~(HWY_AVX3 | HWY_AVX2 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "solver/multigrid/kernels.cpp"
#include <hwy/foreach_target.h>

#include "solver/multigrid/cycle_kernels-inl.hpp"
#include "solver/multigrid/setup_kernels-inl.hpp"

namespace diasolve::multigrid::HWY_NAMESPACE {

constexpr Kernels kernels{.narrow = narrow,
                          .widen = widen,
                          .forward = forward,
                          .backward = backward,
                          .residual = residual,
                          .add_line = add_line,
                          .add_products = add_products,
                          .restrict_line = restrict_line,
                          .interpolate_line = interpolate_line,
                          .spread = spread,
                          .deinterleave = deinterleave,
                          .weigh = weigh,
                          .galerkin = galerkin,
                          .negate_product = negate_product,
                          .invert_pivots = invert_pivots};

}  // namespace diasolve::multigrid::HWY_NAMESPACE

#if HWY_ONCE
namespace diasolve::multigrid {

const Kernels& kernels_for(std::string_view instruction_set) {
  for (const host::InstructionSet& set : host::instruction_sets()) {
    if (instruction_set != "auto" && instruction_set != set.name) continue;
    const Kernels* wide = nullptr;
    if (set.name == "avx512") wide = HWY_CHOOSE_AVX3(kernels);
    if (set.name == "avx2") wide = HWY_CHOOSE_AVX2(kernels);
    return wide != nullptr ? *wide : HWY_STATIC_DISPATCH(kernels);
  }
  throw InputError("this processor has no instruction set named " + std::string(instruction_set));
}

}  // namespace diasolve::multigrid
#endif
