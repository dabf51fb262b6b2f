# Kernels are plain C headers, compiled once for each scalar type and each build. A build is an instruction set,
# the one-lane reference, or CUDA.

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  set(RITZ_VECTOR_BUILDS "baseline;avx2;avx512" CACHE STRING "Vector builds of the CPU kernels")
else()
  set(RITZ_VECTOR_BUILDS "baseline" CACHE STRING "Vector builds of the CPU kernels")
endif()

set(ritz_flags_reference -DRITZ_VECTOR_BYTES=0)
set(ritz_flags_baseline -DRITZ_VECTOR_BYTES=16)
set(ritz_flags_avx2 -DRITZ_VECTOR_BYTES=32 -mavx2 -mfma)
set(ritz_flags_avx512 -DRITZ_VECTOR_BYTES=64 -mavx512f -mavx512dq -mavx512vl -mavx512bw -mfma)

# ritz_add_kernels(MODULE HEADERS kernels/a.h ... [TYPES f64 ...] [CUDA_FLAGS ...] [ONE_LANE]) adds kernels from
# src/MODULE to both libraries. The headers of one call compile together. With ONE_LANE they get no vector builds.
function(ritz_add_kernels module)
  cmake_parse_arguments(ARG ONE_LANE "" "HEADERS;TYPES;CUDA_FLAGS" ${ARGN})
  if(NOT ARG_TYPES)
    set(ARG_TYPES f64 c128 f32 c64)
  endif()
  if(ARG_ONE_LANE)
    set(RITZ_VECTOR_BUILDS "")
  endif()
  list(GET ARG_HEADERS 0 first)
  cmake_path(GET first STEM first)
  string(MAKE_C_IDENTIFIER "${module}_${first}" group)
  list(TRANSFORM ARG_HEADERS REPLACE ".+" "#include \"${module}/\\0\"\n")
  list(JOIN ARG_HEADERS "" includes)

  foreach(type IN LISTS ARG_TYPES)
    string(TOUPPER ${type} upper)
    set(stem ${PROJECT_BINARY_DIR}/kernels/${group}_${type})
    set(text "#define RITZ_FORMAT ${type}\n#define RITZ_FORMAT_${upper}\n${includes}")
    foreach(build reference ${RITZ_VECTOR_BUILDS})
      file(CONFIGURE OUTPUT ${stem}_${build}.c CONTENT "#define RITZ_BUILD ${build}\n${text}")
      target_sources(ritz PRIVATE ${stem}_${build}.c)
      # Packs are always inlined, so the calling convention that -Wpsabi warns of is never used.
      set_source_files_properties(${stem}_${build}.c TARGET_DIRECTORY ritz PROPERTIES
        COMPILE_OPTIONS "${ritz_flags_${build}};-ffp-contract=fast;-fno-math-errno;-Wno-psabi")
    endforeach()
    if(RITZ_HAVE_CUDA)
      file(CONFIGURE OUTPUT ${stem}.cu CONTENT "#define RITZ_BUILD cuda\n${text}")
      target_sources(ritz-cuda PRIVATE ${stem}.cu)
      set_source_files_properties(${stem}.cu TARGET_DIRECTORY ritz-cuda PROPERTIES COMPILE_OPTIONS "${ARG_CUDA_FLAGS}")
    endif()
  endforeach()
endfunction()
