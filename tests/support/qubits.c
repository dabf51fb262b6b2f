#include "support/qubits.h"

#include <string.h>

static void destroy_qubits(void *q)
{
    ritz_qubits_destroy(q);
}

ritz_qubits *new_qubits(fixture *f, int qubits, ritz_qubits_options options)
{
    ritz_qubits *q = NULL;
    options.single_precision = ritz_type_real(f->type) == RITZ_F32;
    EXPECT_OK(ritz_qubits_create(f->ctx, qubits, &options, &q));
    return own(q, destroy_qubits);
}

matrix amplitudes_of(ritz_qubits *q)
{
    const ritz_qubits_info info = ritz_qubits_describe(q);
    const matrix a = filled(RITZ_C128, (int64_t)1 << (info.qubits << info.density), info.batch, NAN);
    for (int64_t m = 0; m < a.cols; m++) EXPECT_OK(ritz_qubits_read(q, m, 0, a.rows, (ritz_complex *)&AT(a, 0, m)));
    return a;
}

void set_amplitudes(ritz_qubits *q, matrix a)
{
    for (int64_t m = 0; m < a.cols; m++) EXPECT_OK(ritz_qubits_write(q, m, 0, a.rows, (ritz_complex *)&AT(a, 0, m)));
}

matrix random_states(ritz_type type, int qubits, int64_t batch)
{
    const matrix a = random_matrix(RITZ_C128, (int64_t)1 << qubits, batch);
    for (int64_t m = 0; m < batch; m++) {
        const double length = column_norm(a, m);
        for (int64_t i = 0; i < a.rows; i++) AT(a, i, m) /= length;
    }
    return converted(ritz_type_complex(type), a);
}

matrix random_densities(ritz_type type, int qubits, int64_t batch)
{
    const matrix a = random_states(RITZ_C128, qubits, batch), b = random_states(RITZ_C128, qubits, batch);
    const matrix rho = filled(RITZ_C128, a.rows * a.rows, batch, 0);
    for (int64_t m = 0; m < batch; m++)
        for (int64_t i = 0; i < rho.rows; i++) {
            const int64_t r = i % a.rows, c = i / a.rows;
            AT(rho, i, m) = 0.7 * AT(a, r, m) * conj(AT(a, c, m)) + 0.3 * AT(b, r, m) * conj(AT(b, c, m));
        }
    return converted(ritz_type_complex(type), rho);
}

static int targets_in(const ritz_gate *g)
{
    if (g->kind == RITZ_GATE_PHASE || g->kind == RITZ_GATE_ROTATION) return 0;
    return g->count ? g->count : g->kind >= RITZ_GATE_SWAP && g->kind <= RITZ_GATE_RZX ? 2 : 1;
}

static int unused_qubit(int qubits, uint64_t *used)
{
    int j = (int)random_integer(0, qubits - 1);
    while (*used & RITZ_QUBIT(j)) j = (j + 1) % qubits;
    *used |= RITZ_QUBIT(j);
    return j;
}

/* By rows, so its columns are orthonormal. */
static const ritz_complex *random_isometry(int64_t rows, int64_t cols)
{
    return (const ritz_complex *)adjoint(random_orthonormal(RITZ_C128, rows, cols)).entries;
}

ritz_gate random_gate(int qubits, int widest)
{
    ritz_gate g = {.angles = {4 * random_real(), 4 * random_real(), 4 * random_real()}};
    do g.kind = (ritz_gate_kind)random_integer(RITZ_GATE_I, RITZ_GATE_DIAGONAL);
    while (targets_in(&g) > qubits);
    if (random_integer(0, 5) == 0) g.kind = RITZ_GATE_X;
    if (g.kind >= RITZ_GATE_MATRIX) {
        g.count = (int)random_integer(1, widest < qubits ? widest : qubits);
        const int64_t order = (int64_t)1 << g.count;
        const matrix phases = filled(RITZ_C128, order, 1, 0);
        for (int64_t i = 0; i < order; i++) phases.entries[i] = cexp(4 * I * random_real());
        g.matrix = g.kind == RITZ_GATE_MATRIX ? random_isometry(order, order) : (const ritz_complex *)phases.entries;
    }
    uint64_t used = 0;
    int left = qubits - targets_in(&g);
    for (int i = 0; i < targets_in(&g); i++) g.targets[i] = unused_qubit(qubits, &used);
    for (; left > 0 && random_integer(0, 2) == 0; left--)
        *(random_integer(0, 2) ? &g.controls : &g.zero_controls) |= RITZ_QUBIT(unused_qubit(qubits, &used));
    for (int64_t length = g.kind == RITZ_GATE_ROTATION ? random_integer(0, left) : 0; length > 0; length--) {
        const uint64_t here = RITZ_QUBIT(unused_qubit(qubits, &used)), letter = (uint64_t)random_integer(1, 3);
        g.pauli.x |= letter & 1 ? here : 0;
        g.pauli.z |= letter & 2 ? here : 0;
    }
    return g;
}

ritz_gate random_channel(int qubits, int widest)
{
    ritz_gate g = {.kind = (ritz_gate_kind)random_integer(RITZ_CHANNEL_DEPHASING, RITZ_CHANNEL_KRAUS),
                   .probability = 0.2 * fabs(random_real()),
                   .operators = (int)random_integer(1, 3)};
    if (g.kind >= RITZ_CHANNEL_DEPOLARIZING) g.count = (int)random_integer(1, widest < qubits ? widest : qubits);
    if (g.kind == RITZ_CHANNEL_KRAUS)
        g.matrix = random_isometry((int64_t)g.operators << g.count, (int64_t)1 << g.count);
    uint64_t used = 0;
    for (int i = 0; i < targets_in(&g); i++) g.targets[i] = unused_qubit(qubits, &used);
    return g;
}

matrix pauli_product(ritz_pauli string, matrix states)
{
    const matrix image = filled(RITZ_C128, states.rows, states.cols, 0);
    for (int64_t i = 0; i < states.rows; i++) {
        number phase = 1;
        for (uint64_t here = 1; here <= string.z; here *= 2)
            if (string.z & here) phase *= (string.x & here ? I : 1) * (i & (int64_t)here ? -1 : 1);
        for (int64_t m = 0; m < states.cols; m++) AT(image, i ^ (int64_t)string.x, m) = phase * AT(states, i, m);
    }
    return image;
}

static matrix by_rows(int64_t order, const number *entries)
{
    const matrix m = filled(RITZ_C128, order, order, 0);
    for (int64_t i = 0; i < order * order; i++) AT(m, i / order, i % order) = entries[i];
    return m;
}

static matrix rotated(ritz_pauli string, double angle, matrix states)
{
    return combination(cos(angle / 2), states, -I * sin(angle / 2), pauli_product(string, states));
}

static matrix matrix_of(const ritz_gate *g, const double *a)
{
    const matrix one = identity(RITZ_C128, 2), two = identity(RITZ_C128, 4);
    const double c = cos(a[0] / 2), s = sin(a[0] / 2);
    switch (g->kind) {
    case RITZ_GATE_I: return one;
    case RITZ_GATE_X: return by_rows(2, (number[]){0, 1, 1, 0});
    case RITZ_GATE_Y: return by_rows(2, (number[]){0, -I, I, 0});
    case RITZ_GATE_Z: return by_rows(2, (number[]){1, 0, 0, -1});
    case RITZ_GATE_H: return scaled(sqrt(0.5), by_rows(2, (number[]){1, 1, 1, -1}));
    case RITZ_GATE_S: return by_rows(2, (number[]){1, 0, 0, I});
    case RITZ_GATE_SDG: return by_rows(2, (number[]){1, 0, 0, -I});
    case RITZ_GATE_T: return by_rows(2, (number[]){1, 0, 0, csqrt(I)});
    case RITZ_GATE_TDG: return by_rows(2, (number[]){1, 0, 0, csqrt(-I)});
    case RITZ_GATE_SX: return scaled(csqrt(I), rotated((ritz_pauli){1, 0}, M_PI / 2, one));
    case RITZ_GATE_SXDG: return scaled(csqrt(-I), rotated((ritz_pauli){1, 0}, -M_PI / 2, one));
    case RITZ_GATE_RX: return rotated((ritz_pauli){1, 0}, a[0], one);
    case RITZ_GATE_RY: return rotated((ritz_pauli){1, 1}, a[0], one);
    case RITZ_GATE_RZ: return rotated((ritz_pauli){0, 1}, a[0], one);
    case RITZ_GATE_P: return by_rows(2, (number[]){1, 0, 0, cexp(I * a[0])});
    case RITZ_GATE_U:
        return by_rows(2, (number[]){c, -cexp(I * a[2]) * s, cexp(I * a[1]) * s, cexp(I * (a[1] + a[2])) * c});
    case RITZ_GATE_SWAP: return by_rows(4, (number[16]){[0] = 1, [6] = 1, [9] = 1, [15] = 1});
    case RITZ_GATE_ISWAP: return by_rows(4, (number[16]){[0] = 1, [6] = I, [9] = I, [15] = 1});
    case RITZ_GATE_RXX: return rotated((ritz_pauli){3, 0}, a[0], two);
    case RITZ_GATE_RYY: return rotated((ritz_pauli){3, 3}, a[0], two);
    case RITZ_GATE_RZZ: return rotated((ritz_pauli){0, 3}, a[0], two);
    case RITZ_GATE_RZX: return rotated((ritz_pauli){2, 1}, a[0], two);
    case RITZ_GATE_PHASE: return filled(RITZ_C128, 1, 1, cexp(I * a[0]));
    case RITZ_GATE_MATRIX: return by_rows((int64_t)1 << g->count, (const number *)g->matrix);
    default: break;
    }
    const matrix d = identity(RITZ_C128, (int64_t)1 << g->count);
    for (int64_t i = 0; i < d.rows; i++) AT(d, i, i) = from_ritz(g->matrix[i]);
    return d;
}

static matrix times_on_targets(matrix m, const int *targets, matrix states)
{
    int64_t *offsets = scratch(m.rows, sizeof *offsets);
    for (int64_t k = 0; k < m.rows; k++)
        for (int t = 0; k >> t; t++) offsets[k] |= (k >> t & 1) << targets[t];
    const matrix image = filled(RITZ_C128, states.rows, states.cols, 0);
    for (int64_t i = 0; i < states.rows * states.cols; i++)
        for (int64_t r = 0; !(i & offsets[m.rows - 1]) && r < m.rows; r++)
            for (int64_t c = 0; c < m.rows; c++)
                image.entries[i | offsets[r]] += AT(m, r, c) * states.entries[i | offsets[c]];
    return image;
}

void simulate(matrix states, const ritz_gate *g, const double *parameters)
{
    const size_t mark = ownership_mark();
    double a[3];
    for (int i = 0; i < 3; i++)
        a[i] = g->angles[i] + (parameters && g->factors[i] != 0 ? g->factors[i] * parameters[g->parameters[i]] : 0);
    const matrix image = g->kind == RITZ_GATE_ROTATION ? rotated(g->pauli, a[0], states)
                                                       : times_on_targets(matrix_of(g, a), g->targets, states);
    for (int64_t i = 0; i < states.rows * states.cols; i++)
        if (((uint64_t)i & (g->controls | g->zero_controls)) == g->controls) states.entries[i] = image.entries[i];
    release_since(mark);
}

/* K rho K' = (K (K rho)')' */
static matrix sandwiched(matrix rho, const ritz_gate *K, const double *parameters)
{
    const matrix left = converted(RITZ_C128, rho);
    simulate(left, K, parameters);
    const matrix right = adjoint(left);
    simulate(right, K, parameters);
    return adjoint(right);
}

static matrix depolarized(matrix rho, const ritz_gate *g)
{
    const int64_t strings = (int64_t)1 << 2 * targets_in(g);
    matrix sum = scaled(1 - g->probability, rho);
    for (int64_t letters = 1; letters < strings; letters++) {
        ritz_gate string = {RITZ_GATE_ROTATION, .angles = {M_PI}};
        for (int t = 0; t < targets_in(g); t++) {
            string.pauli.x |= (uint64_t)(letters >> 2 * t & 1) << g->targets[t];
            string.pauli.z |= (uint64_t)(letters >> (2 * t + 1) & 1) << g->targets[t];
        }
        sum = combination(1, sum, g->probability / (double)(strings - 1), sandwiched(rho, &string, NULL));
    }
    return sum;
}

static matrix through_channel(matrix rho, const ritz_gate *g)
{
    const double p = sqrt(g->probability), rest = sqrt(1 - g->probability);
    const number dephasing[] = {rest, 0, 0, rest, p, 0, 0, -p}, damping[] = {1, 0, 0, rest, 0, p, 0, 0};
    const bool is_kraus = g->kind == RITZ_CHANNEL_KRAUS;
    ritz_gate K = *g;
    K.kind = RITZ_GATE_MATRIX;
    K.count = targets_in(g);
    if (!is_kraus) K.matrix = (const ritz_complex *)(g->kind == RITZ_CHANNEL_DEPHASING ? dephasing : damping);
    matrix sum = scaled(0, rho);
    for (int k = 0; k < (is_kraus ? g->operators : 2); k++, K.matrix += 1 << 2 * K.count)
        sum = combination(1, sum, 1, sandwiched(rho, &K, NULL));
    return sum;
}

void simulate_density(matrix densities, int qubits, const ritz_gate *g, const double *parameters)
{
    const size_t mark = ownership_mark();
    for (int64_t m = 0; m < densities.cols; m++) {
        const matrix rho = {RITZ_C128, (int64_t)1 << qubits, (int64_t)1 << qubits, &AT(densities, 0, m)};
        const matrix after = g->kind == RITZ_CHANNEL_DEPOLARIZING ? depolarized(rho, g)
                             : g->kind >= RITZ_CHANNEL_DEPHASING  ? through_channel(rho, g)
                                                                  : sandwiched(rho, g, parameters);
        memcpy(rho.entries, after.entries, (size_t)densities.rows * sizeof(number));
    }
    release_since(mark);
}
