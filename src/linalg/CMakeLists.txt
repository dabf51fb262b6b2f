target_sources(ritz PRIVATE block.c callback.c columnwise.c combination.c operator.c products.c schur.c small.c)
ritz_add_kernels(linalg HEADERS kernels/after_product.h kernels/basis.h kernels/columnwise.h)
