# Gives a build by pip what tools/setup gives a build by make: the names of missing packages, conda's folders, nvcc and
# this machine's GPU. It comes before project(), which would be the first to miss a compiler.
cmake_path(CONVERT "${CMAKE_PREFIX_PATH};$ENV{CMAKE_PREFIX_PATH}" TO_NATIVE_PATH_LIST prefixes)
set(ENV{CMAKE_PREFIX_PATH} "${prefixes}")
execute_process(COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/tools/setup wheel ${Python_EXECUTABLE}
  OUTPUT_VARIABLE settings ERROR_VARIABLE advice RESULT_VARIABLE failed)
if(failed)
  string(REPLACE "\n" "\n " advice " ${advice}") # CMake leaves indented lines as they are
  message(FATAL_ERROR "${advice}")
endif()

foreach(name CMAKE_PREFIX_PATH CMAKE_INCLUDE_PATH PATH CUDAARCHS)
  if("\n${settings}" MATCHES "\n${name}=([^\n]+)")
    set(ENV{${name}} "${CMAKE_MATCH_1}")
  endif()
endforeach()
