#include "support/threads.hpp"

#include <exception>

namespace diasolve {

void for_each_thread(int threads, const std::function<void(int)>& work) {
  if (threads == 1) return work(0);
  std::exception_ptr failure;
#pragma omp parallel for num_threads(threads) schedule(static, 1)
  for (int thread = 0; thread < threads; ++thread) {
    try {
      work(thread);
    } catch (...) {
#pragma omp critical(diasolve_thread_failure)
      failure = std::current_exception();
    }
  }
  if (failure) std::rethrow_exception(failure);
}

void for_each_share(int threads, Index rows, const std::function<void(int, RowRange)>& work) {
  const auto start = [&](std::int64_t share) { return static_cast<Index>(rows * share / threads); };
  for_each_thread(threads, [&](int thread) { work(thread, {start(thread), start(thread + 1)}); });
}

}  // namespace diasolve
