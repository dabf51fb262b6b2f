target_sources(ritz PRIVATE basis.c iteration.c lobpcg.c solve.c workspace.c)
ritz_add_kernels(solvers/lobpcg HEADERS kernels/columns.h kernels/rayleigh_ritz.h kernels/residuals.h)
