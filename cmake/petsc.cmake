# Finds PETSc, and refuses one whose scalars are not real doubles.

# Cluster modules name their PETSc by PETSC_DIR and PETSC_ARCH. The cache variables win.
if(PETSC_DIR AND NOT EXISTS ${PETSC_DIR}/${PETSC_ARCH}/lib/pkgconfig/PETSc.pc)
  message(FATAL_ERROR "PETSC_DIR and PETSC_ARCH name ${PETSC_DIR}/${PETSC_ARCH}, which has no "
                      "lib/pkgconfig/PETSc.pc. Install PETSc there, or correct them.")
elseif(NOT PETSC_DIR AND DEFINED ENV{PETSC_DIR})
  set(PETSC_DIR $ENV{PETSC_DIR})
  set(PETSC_ARCH $ENV{PETSC_ARCH})
endif()
if(PETSC_DIR)
  set(ENV{PKG_CONFIG_PATH} "${PETSC_DIR}/${PETSC_ARCH}/lib/pkgconfig:$ENV{PKG_CONFIG_PATH}")
endif()
find_package(PkgConfig)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(PETSc IMPORTED_TARGET PETSc>=3.18)
endif()
if(NOT PETSc_FOUND)
  message(FATAL_ERROR
    "diasolve needs PETSc 3.18 or later, which it finds through pkg-config, and has found none. "
    "To get it, and the other libraries, do one of these in the source folder:\n"
    "  on Debian or Ubuntu:  ./quickstart\n"
    "  with conda:           conda env create -f environment.yml && conda activate diasolve\n"
    "  for your own PETSc:   export PETSC_DIR=... PETSC_ARCH=...")
endif()

block()
  set(reason "")
  find_file(petsc_configuration petscconf.h HINTS ${PETSc_INCLUDE_DIRS} ${PETSc_INCLUDEDIR}
            NO_CACHE REQUIRED)
  file(STRINGS ${petsc_configuration} scalars REGEX "^#define PETSC_USE_(COMPLEX|REAL_)")
  if(scalars MATCHES "PETSC_USE_COMPLEX")
    set(reason "has complex scalars")
  elseif(scalars MATCHES "PETSC_USE_REAL_SINGLE")
    set(reason "is single precision")
  elseif(NOT scalars MATCHES "PETSC_USE_REAL_DOUBLE")
    set(reason "is not double precision")
  endif()
  if(reason)
    # The next try must look for PETSc again.
    unset(PETSc_FOUND CACHE)
    message(FATAL_ERROR "The PETSc in ${PETSc_PREFIX} ${reason}, and diasolve's kernels work on "
                        "real doubles. Set PETSC_DIR to a PETSc built with --with-scalar-type=real "
                        "--with-precision=double, such as Debian's libpetsc-real-dev.")
  endif()
endblock()
