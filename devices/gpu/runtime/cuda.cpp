// The kernels through NVIDIA's own driver, for a machine whose OpenCL is missing or slower.

#include <array>
#include <map>

#include "devices/gpu/records.hpp"
#include "devices/gpu/runtime/cuda_api.hpp"
#include "devices/gpu/runtime/library.hpp"
#include "devices/gpu/runtime/queue.hpp"
#include "support/errors.hpp"

namespace diasolve::gpu {
namespace {

#define DIASOLVE_FIND(name, ...) \
  int (*const name)(__VA_ARGS__) = library.find<int(__VA_ARGS__)>(#name);
struct Driver {
  Library library{"libcuda.so.1"};
  DIASOLVE_CUDA_CALLS(DIASOLVE_FIND)
};
struct Compiler {
  Library library{"libnvrtc.so", "libnvrtc.so.13", "libnvrtc.so.12", "libnvrtc.so.11.2",
                  "/usr/local/cuda/lib64/libnvrtc.so"};
  DIASOLVE_NVRTC_CALLS(DIASOLVE_FIND)
};
#undef DIASOLVE_FIND

const Driver& driver() {
  static const Driver functions;
  return functions;
}

void check_cuda(int code, const char* call) {
  if (code != 0) fail(call, code, code == cuda_out_of_memory);
}

/// Makes a context current for a while, since the program may work in another.
class Current {
 public:
  explicit Current(void* context) { driver().cuCtxPushCurrent_v2(context); }
  Current(const Current&) = delete;
  ~Current() {
    void* context = nullptr;
    driver().cuCtxPopCurrent_v2(&context);
  }
};

/// On the default stream of the card's primary context, which it holds as long as the process.
class CudaQueue final : public Queue {
 public:
  explicit CudaQueue(int device) {
    const auto attribute = [&](int name) {
      int value = 0;
      check_cuda(driver().cuDeviceGetAttribute(&value, name, device), "cuDeviceGetAttribute");
      return value;
    };
    const std::string code =
        compile_for_cuda(10 * attribute(cuda_major_attribute) + attribute(cuda_minor_attribute));
    check_cuda(driver().cuDevicePrimaryCtxRetain(&context_, device), "cuDevicePrimaryCtxRetain");
    const Current current(context_);
    check_cuda(driver().cuModuleLoadData(&module_, code.data()), "cuModuleLoadData");
  }

  Handle allocate(std::size_t bytes) override {
    const Current current(context_);
    Handle memory = nullptr;
    check_cuda(driver().cuMemAlloc_v2(&memory, bytes), "cuMemAlloc");
    return memory;
  }
  void release(Handle memory) noexcept override {
    const Current current(context_);
    driver().cuStreamSynchronize(nullptr);
    driver().cuMemFree_v2(memory);
  }

  void write(Handle memory, std::span<const std::byte> bytes) override {
    const Current current(context_);
    check_cuda(driver().cuMemcpyHtoD_v2(memory, bytes.data(), bytes.size()), "cuMemcpyHtoD");
  }
  void read(Handle memory, std::span<std::byte> bytes) override {
    const Current current(context_);
    check_cuda(driver().cuMemcpyDtoH_v2(bytes.data(), memory, bytes.size()), "cuMemcpyDtoH");
  }

  void launch(const char* name, std::size_t blocks, std::span<const Argument> given) override {
    const Current current(context_);
    void*& kernel = kernels_[name];
    if (!kernel) check_cuda(driver().cuModuleGetFunction(&kernel, module_, name), name);
    values_.clear();
    for (const Argument& argument : given) values_.push_back(const_cast<void*>(argument.value));
    check_cuda(driver().cuLaunchKernel(kernel, static_cast<unsigned>(blocks), 1, 1, block_threads,
                                       1, 1, 0, nullptr, values_.data(), nullptr),
               name);
  }
  void flush() override {}
  void wait() override {
    const Current current(context_);
    check_cuda(driver().cuStreamSynchronize(nullptr), "cuStreamSynchronize");
  }

 private:
  void* context_ = nullptr;
  void* module_ = nullptr;
  std::map<std::string_view, void*> kernels_;
  std::vector<void*> values_;
};

}  // namespace

std::string compile_for_cuda(int capability) {
  static const Compiler compiler;
  if (!compiler.library.is_whole()) {
    throw InputError(
        "a GPU through CUDA needs libnvrtc.so, of the CUDA toolkit; put its folder on "
        "LD_LIBRARY_PATH, or install NVIDIA's OpenCL driver");
  }
  void* program = nullptr;
  int code = compiler.nvrtcCreateProgram(&program, kernel_source(), "kernels", 0, nullptr, nullptr);
  if (code != 0) fail("nvrtcCreateProgram", code, false);
  const std::string target = "--gpu-architecture=sm_" + std::to_string(capability);
  const char* option = target.c_str();
  code = compiler.nvrtcCompileProgram(program, 1, &option);
  std::size_t size = 0;
  (code == 0 ? compiler.nvrtcGetCUBINSize : compiler.nvrtcGetProgramLogSize)(program, &size);
  std::string result(size, '\0');
  (code == 0 ? compiler.nvrtcGetCUBIN : compiler.nvrtcGetProgramLog)(program, result.data());
  compiler.nvrtcDestroyProgram(&program);
  if (code != 0) fail("nvrtcCompileProgram", code, false, result);
  return result;
}

std::vector<Card> cuda_cards() {
  std::vector<Card> cards;
  int count = 0;
  if (!driver().library.is_whole() || driver().cuInit(0) != 0) return cards;
  driver().cuDeviceGetCount(&count);
  for (int number = 0, device = 0; number < count; ++number) {
    if (driver().cuDeviceGet(&device, number) != 0) continue;
    std::array<char, 256> name{};
    std::size_t memory = 0;
    driver().cuDeviceGetName(name.data(), name.size() - 1, device);
    driver().cuDeviceTotalMem_v2(&memory, device);
    cards.push_back({.name = name.data(),
                     .api = "cuda",
                     .platform = "CUDA",
                     .memory = static_cast<std::int64_t>(memory),
                     .open = [device] { return std::make_unique<CudaQueue>(device); }});
  }
  return cards;
}

}  // namespace diasolve::gpu
