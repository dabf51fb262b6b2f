pkg_check_modules(Popt REQUIRED IMPORTED_TARGET popt)
pkg_check_modules(Jansson REQUIRED IMPORTED_TARGET jansson)

add_library(ritz-problems STATIC problems.c support.c)
target_include_directories(ritz-problems PRIVATE ${RANDOM123_INCLUDE_DIR})
target_link_libraries(ritz-problems PUBLIC Ritz::ritz m)

add_executable(ritz-bench main.c eigs.c cg.c linear.c coupled.c lobpcg.c expv.c spectral.c precondition.c apply.c
  views.c)
target_link_libraries(ritz-bench PRIVATE ritz-problems PkgConfig::Popt PkgConfig::Jansson)
if(RITZ_LATTICE)
  target_sources(ritz-bench PRIVATE lattice/cg.c lattice/mobius.c lattice/solves.c lattice/spinless.c
    lattice/stencils.c lattice/support.c)
  target_compile_definitions(ritz-bench PRIVATE RITZ_LATTICE)
endif()
if(RITZ_QUBITS)
  target_sources(ritz-bench PRIVATE qubits/circuits.c qubits/pauli.c qubits/projector.c qubits/readout.c)
  target_compile_definitions(ritz-bench PRIVATE RITZ_QUBITS)
endif()
if(RITZ_PLANEWAVE)
  target_sources(ritz-bench PRIVATE planewave/scf.c)
  target_compile_definitions(ritz-bench PRIVATE RITZ_PLANEWAVE)
endif()
if(RITZ_QUBITS AND RITZ_HAVE_CUDA)
  add_executable(ritz-overheads qubits/overheads.c)
  target_link_libraries(ritz-overheads PRIVATE ritz-problems CUDA::cudart_static)
endif()

add_executable(ritz-demo demo.c)
target_link_libraries(ritz-demo PRIVATE ritz-problems)

if(RITZ_TESTS)
  add_test(NAME bench COMMAND ritz-bench --once eigs/heisenberg-12 cg/laplace-32 more/convection-64 apply/1/arrow)
endif()
