target_sources(ritz PRIVATE block_cg.c multishift.c)
ritz_add_kernels(solvers/coupled HEADERS kernels/block_cg.h kernels/multishift.h)
