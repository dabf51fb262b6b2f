# Registers and their gates.
target_sources(ritz PRIVATE tiles.c)

# Reading a register out.

# Pauli sums.

# Circuits.
