pkg_check_modules(CMocka REQUIRED IMPORTED_TARGET cmocka)
pkg_check_modules(OpenBLAS REQUIRED IMPORTED_TARGET openblas)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
if(NOT RITZ_LATTICE)
  list(FILTER support_sources EXCLUDE REGEX "/lattice[^/]*$")
endif()
if(NOT RITZ_QUBITS)
  list(FILTER support_sources EXCLUDE REGEX "/qubits[^/]*$")
endif()
if(NOT RITZ_PLANEWAVE)
  list(FILTER support_sources EXCLUDE REGEX "/planewave[^/]*$")
endif()
add_library(ritz-test-support STATIC ${support_sources})
target_include_directories(ritz-test-support PUBLIC .)
target_link_libraries(ritz-test-support PUBLIC Ritz::ritz PkgConfig::CMocka lapacke PkgConfig::OpenBLAS m)

get_filename_component(shared_folder ${PROJECT_SOURCE_DIR}/../shared ABSOLUTE)

# Every test_*.c is a program.
file(GLOB test_sources CONFIGURE_DEPENDS test_*.c)
if(NOT RITZ_HAVE_CUDA)
  list(FILTER test_sources EXCLUDE REGEX "/test_cuda_[^/]*$")
endif()
if(NOT RITZ_LATTICE)
  list(FILTER test_sources EXCLUDE REGEX "/test_(cuda_)?lattice[^/]*$")
endif()
if(NOT RITZ_QUBITS)
  list(FILTER test_sources EXCLUDE REGEX "/test_(cuda_)?qubits[^/]*$")
endif()
if(NOT RITZ_PLANEWAVE)
  list(FILTER test_sources EXCLUDE REGEX "/test_(cuda_)?planewave[^/]*$")
endif()
foreach(source IN LISTS test_sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ritz-test-support)
  if(name MATCHES "^test_cuda_")
    target_link_libraries(${name} PRIVATE CUDA::cudart_static)
  endif()
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT RITZ_SHARED=${shared_folder})
endforeach()
if(RITZ_PLANEWAVE)
  pkg_check_modules(Jansson REQUIRED IMPORTED_TARGET jansson)
  target_link_libraries(test_planewave_reference PRIVATE PkgConfig::Jansson)
endif()

# ritz_add_pytest(NAME FOLDER [VARIABLE=VALUE...]) makes the tests in a folder one test of CTest's.
function(ritz_add_pytest name folder)
  add_test(NAME ${name}
    COMMAND Python::Interpreter -B -m pytest -q -rfEs -p no:cacheprovider ${PROJECT_SOURCE_DIR}/${folder})
  set(environment RITZ_SHARED=${shared_folder} ${ARGN})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}")
endfunction()

find_package(Python REQUIRED COMPONENTS Interpreter)
if(RITZ_PROGRAMS)
  ritz_add_pytest(test_cli tests RITZ_PROGRAM=$<TARGET_FILE:ritz-cli>)
  set_tests_properties(test_cli PROPERTIES COST 50) # the longest under sanitizers
endif()

# A sanitized library loads only into a sanitized program.
if(RITZ_SANITIZE)
  return()
endif()

set(library RITZ_LIBRARY=$<TARGET_FILE:ritz>)
find_program(RITZ_JULIA julia)
if(RITZ_JULIA)
  set(julia RITZ_JULIA=${RITZ_JULIA})
  add_test(NAME test_julia COMMAND ${RITZ_JULIA} --startup-file=no --project test/runtests.jl
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/julia)
  set_tests_properties(test_julia PROPERTIES ENVIRONMENT ${library} COST 100) # the longest starts first
else()
  message(STATUS "No julia on the path, so its package will go untested")
endif()

if(RITZ_PYTHON)
  set(package PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  ritz_add_pytest(test_python python/tests ${package})
  if(RITZ_PROGRAMS)
    ritz_add_pytest(test_manual docs/tests ${package} ${library} ${julia} RITZ_BUILD=${PROJECT_BINARY_DIR}
      RITZ_LATTICE=$<BOOL:${RITZ_LATTICE}> RITZ_QUBITS=$<BOOL:${RITZ_QUBITS}>
      RITZ_PLANEWAVE=$<BOOL:${RITZ_PLANEWAVE}>)
  endif()
endif()
