# A project of its own, which builds the CPU example against an installed Ritz.
cmake_minimum_required(VERSION 3.22)
project(UsesRitz LANGUAGES C)

find_package(Ritz 0.1 REQUIRED)
add_executable(example-cpu ../matrix_free_cpu.c)
target_link_libraries(example-cpu PRIVATE Ritz::ritz m)
