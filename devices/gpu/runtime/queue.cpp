#include "devices/gpu/runtime/queue.hpp"

#include "support/errors.hpp"

// The assembler embeds the kernels, so that a build by one compiler command needs no other tool.
// It finds them on the include path.
asm(R"(
  .pushsection .rodata
  .globl diasolve_kernel_source
  .hidden diasolve_kernel_source
diasolve_kernel_source:
  .incbin "devices/gpu/kernels/records.h"
  .incbin "devices/gpu/kernels/dialect.cl"
  .incbin "devices/gpu/kernels/sums.cl"
  .incbin "devices/gpu/kernels/rows.cl"
  .incbin "devices/gpu/kernels/vectors.cl"
  .incbin "devices/gpu/kernels/diagonals.cl"
  .incbin "devices/gpu/kernels/merge.cl"
  .incbin "devices/gpu/kernels/grid.cl"
  .byte 0
  .popsection
)");
extern "C" __attribute__((visibility("hidden"))) const char diasolve_kernel_source[];

namespace diasolve::gpu {

const char* kernel_source() { return diasolve_kernel_source; }

void fail(const std::string& call, int code, bool out_of_memory, const std::string& details) {
  if (out_of_memory) {
    throw InputError(
        "the GPU is out of memory; use more GPUs, end other programs on it, or use -dia_device "
        "host");
  }
  throw Error(ExitCode::fault, "the GPU's driver failed in " + call + " with code " +
                                   std::to_string(code) + (details.empty() ? "" : ": " + details));
}

}  // namespace diasolve::gpu
