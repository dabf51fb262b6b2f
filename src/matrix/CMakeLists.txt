target_sources(ritz PRIVATE block_diagonal.c block_jacobi.c chebyshev.c csr.c csr_adjoint.c csr_view.c dense.c ilu.c
  jacobi.c slices.c sparse.c substitution.c)
ritz_add_kernels(matrix HEADERS kernels/dense.h kernels/sparse.h)
ritz_add_kernels(matrix HEADERS kernels/csr_product.h)
ritz_add_kernels(matrix HEADERS kernels/reorder.h kernels/csr_survey.h kernels/csr_adjoint.h)
add_subdirectory(files)
