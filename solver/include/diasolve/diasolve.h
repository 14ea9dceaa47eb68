#ifndef DIASOLVE_DIASOLVE_H
#define DIASOLVE_DIASOLVE_H

#include <petscmat.h>

#ifdef __cplusplus
extern "C" {
#endif

#define DIASOLVE_API __attribute__((visibility("default")))

/* Registers the KSP types "diacg", "diabcgs" and "diarefine", the PC type "diamg", and the Mat
 * types "aijdia", "seqaijdia" and "mpiaijdia". Call it after PetscInitialize. */
DIASOLVE_API PetscErrorCode DiasolveRegisterAll(void);

/* Collective. Creates a MatShell that multiplies by the assembled AIJ matrix on the device that the
 * -dia_* options name, under the matrix's options prefix or none. The shell keeps a reference to
 * the matrix and follows its changes. Use it as KSPSetOperators(ksp, shell, assembled), and free it
 * with MatDestroy. */
DIASOLVE_API PetscErrorCode DiasolveMatCreateShell(Mat assembled, Mat* shell);

#ifdef __cplusplus
}
#endif

#endif
