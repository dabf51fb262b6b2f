target_sources(ritz PRIVATE bicgstab.c cg.c deflation.c gmres.c linsolve.c lsmr.c minres.c passes.c systems.c)
ritz_add_kernels(solvers/linear HEADERS kernels/systems.h kernels/cg.h kernels/minres.h kernels/bicgstab.h kernels/gmres.h
                 kernels/lsmr.h)
ritz_add_kernels(solvers/linear HEADERS kernels/precisions.h TYPES f32 c64)
