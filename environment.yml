# All that builds and tests diasolve, without root: see docs/install.md.
name: diasolve
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - cmake>=3.25
  - ninja
  - pkg-config
  - petsc=3.26=real*
  - mpich
  - hdf5=2=mpi_mpich*
  - fmt
  - libarchive
  - libhwy
  - nlohmann_json
  - opencl-headers
  - zlib
  # For the Python module, and `diasolve report`.
  - python
  - pip
  - setuptools
  - pybind11
  - scipy
  - h5py
  - matplotlib-base
  # For the tests.
  - gtest
  - rapidcheck
  - pytest
  - mpi4py
