# Not by pkg-config, because conda's LAPACKE has no .pc file.
find_path(LAPACKE_INCLUDE_DIR lapacke.h REQUIRED)
find_library(LAPACKE_LIBRARY lapacke REQUIRED)
add_library(lapacke INTERFACE IMPORTED)
target_include_directories(lapacke INTERFACE ${LAPACKE_INCLUDE_DIR})
target_link_libraries(lapacke INTERFACE ${LAPACKE_LIBRARY})
