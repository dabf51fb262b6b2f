target_sources(ritz PRIVATE block_diagonal.c block_jacobi.c chebyshev.c csr.c dense.c ilu.c jacobi.c slices.c sparse.c
  substitution.c)
ritz_add_kernels(matrix HEADERS kernels/dense.h kernels/sparse.h)
ritz_add_kernels(matrix HEADERS kernels/reorder.h)
add_subdirectory(files)
