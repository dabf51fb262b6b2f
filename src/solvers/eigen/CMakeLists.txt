target_sources(ritz PRIVATE
  arnoldi.c block_lanczos.c chebyshev.c converge.c deliver.c eigsolve.c golub_kahan.c hidden.c krylov.c lanczos.c left.c
  plan.c ranking.c search.c settle.c svdsolve.c tolerance.c transform.c)
ritz_add_kernels(solvers/eigen HEADERS kernels/eigenpairs.h kernels/golub_kahan.h)
