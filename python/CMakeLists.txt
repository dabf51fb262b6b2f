# The package is assembled in the build tree, where PYTHONPATH=BUILD/python finds it.
enable_language(CXX)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_EXTENSIONS OFF)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)

set(package ${PROJECT_BINARY_DIR}/python/ritz)
nanobind_add_module(ritz-python NB_SUPPRESS_WARNINGS
  src/block.cpp src/context.cpp src/eigen.cpp src/exponential.cpp src/linear.cpp src/module.cpp src/operator.cpp
  src/order.cpp src/solver.cpp)
if(RITZ_QUBITS)
  target_sources(ritz-python PRIVATE src/circuit.cpp src/gates.cpp src/register.cpp)
  target_compile_definitions(ritz-python PRIVATE RITZ_QUBITS)
  set_source_files_properties(src/gates.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>) # nanobind asks for -Os
endif()
if(RITZ_LATTICE)
  target_sources(ritz-python PRIVATE src/dirac.cpp src/gauge.cpp)
  target_compile_definitions(ritz-python PRIVATE RITZ_LATTICE)
endif()
if(RITZ_PLANEWAVE)
  target_sources(ritz-python PRIVATE src/crystal.cpp src/kohn_sham.cpp src/scf.cpp)
  target_compile_definitions(ritz-python PRIVATE RITZ_PLANEWAVE)
endif()
target_link_libraries(ritz-python PRIVATE Ritz::ritz OpenMP::OpenMP_CXX)
target_compile_options(ritz-python PRIVATE -Wall -Wextra -Wno-missing-field-initializers
  $<$<BOOL:${RITZ_WERROR}>:-Werror>)
set_target_properties(ritz-python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
nanobind_add_stub(ritz-python-stub MODULE _core OUTPUT ${package}/_core.pyi PYTHON_PATH ${package} DEPENDS ritz-python
  INCLUDE_PRIVATE PATTERN_FILE ${CMAKE_CURRENT_SOURCE_DIR}/src/stub.patterns)

file(MAKE_DIRECTORY ${package})
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/ritz ritz/*)
list(REMOVE_ITEM sources __pycache__)
foreach(source IN LISTS sources)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/ritz/${source} ${package}/${source} SYMBOLIC)
endforeach()
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/_ritz_launcher.py ${package}/../_ritz_launcher.py SYMBOLIC)

# In a wheel the prefix is site-packages/ritz, and scikit-build-core adds the Python files.
if(SKBUILD)
  set(conda_lib ../../..) # from the package; the loader would not look there by itself
  set_property(TARGET ritz-python PROPERTY INSTALL_RPATH $ORIGIN/lib $ORIGIN/${conda_lib})
  set_property(TARGET ritz ritz-cli APPEND PROPERTY INSTALL_RPATH ${OpenBLAS_LIBRARY_DIRS} $ORIGIN/../${conda_lib})
  install(TARGETS ritz-python DESTINATION .)
  install(FILES ${package}/_core.pyi DESTINATION .)
endif()

# pip's CUDA libraries come before the toolkit's: a process holds one cuBLAS, and PyTorch and JAX expect pip's.
if(SKBUILD AND RITZ_HAVE_CUDA)
  set(folders cu${CUDAToolkit_VERSION_MAJOR} cublas cusolver) # CUDA 12 has a folder for each library
  list(TRANSFORM folders REPLACE ".+" "$ORIGIN/../../nvidia/\\0/lib")
  set_target_properties(ritz-cuda PROPERTIES INSTALL_RPATH "${folders};${CUDAToolkit_LIBRARY_DIR}")
endif()
