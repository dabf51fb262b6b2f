target_sources(ritz PRIVATE basis.c course.c exponentiate.c flow.c march.c survey.c)
ritz_add_kernels(solvers/exponential HEADERS kernels/exponential.h)
