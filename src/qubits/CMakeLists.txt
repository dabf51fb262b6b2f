# Registers and their gates.
target_sources(ritz PRIVATE channel.c check.c gate.c measure.c passes.c program.c queue.c register.c schedule.c states.c
  tiles.c)
# The gate kernel is an interpreter, whose switch would otherwise be a tree of branches.
if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.4)
  set(jump_tables --jump-table-density=20)
endif()
ritz_add_kernels(qubits HEADERS kernels/pass.h TYPES c128 c64 CUDA_FLAGS ${jump_tables})
ritz_add_kernels(qubits HEADERS kernels/states.h TYPES c128 c64 ONE_LANE)

# Reading a register out.
target_sources(ritz PRIVATE inner_product.c likeliest.c marginals.c probabilities.c reduced_density.c sample.c slabs.c wide.c)
ritz_add_kernels(qubits HEADERS kernels/wide.h kernels/overlaps.h TYPES c128 c64)
ritz_add_kernels(qubits HEADERS kernels/marginals.h TYPES c128 c64 f64)
ritz_add_kernels(qubits HEADERS kernels/slabs.h kernels/shots.h kernels/traces.h TYPES c128 c64 ONE_LANE)

# Pauli sums.
target_sources(ritz PRIVATE pauli_expect.c pauli_operator.c pauli_plan.c pauli_run.c pauli_spans.c pauli_sum.c
  pauli_text.c)
ritz_add_kernels(qubits HEADERS kernels/pauli_tiles.h kernels/pauli_rows.h)

# Circuits.
target_sources(ritz PRIVATE branches.c circuit.c circuit_run.c distribution.c draws.c formula.c gradient.c outcomes.c tally.c)
add_subdirectory(qasm)
