target_sources(ritz PRIVATE block.c callback.c columnwise.c combination.c factorizations.c operator.c products.c schur.c small.c)
ritz_add_kernels(linalg HEADERS kernels/after_product.h kernels/basis.h kernels/columnwise.h)
target_sources(ritz PRIVATE convert.c entries.c inverse.c ordering.c relatives.c)
ritz_add_kernels(linalg HEADERS kernels/convert.h TYPES f64 f32)
