# Pseudopotentials, geometry, symmetry and occupations.

# The Hamiltonian.

# Self-consistency.

# The input of pw.x.
