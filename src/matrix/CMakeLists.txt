target_sources(ritz PRIVATE block_diagonal.c csr.c dense.c jacobi.c slices.c sparse.c)
ritz_add_kernels(matrix HEADERS kernels/dense.h kernels/sparse.h)
add_subdirectory(files)
