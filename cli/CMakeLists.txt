pkg_check_modules(Popt REQUIRED IMPORTED_TARGET popt)
pkg_check_modules(Jansson REQUIRED IMPORTED_TARGET jansson)

add_executable(ritz-cli attempts.c eigs.c expv.c files.c history.c info.c job.c main.c numbers.c options.c progress.c
  report.c solve.c svd.c)
target_link_libraries(ritz-cli PRIVATE Ritz::ritz PkgConfig::Popt PkgConfig::Jansson m)
if(RITZ_LATTICE)
  target_sources(ritz-cli PRIVATE actions.c gauge.c gauge_files.c modes.c propagator.c)
  target_compile_definitions(ritz-cli PRIVATE RITZ_LATTICE)
endif()
if(RITZ_QUBITS)
  target_sources(ritz-cli PRIVATE circuit.c)
  target_compile_definitions(ritz-cli PRIVATE RITZ_QUBITS)
endif()

file(RELATIVE_PATH library_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(ritz-cli PROPERTIES OUTPUT_NAME ritz INSTALL_RPATH "$ORIGIN/${library_from_program}")
install(TARGETS ritz-cli)
