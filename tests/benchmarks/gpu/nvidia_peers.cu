#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime.h>
#include <cusparse.h>
#include <nvrtc.h>

#include <algorithm>
#include <memory>
#include <stdexcept>

#include "devices/gpu/runtime/cuda_api.hpp"
#include "tests/benchmarks/gpu/nvidia_peers.hpp"

namespace diasolve {
namespace {

// The product declares NVIDIA's calls by itself. Here they meet the real headers.
template <class Result, class... Theirs, class... Ours>
constexpr bool passes_alike(Result (*)(Theirs...), int (*)(Ours...)) {
  return sizeof(Result) == sizeof(int) && ((sizeof(Theirs) == sizeof(Ours)) && ...);
}
#define DIASOLVE_COMPARE(name, ...)                                 \
  static_assert(passes_alike(static_cast<decltype(&name)>(nullptr), \
                             static_cast<int (*)(__VA_ARGS__)>(nullptr)));
DIASOLVE_CUDA_CALLS(DIASOLVE_COMPARE)
DIASOLVE_NVRTC_CALLS(DIASOLVE_COMPARE)
static_assert(gpu::cuda_out_of_memory == CUDA_ERROR_OUT_OF_MEMORY &&
              gpu::cuda_major_attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR &&
              gpu::cuda_minor_attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);

void ok(int status) {
  if (status != 0) throw std::runtime_error("a CUDA call failed: " + std::to_string(status));
}

constexpr double one = 1;
constexpr double zero = 0;
constexpr auto int32 = CUSPARSE_INDEX_32I;
constexpr auto from_0 = CUSPARSE_INDEX_BASE_ZERO;
constexpr auto plain = CUSPARSE_OPERATION_NON_TRANSPOSE;

/// Owns arrays on the card.
class Arena {
 public:
  void* allocate(std::size_t bytes) {
    void* memory = nullptr;
    ok(cudaMalloc(&memory, std::max<std::size_t>(bytes, 1)));
    return arrays_.emplace_back(memory, cudaFree).get();
  }

  template <class Range>
  auto* upload(const Range& values) {
    const std::size_t bytes = std::span(values).size_bytes();
    void* memory = allocate(bytes);
    ok(cudaMemcpy(memory, values.data(), bytes, cudaMemcpyHostToDevice));
    return static_cast<typename Range::value_type*>(memory);
  }

 private:
  std::vector<std::shared_ptr<void>> arrays_;
};

std::vector<double> download(const double* vector, Index size) {
  std::vector<double> values(size);
  ok(cudaMemcpy(values.data(), vector, size * sizeof(double), cudaMemcpyDeviceToHost));
  return values;
}

cusparseSpMatDescr_t as_csr(const CsrView& matrix, Arena& arena) {
  cusparseSpMatDescr_t made = nullptr;
  ok(cusparseCreateCsr(&made, matrix.rows, matrix.columns, matrix.nonzeros(),
                       arena.upload(matrix.row_starts), arena.upload(matrix.column_indices),
                       arena.upload(matrix.values), int32, int32, from_0, CUDA_R_64F));
  return made;
}

/// Null where the padding would be more than the entries.
cusparseSpMatDescr_t as_sliced_ell(const CsrView& matrix, Arena& arena) {
  constexpr Index height = 32;
  std::vector<Index> starts{0};
  std::vector<Index> columns;
  std::vector<double> values;
  for (Index first = 0; first < matrix.rows; first += height) {
    const Index last = std::min(first + height, matrix.rows);
    Index width = 0;
    for (Index row = first; row < last; ++row) width = std::max(width, matrix.row_length(row));
    const std::size_t size = columns.size() + std::size_t{height} * width;
    if (size > 2 * matrix.values.size()) return nullptr;
    columns.resize(size, -1);
    values.resize(size);
    for (Index row = first; row < last; ++row) {
      for (Index k = 0; k < matrix.row_length(row); ++k) {
        const Index place = starts.back() + k * height + row - first;
        columns[place] = matrix.column_indices[matrix.row_starts[row] + k];
        values[place] = matrix.values[matrix.row_starts[row] + k];
      }
    }
    starts.push_back(static_cast<Index>(size));
  }
  cusparseSpMatDescr_t made = nullptr;
  ok(cusparseCreateSlicedEll(&made, matrix.rows, matrix.columns, matrix.nonzeros(), starts.back(),
                             height, arena.upload(starts), arena.upload(columns),
                             arena.upload(values), int32, int32, from_0, CUDA_R_64F));
  return made;
}

struct Multiply {
  std::string name;
  std::function<void()> start;
};

std::vector<Multiply> multiplies(const CsrView& matrix, double* x, double* y, Arena& arena) {
  static cusparseHandle_t handle = nullptr;
  if (!handle) ok(cusparseCreate(&handle));
  cusparseDnVecDescr_t from = nullptr;
  cusparseDnVecDescr_t to = nullptr;
  ok(cusparseCreateDnVec(&from, matrix.columns, x, CUDA_R_64F));
  ok(cusparseCreateDnVec(&to, matrix.rows, y, CUDA_R_64F));
  std::vector<Multiply> all;
  const auto add = [&](const char* name, cusparseSpMatDescr_t a, cusparseSpMVAlg_t algorithm) {
    if (!a) return;
    const auto call = [=](auto function, auto last) {
      ok(function(handle, plain, &one, a, from, &zero, to, CUDA_R_64F, algorithm, last));
    };
    std::size_t bytes = 0;
    call(cusparseSpMV_bufferSize, &bytes);
    void* workspace = arena.allocate(bytes);
    if (algorithm != CUSPARSE_SPMV_SELL_ALG1) call(cusparseSpMV_preprocess, workspace);
    all.push_back({name, [=] { call(cusparseSpMV, workspace); }});
  };
  add("CSR 1", as_csr(matrix, arena), CUSPARSE_SPMV_CSR_ALG1);
  add("CSR 2", as_csr(matrix, arena), CUSPARSE_SPMV_CSR_ALG2);
  add("sliced ELL", as_sliced_ell(matrix, arena), CUSPARSE_SPMV_SELL_ALG1);
  return all;
}

}  // namespace

bool has_nvidia_card() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

std::vector<Contender> cusparse_multiplies(const CsrView& matrix, std::span<const double> x) {
  const auto arena = std::make_shared<Arena>();
  double* y = arena->upload(std::vector<double>(matrix.rows));
  std::vector<Contender> all;
  for (const Multiply& multiply : multiplies(matrix, arena->upload(x), y, *arena)) {
    const auto run = [arena, multiply] {
      multiply.start();
      ok(cudaDeviceSynchronize());
    };
    all.push_back({multiply.name, run, [=] { return download(y, matrix.rows); }});
  }
  return all;
}

std::vector<Contender> cublas_iterations(const CsrView& matrix, std::span<const double> b,
                                         std::span<const double> inverse_diagonal, int iterations) {
  static cublasHandle_t blas = nullptr;
  if (!blas) ok(cublasCreate(&blas));
  const Index n = matrix.rows;
  const auto arena = std::make_shared<Arena>();
  const auto new_vector = [&] { return arena->upload(b); };
  double *right = new_vector(), *x = new_vector(), *r = new_vector(), *z = new_vector();
  double *p = new_vector(), *q = new_vector(), *d = arena->upload(inverse_diagonal);
  const auto dot = [n](const double* u, const double* v) {
    double sum = 0;
    ok(cublasDdot(blas, n, u, 1, v, 1, &sum));
    return sum;
  };
  std::vector<Contender> all;
  for (const Multiply& multiply : multiplies(matrix, p, q, *arena)) {
    const auto run = [=, kept = arena] {
      ok(cudaMemset(x, 0, n * sizeof(double)));
      ok(cublasDcopy(blas, n, right, 1, r, 1));
      double earlier = 0;
      for (int iteration = 0; iteration < iterations; ++iteration) {
        ok(cublasDdgmm(blas, CUBLAS_SIDE_LEFT, n, 1, r, n, d, 1, z, n));
        const double rz = dot(r, z);
        const double beta = iteration == 0 ? 0 : rz / earlier;
        ok(cublasDgeam(blas, CUBLAS_OP_N, CUBLAS_OP_N, n, 1, &one, z, n, &beta, p, n, p, n));
        multiply.start();
        const double alpha = rz / dot(p, q);
        const double minus_alpha = -alpha;
        ok(cublasDaxpy(blas, n, &alpha, p, 1, x, 1));
        ok(cublasDaxpy(blas, n, &minus_alpha, q, 1, r, 1));
        dot(r, r);  // a solver must know when to stop
        earlier = rz;
      }
    };
    all.push_back({multiply.name, run, [=] { return download(x, n); }});
  }
  return all;
}

}  // namespace diasolve
