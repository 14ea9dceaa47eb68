#pragma once

#include <petscmat.h>

namespace diasolve {

/// Makes the names aijdia, seqaijdia and mpiaijdia give PETSc's AIJ, with our multiply on the host.
void register_matrix_types();

/// Whether this is an AIJ matrix whose products are those of its entries, and so not one that the
/// program gave a multiply of its own. It speaks for this rank alone.
bool multiplies_by_its_entries(Mat matrix);

}  // namespace diasolve
