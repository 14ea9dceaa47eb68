#include "solver/options/petsc_names.hpp"

#include <algorithm>

#include "solver/petsc/failure.hpp"

namespace diasolve {
namespace {

std::vector<std::string> names_in(PetscFunctionList list) {
  const char** names = nullptr;
  int count = 0;
  check(PetscFunctionListGet(list, &names, &count));
  std::vector<std::string> result;
  for (int i = 0; i < count && names[i] != nullptr; ++i) result.emplace_back(names[i]);
  check(PetscFree(names));
  return result;
}

}  // namespace

const std::vector<std::string>& common_petsc_options() {
  static const std::vector<std::string> names{"-ksp_monitor",
                                              "-ksp_monitor_true_residual",
                                              "-ksp_view",
                                              "-ksp_converged_reason",
                                              "-ksp_norm_type",
                                              "-ksp_pc_side",
                                              "-ksp_divtol",
                                              "-ksp_gmres_restart",
                                              "-pc_factor_levels",
                                              "-pc_factor_shift_type",
                                              "-pc_factor_mat_solver_type",
                                              "-pc_factor_mat_ordering_type",
                                              "-pc_jacobi_type",
                                              "-pc_sor_omega",
                                              "-pc_sor_symmetric",
                                              "-pc_asm_overlap",
                                              "-pc_bjacobi_blocks",
                                              "-pc_gamg_threshold",
                                              "-pc_gamg_type",
                                              "-pc_hypre_type",
                                              "-pc_hypre_boomeramg_strong_threshold",
                                              "-sub_pc_type",
                                              "-sub_ksp_type",
                                              "-sub_pc_factor_levels",
                                              "-sub_pc_factor_shift_type",
                                              "-mg_levels_ksp_type",
                                              "-mg_levels_pc_type",
                                              "-ts_monitor",
                                              "-ts_view",
                                              "-ts_adapt_type",
                                              "-ts_rtol",
                                              "-ts_atol",
                                              "-ts_theta_theta",
                                              "-ts_bdf_order",
                                              "-ts_rk_type",
                                              "-log_view",
                                              "-options_file",
                                              "-options_left",
                                              "-mat_view"};
  return names;
}

bool is_read_at_exit(const std::string& name) {
  static const std::vector<std::string> names{
      "-log_view",        "-log_view_memory", "-options_left", "-options_view",
      "-memory_view",     "-malloc_view",     "-malloc_dump",  "-objects_dump",
      "-get_total_flops", "-citations",       "-mpidump"};
  return std::ranges::count(names, name) > 0;
}

bool is_read_late(const std::string& name) {
  static const std::vector<std::string> views{"-ts_view", "-ts_view_solution", "-pc_view",
                                              "-snes_view"};
  return is_read_at_exit(name) || std::ranges::count(views, name) > 0 ||
         name.starts_with("-viewer_") || name.starts_with("-draw_") ||
         name.ends_with("ksp_converged_reason") || name.ends_with("ksp_converged_rate");
}

std::vector<std::string> solver_types() {
  check(KSPInitializePackage());
  return names_in(KSPList);
}

std::vector<std::string> preconditioner_types() {
  check(PCInitializePackage());
  return names_in(PCList);
}

}  // namespace diasolve
