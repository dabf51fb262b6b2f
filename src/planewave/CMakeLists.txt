pkg_check_modules(FFTW REQUIRED IMPORTED_TARGET fftw3)
pkg_check_modules(Libxc REQUIRED IMPORTED_TARGET libxc>=5)
pkg_check_modules(Spglib REQUIRED IMPORTED_TARGET spglib)
target_link_libraries(ritz PRIVATE PkgConfig::FFTW PkgConfig::Libxc PkgConfig::Spglib)
# This has no .pc file. Unlike its OpenMP twin, it can make FFTW's planner safe for threads.
target_link_directories(ritz PRIVATE ${FFTW_LIBRARY_DIRS})
target_link_libraries(ritz PRIVATE fftw3_threads)

# Pseudopotentials, geometry, symmetry and occupations.
target_sources(ritz PRIVATE cell.c ewald.c form_factors.c kpoints.c occupations.c stars.c symmetry.c)
target_sources(ritz PRIVATE pseudo/free_atom.c pseudo/gth.c pseudo/pseudo.c pseudo/upf.c)

# The Hamiltonian.
add_subdirectory(hamiltonian)

# Self-consistency.
add_subdirectory(scf)

# The input of pw.x, and cube files.
target_sources(ritz PRIVATE cube.c)
add_subdirectory(pw_input)
