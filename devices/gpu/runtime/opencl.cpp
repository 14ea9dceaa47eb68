// The kernels through OpenCL 1.2.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <map>

#include "devices/gpu/records.hpp"
#include "devices/gpu/runtime/library.hpp"
#include "devices/gpu/runtime/queue.hpp"

namespace diasolve::gpu {
namespace {

struct OpenCl {
  Library library{"libOpenCL.so.1", "libOpenCL.so"};
#define DIASOLVE_FIND(name) \
  decltype(cl##name)* const name = library.find<decltype(cl##name)>("cl" #name)
  DIASOLVE_FIND(GetPlatformIDs);
  DIASOLVE_FIND(GetPlatformInfo);
  DIASOLVE_FIND(GetDeviceIDs);
  DIASOLVE_FIND(GetDeviceInfo);
  DIASOLVE_FIND(CreateContext);
  DIASOLVE_FIND(CreateCommandQueue);
  DIASOLVE_FIND(CreateProgramWithSource);
  DIASOLVE_FIND(BuildProgram);
  DIASOLVE_FIND(GetProgramBuildInfo);
  DIASOLVE_FIND(CreateKernel);
  DIASOLVE_FIND(SetKernelArg);
  DIASOLVE_FIND(EnqueueNDRangeKernel);
  DIASOLVE_FIND(CreateBuffer);
  DIASOLVE_FIND(ReleaseMemObject);
  DIASOLVE_FIND(EnqueueWriteBuffer);
  DIASOLVE_FIND(EnqueueReadBuffer);
  DIASOLVE_FIND(Flush);
  DIASOLVE_FIND(Finish);
#undef DIASOLVE_FIND
};

const OpenCl& cl() {
  static const OpenCl functions;
  return functions;
}

void check_opencl(cl_int code, const char* call) {
  if (code != CL_SUCCESS) fail(call, code, code == CL_MEM_OBJECT_ALLOCATION_FAILURE);
}

/// `query` takes the size, the place and the size's place, as all of OpenCL's do at their end.
template <class Query, class... Subject>
std::string text_of(Query query, Subject... subject) {
  std::size_t size = 0;
  query(subject..., 0, nullptr, &size);
  std::string text(size, '\0');
  query(subject..., size, text.data(), nullptr);
  return text.substr(0, text.find('\0'));
}

template <class Value>
Value property(cl_device_id device, cl_device_info name) {
  Value value{};
  cl().GetDeviceInfo(device, name, sizeof value, &value, nullptr);
  return value;
}

/// Its context lasts as long as the process.
class OpenClQueue final : public Queue {
 public:
  explicit OpenClQueue(cl_device_id device) {
    cl_int code = CL_SUCCESS;
    context_ = cl().CreateContext(nullptr, 1, &device, nullptr, nullptr, &code);
    check_opencl(code, "clCreateContext");
    queue_ = cl().CreateCommandQueue(context_, device, 0, &code);
    check_opencl(code, "clCreateCommandQueue");
    const char* source = kernel_source();
    program_ = cl().CreateProgramWithSource(context_, 1, &source, nullptr, &code);
    check_opencl(code, "clCreateProgramWithSource");
    code = cl().BuildProgram(program_, 1, &device, "-cl-std=CL1.2 -w", nullptr, nullptr);
    if (code != CL_SUCCESS) {
      fail("clBuildProgram", code, false,
           text_of(cl().GetProgramBuildInfo, program_, device, CL_PROGRAM_BUILD_LOG));
    }
  }

  Handle allocate(std::size_t bytes) override {
    cl_int code = CL_SUCCESS;
    cl_mem memory = cl().CreateBuffer(context_, CL_MEM_READ_WRITE, bytes, nullptr, &code);
    check_opencl(code == CL_INVALID_BUFFER_SIZE ? CL_MEM_OBJECT_ALLOCATION_FAILURE : code,
                 "clCreateBuffer");
    return memory;
  }
  void release(Handle memory) noexcept override {
    // A driver that still compiles or runs a kernel when the process ends may crash it.
    cl().Finish(queue_);
    cl().ReleaseMemObject(static_cast<cl_mem>(memory));
  }

  void write(Handle memory, std::span<const std::byte> bytes) override {
    check_opencl(cl().EnqueueWriteBuffer(queue_, static_cast<cl_mem>(memory), CL_TRUE, 0,
                                         bytes.size(), bytes.data(), 0, nullptr, nullptr),
                 "clEnqueueWriteBuffer");
  }
  void read(Handle memory, std::span<std::byte> bytes) override {
    check_opencl(cl().EnqueueReadBuffer(queue_, static_cast<cl_mem>(memory), CL_TRUE, 0,
                                        bytes.size(), bytes.data(), 0, nullptr, nullptr),
                 "clEnqueueReadBuffer");
  }

  void launch(const char* name, std::size_t blocks, std::span<const Argument> given) override {
    cl_kernel& kernel = kernels_[name];
    cl_int code = CL_SUCCESS;
    if (!kernel) kernel = cl().CreateKernel(program_, name, &code);
    check_opencl(code, name);
    for (cl_uint k = 0; k < given.size(); ++k) {
      check_opencl(cl().SetKernelArg(kernel, k, given[k].bytes, given[k].value), name);
    }
    const std::size_t threads = block_threads;
    const std::size_t all = blocks * threads;
    check_opencl(
        cl().EnqueueNDRangeKernel(queue_, kernel, 1, nullptr, &all, &threads, 0, nullptr, nullptr),
        name);
  }
  void flush() override { check_opencl(cl().Flush(queue_), "clFlush"); }
  void wait() override { check_opencl(cl().Finish(queue_), "clFinish"); }

 private:
  cl_context context_;
  cl_command_queue queue_;
  cl_program program_;
  std::map<std::string_view, cl_kernel> kernels_;
};

/// A list that fails, as that of a platform with no devices does, is empty.
template <class Item, class Query, class... Subject>
std::vector<Item> list_of(Query query, Subject... subject) {
  cl_uint count = 0;
  if (query(subject..., 0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<Item> items(count);
  if (query(subject..., count, items.data(), nullptr) != CL_SUCCESS) return {};
  return items;
}

}  // namespace

std::vector<Card> opencl_cards() {
  std::vector<Card> cards;
  if (!cl().library.is_whole()) return cards;
  for (cl_platform_id platform : list_of<cl_platform_id>(cl().GetPlatformIDs)) {
    for (cl_device_id device : list_of<cl_device_id>(cl().GetDeviceIDs, platform,
                                                     CL_DEVICE_TYPE_GPU | CL_DEVICE_TYPE_CPU)) {
      cards.push_back(
          {.name = text_of(cl().GetDeviceInfo, device, CL_DEVICE_NAME),
           .api = "opencl",
           .platform = text_of(cl().GetPlatformInfo, platform, CL_PLATFORM_NAME),
           .is_processor =
               (property<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_CPU) != 0,
           .has_double = property<cl_device_fp_config>(device, CL_DEVICE_DOUBLE_FP_CONFIG) != 0,
           .shares_host_memory = property<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) != 0,
           .memory = property<std::int64_t>(device, CL_DEVICE_GLOBAL_MEM_SIZE),
           .open = [device] { return std::make_unique<OpenClQueue>(device); }});
    }
  }
  return cards;
}

}  // namespace diasolve::gpu
