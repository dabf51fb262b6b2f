target_sources(ritz PRIVATE cg.c linsolve.c systems.c)
ritz_add_kernels(solvers/linear HEADERS kernels/cg.h kernels/systems.h)
