# Registers and their gates.
target_sources(ritz PRIVATE tiles.c)

# Reading a register out.
target_sources(ritz PRIVATE slabs.c wide.c)
ritz_add_kernels(qubits HEADERS kernels/wide.h TYPES c128 c64)
ritz_add_kernels(qubits HEADERS kernels/slabs.h TYPES c128 c64 ONE_LANE)

# Pauli sums.

# Circuits.
