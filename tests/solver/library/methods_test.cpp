// PETSc's solvers and preconditioners by name, on the host and on a float32 device.

#include "tests/solver/library/fixtures.hpp"

namespace diasolve {
namespace {

TEST(NamedSolvers, ConvergeOnTheDevice) {
  const Whole matrix = diffusion({{21, 26, 1}});
  const Values b(matrix.size(), 1.0);
  for (const std::string device : {"host", "mlu270"}) {
    for (const std::string method :
         {"diacg", "diabcgs", "cg", "pipecg", "minres", "gmres", "bcgs"}) {
      for (const std::string preconditioner :
           {"none", "jacobi", "sor", "bjacobi", "asm", "gamg", "hypre", "lu", "diamg"}) {
        SCOPED_TRACE(testing::Message()
                     << method << " with " << preconditioner << " on " << device);
        const Solved found = solved(matrix, b, {{device_named(device)}, {method, preconditioner}});
        EXPECT_LE(error(matrix.times(found.x), b), 1e-8);
        EXPECT_EQ(found.solver, method);
        EXPECT_EQ(found.preconditioner, preconditioner);
        EXPECT_FALSE(found.fell_back);
        EXPECT_GT(found.iterations, 0);
        EXPECT_GE(found.multiplies, found.iterations);
      }
    }
  }
}

}  // namespace
}  // namespace diasolve
