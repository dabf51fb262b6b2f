target_sources(ritz PRIVATE dirac.c exchange.c field.c forms.c gauge.c mobius.c plaquette.c stencil.c wilson.c)
ritz_add_kernels(lattice HEADERS kernels/gauge.h kernels/field.h kernels/walls.h TYPES c128 c64 ONE_LANE)
ritz_add_kernels(lattice HEADERS kernels/clover.h kernels/partial_sums.h TYPES c128 ONE_LANE)
ritz_add_kernels(lattice HEADERS kernels/wilson.h TYPES c128 c64)
ritz_add_kernels(lattice HEADERS kernels/mobius.h TYPES c128 c64)
ritz_add_kernels(lattice HEADERS kernels/plaquette.h kernels/stored.h TYPES c128 ONE_LANE)
add_subdirectory(files)
target_sources(ritz PRIVATE corrections.c modes.c propagator.c quark.c solve.c)
ritz_add_kernels(lattice HEADERS kernels/quark.h TYPES c128 c64 ONE_LANE)

# The operators that leave spin alone.
target_sources(ritz PRIVATE smearing.c spinless.c staggered.c)
ritz_add_kernels(lattice HEADERS kernels/smearing.h TYPES c128 ONE_LANE)
ritz_add_kernels(lattice HEADERS kernels/spinless.h TYPES c128 c64)
