target_sources(ritz PRIVATE arnoldi.c cg.c converge.c eigsolve.c krylov.c lanczos.c locked.c ranking.c systems.c)
ritz_add_kernels(solvers HEADERS kernels/cg.h kernels/eigenpairs.h kernels/krylov.h kernels/systems.h)
