/* The gradient of an energy by the adjoint method: Jones and Gacon, arXiv:2009.02823 (2020).
 *
 * The circuit makes psi, and lambda = H psi. Both then go back through it, and at each rotation exp(-i angle P / 2),
 * dE/d angle = Im <lambda|P|psi>. The two are the halves of one register with a further qubit, so a pass undoes many
 * gates on both, and takes their derivatives on its way. */
#include "linalg/columnwise.h"
#include "qubits/circuit.h"
#include "qubits/passes.h"
#include "qubits/pauli_sum.h"
#include "qubits/queue.h"
#include "runtime/feed.h"

typedef struct adjoint {
    const ritz_circuit *circuit;
    int64_t gates;
    const double *parameters; /* extended */
    ritz_block both;
    slope_log log;
} adjoint;

static int64_t count_slopes(const adjoint *a)
{
    int64_t count = 0;
    for (int64_t i = 0; i < a->gates; i++) {
        const ritz_gate gate = gate_of(a->circuit, i);
        for (int k = 0; k < angle_count(&gate); k++) count += gate.factors[k] != 0;
    }
    return count;
}

/* Forwards, or with a log backwards. */
static void go_through(ritz_context *ctx, const adjoint *a, ritz_block state, slope_log *log)
{
    ritz_qubits *q = new_register(ctx, state, false, log);
    if (!q) return;
    bind_parameters(q, a->parameters, extended_count(a->circuit));
    for (int64_t i = 0; i < a->gates && !failed(ctx); i++) {
        const ritz_gate gate = gate_of(a->circuit, log ? a->gates - 1 - i : i);
        (log ? queue_way_back : queue_gate)(q, &gate);
    }
    run_queue(q);
}

/* The results are each energy, as a complex number, and then each log. All count in units. */
static void gather(ritz_context *ctx, const adjoint *a, const double *results, double unit, double *energies,
                   double *gradients)
{
    const int64_t batch = a->both.cols, count = extended_count(a->circuit);
    double *seen = pool_take(ctx, HOST_MEMORY, batch, (2 + a->log.capacity) * sizeof *seen);
    double *slopes = pool_take(ctx, HOST_MEMORY, batch, count * sizeof *slopes);
    fetch(ctx, seen, results, batch * (2 + a->log.capacity) * sizeof *seen);
    if (failed(ctx)) return;

    memset(slopes, 0, batch * count * sizeof *slopes);
    for (int64_t m = 0; m < batch; m++) {
        const double *sums = seen + 2 * batch + m * a->log.capacity;
        if (energies) energies[m] = unit * seen[2 * m];
        for (int64_t s = 0; s < a->log.count; s++)
            slopes[m * count + a->log.whose[s].parameter] += unit * a->log.whose[s].factor * sums[s];
    }
    pull_back(ctx, a->circuit, a->parameters, slopes, batch, gradients);
}

static void differentiate(adjoint *a, const ritz_qubits *start, ritz_pauli_sum *H, double *energies, double *gradients)
{
    ritz_context *ctx = start->ctx;
    const int64_t rows = start->state.rows, batch = start->state.cols, slopes = count_slopes(a);
    double *results = pool_take(ctx, DEVICE_MEMORY, batch, (2 + slopes) * sizeof *results);
    a->both = take_block(ctx, start->state.type, 2 * rows, batch);
    angle *whose = pool_take(ctx, HOST_MEMORY, slopes, sizeof *whose);
    if (failed(ctx)) return;
    a->log = (slope_log){results + 2 * batch, whose, .capacity = slopes};

    const ritz_block psi = ritz_rows(a->both, 0, rows), lambda = ritz_rows(a->both, rows, rows);
    copy(ctx, start->state, psi);
    go_through(ctx, a, psi, NULL);
    apply_pauli_sum(H, psi, lambda, &(epilogue){.scale = {1 / H->unit}, .dots = (ritz_complex *)results});
    if (slopes) go_through(ctx, a, a->both, &a->log);
    gather(ctx, a, results, H->unit, energies, gradients);
}

ritz_status ritz_circuit_gradient(const ritz_circuit *circuit, const double *parameters, ritz_qubits *start,
                                  ritz_pauli_sum *H, double *energies, double *gradients)
{
    if (!start) return RITZ_INVALID_ARGUMENT;
    ritz_context *ctx = start->ctx;
    begin_call(ctx, "circuit_gradient");
    if (REQUIRE(ctx, circuit, "the circuit is NULL") &&
        REQUIRE(ctx, !circuit->info.channels, "the circuit must be unitary, but has noise channels") &&
        REQUIRE(ctx, !start->density, "the start must be a state vector") && check_run(circuit, parameters, start) &&
        check_sum_for(start, H) && REQUIRE(ctx, gradients || !circuit->info.parameters, "the result is NULL")) {
        adjoint a = {circuit, count_unitary_gates(ctx, circuit),
                     .parameters = extend_parameters(ctx, circuit, parameters, start->state.cols)};
        if (bring_up_to_date(start)) differentiate(&a, start, H, energies, gradients);
    }
    return end_call(ctx);
}
