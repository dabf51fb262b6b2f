find_package(OpenMP REQUIRED COMPONENTS C)
pkg_check_modules(OpenBLAS REQUIRED IMPORTED_TARGET openblas)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)

add_library(ritz SHARED)
add_library(Ritz::ritz ALIAS ritz)
set_target_properties(ritz PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)
target_include_directories(ritz
  PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>
  PRIVATE . ${RANDOM123_INCLUDE_DIR})
target_compile_definitions(ritz PRIVATE RITZ_VERSION="${PROJECT_VERSION}")
target_link_libraries(ritz PRIVATE OpenMP::OpenMP_C PkgConfig::OpenBLAS lapacke m ${CMAKE_DL_LIBS})

if(RITZ_HAVE_CUDA)
  add_library(ritz-cuda MODULE)
  target_include_directories(ritz-cuda PRIVATE . ${PROJECT_SOURCE_DIR}/include ${RANDOM123_INCLUDE_DIR})
  target_link_libraries(ritz-cuda PRIVATE CUDA::cudart_static CUDA::cublas)
  # Named outright, since CMake takes the toolkit's folder for one that the loader searches anyway.
  set_target_properties(ritz-cuda PROPERTIES BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR} INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
  add_dependencies(ritz ritz-cuda)
endif()

add_subdirectory(runtime)
add_subdirectory(linalg)
add_subdirectory(solvers)
add_subdirectory(matrix)
if(RITZ_QUBITS)
  add_subdirectory(qubits)
endif()
if(RITZ_LATTICE)
  add_subdirectory(lattice)
endif()
