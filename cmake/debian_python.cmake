# Run by CPack on the staged files. Debian's Python has a folder of its own for packages.
set(libraries ${CPACK_TEMPORARY_DIRECTORY}${CPACK_PACKAGING_INSTALL_PREFIX}/lib)
file(GLOB versioned ${libraries}/python3*)
file(RENAME ${versioned} ${libraries}/python3)
file(RENAME ${libraries}/python3/site-packages ${libraries}/python3/dist-packages)
