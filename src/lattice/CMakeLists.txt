target_sources(ritz PRIVATE dirac.c exchange.c field.c forms.c gauge.c stencil.c wilson.c)
ritz_add_kernels(lattice HEADERS kernels/gauge.h kernels/field.h TYPES c128 c64 ONE_LANE)
ritz_add_kernels(lattice HEADERS kernels/clover.h kernels/partial_sums.h TYPES c128 ONE_LANE)
ritz_add_kernels(lattice HEADERS kernels/wilson.h TYPES c128 c64)
