target_sources(ritz PRIVATE arnoldi.c converge.c eigsolve.c krylov.c lanczos.c locked.c ranking.c)
ritz_add_kernels(solvers/eigen HEADERS kernels/eigenpairs.h)
