#pragma once

namespace diasolve {

enum class Phase { plan, refresh, multiply, sweep };

/// Where time and flops are reported: PETSc's -log_view, once its adapters are in use.
struct Profiler {
  void (*begin)(Phase) = [](Phase) {};
  void (*end)(Phase) = [](Phase) {};
  void (*add_flops)(double) = [](double) {};
  /// Those that PETSc itself has done since the last call.
  double (*take_library_flops)() = [] { return 0.0; };
};
inline Profiler profiler;

class ProfiledScope {
 public:
  explicit ProfiledScope(Phase phase) : phase_(phase) { profiler.begin(phase); }
  ProfiledScope(const ProfiledScope&) = delete;
  ~ProfiledScope() { profiler.end(phase_); }

 private:
  Phase phase_;
};

}  // namespace diasolve
