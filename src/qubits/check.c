/* What a gate acts on, and whether it makes sense. */
#include "qubits/gate.h"
#include "qubits/operation.h"

#include <math.h>

enum { ANY = -1, MOST_DENSE_TARGETS = 14, MOST_KRAUS_TARGETS = 6 };

/* A matrix that was computed in single precision still passes. */
static const double unitary_tolerance = 1e-6;

static const struct kind {
    const char *name;
    int targets, angles;
} kinds[] = {
    [RITZ_GATE_I] = {"I", 1, 0},
    [RITZ_GATE_X] = {"X", 1, 0},
    [RITZ_GATE_Y] = {"Y", 1, 0},
    [RITZ_GATE_Z] = {"Z", 1, 0},
    [RITZ_GATE_H] = {"H", 1, 0},
    [RITZ_GATE_S] = {"S", 1, 0},
    [RITZ_GATE_SDG] = {"SDG", 1, 0},
    [RITZ_GATE_T] = {"T", 1, 0},
    [RITZ_GATE_TDG] = {"TDG", 1, 0},
    [RITZ_GATE_SX] = {"SX", 1, 0},
    [RITZ_GATE_SXDG] = {"SXDG", 1, 0},
    [RITZ_GATE_RX] = {"RX", 1, 1},
    [RITZ_GATE_RY] = {"RY", 1, 1},
    [RITZ_GATE_RZ] = {"RZ", 1, 1},
    [RITZ_GATE_P] = {"P", 1, 1},
    [RITZ_GATE_U] = {"U", 1, 3},
    [RITZ_GATE_SWAP] = {"SWAP", 2, 0},
    [RITZ_GATE_ISWAP] = {"ISWAP", 2, 0},
    [RITZ_GATE_RXX] = {"RXX", 2, 1},
    [RITZ_GATE_RYY] = {"RYY", 2, 1},
    [RITZ_GATE_RZZ] = {"RZZ", 2, 1},
    [RITZ_GATE_RZX] = {"RZX", 2, 1},
    [RITZ_GATE_PHASE] = {"the phase", 0, 1},
    [RITZ_GATE_ROTATION] = {"the Pauli rotation", 0, 1},
    [RITZ_GATE_MATRIX] = {"the matrix", ANY, 0},
    [RITZ_GATE_DIAGONAL] = {"the diagonal", ANY, 0},
    [RITZ_CHANNEL_DEPHASING] = {"dephasing", 1, 0},
    [RITZ_CHANNEL_DAMPING] = {"damping", 1, 0},
    [RITZ_CHANNEL_DEPOLARIZING] = {"depolarizing", ANY, 0},
    [RITZ_CHANNEL_KRAUS] = {"the Kraus channel", ANY, 0},
};

const char *gate_name(const ritz_gate *gate)
{
    return kinds[gate->kind].name;
}

int target_count(const ritz_gate *gate)
{
    if (gate->kind == RITZ_CHANNEL_DEPOLARIZING && !gate->count) return 1;
    return kinds[gate->kind].targets == ANY ? gate->count : kinds[gate->kind].targets;
}

int angle_count(const ritz_gate *gate)
{
    return kinds[gate->kind].angles;
}

int64_t matrix_entries(const ritz_gate *gate)
{
    switch (gate->kind) {
    case RITZ_GATE_DIAGONAL: return (int64_t)bit(gate->count);
    case RITZ_GATE_MATRIX: return (int64_t)bit(2 * gate->count);
    case RITZ_CHANNEL_KRAUS: return (int64_t)bit(2 * gate->count) * gate->operators;
    default: return 0;
    }
}

static uint64_t string_of(const ritz_gate *gate)
{
    return gate->kind == RITZ_GATE_ROTATION ? gate->pauli.x | gate->pauli.z : 0;
}

uint64_t qubits_of(const ritz_gate *gate)
{
    uint64_t qubits = gate->controls | gate->zero_controls | string_of(gate);
    for (int i = 0; i < target_count(gate); i++) qubits |= bit(gate->targets[i]);
    return qubits;
}

static bool check_count(ritz_context *ctx, const ritz_gate *gate)
{
    const int count = target_count(gate);
    const int most = gate->kind == RITZ_GATE_MATRIX     ? MOST_DENSE_TARGETS
                     : gate->kind == RITZ_CHANNEL_KRAUS ? MOST_KRAUS_TARGETS
                                                        : RITZ_MAX_TARGETS;
    if (kinds[gate->kind].targets == ANY)
        return REQUIRE(ctx, count >= 1 && count <= most, "%s has a count of %d targets, but takes 1 to %d",
                       gate_name(gate), count, most);
    return REQUIRE(ctx, !gate->count || gate->count == count, "%s has a count of %d targets, but takes %d",
                   gate_name(gate), gate->count, count);
}

static bool check_places(ritz_context *ctx, const ritz_gate *gate, int qubits)
{
    const uint64_t controls = gate->controls | gate->zero_controls;
    uint64_t used = controls | string_of(gate),
             twice = (gate->controls & gate->zero_controls) | (controls & string_of(gate));
    for (int i = 0; i < target_count(gate); i++) {
        const int j = gate->targets[i];
        if (!REQUIRE(ctx, j >= 0 && j < qubits && j < 64, "qubit %d is out of range: the last is %d", j, qubits - 1))
            return false;
        twice |= used & bit(j);
        used |= bit(j);
    }
    return check_qubits(ctx, used, qubits) &&
           REQUIRE(ctx, !twice, "qubit %d is repeated in %s", lowest_bit(twice), gate_name(gate)) &&
           REQUIRE(ctx, !controls || !is_channel(gate), "%s cannot have controls", gate_name(gate));
}

static bool check_angles(ritz_context *ctx, const ritz_gate *gate)
{
    for (int i = 0; i < angle_count(gate); i++) {
        if (!isfinite(gate->angles[i]) || !isfinite(gate->factors[i]))
            fail(ctx, RITZ_NOT_FINITE, "an angle of %s is not finite", gate_name(gate));
        (void)REQUIRE(ctx, gate->factors[i] == 0 || gate->parameters[i] >= 0, "%s names the parameter %d",
                      gate_name(gate), gate->parameters[i]);
    }
    return !failed(ctx);
}

static double squared(number z)
{
    return creal(z) * creal(z) + cimag(z) * cimag(z);
}

/* The larger of two errors, where NaN is the largest of all. */
static double worse(double a, double b)
{
    return a > b || isnan(a) ? a : b;
}

/* The largest entry of m' m - 1, for m of these rows. */
static double gram_error(const number *m, int64_t rows, int order)
{
    double error = 0;
    for (int i = 0; i < order; i++)
        for (int j = 0; j <= i; j++) {
            number sum = -(i == j);
            for (int64_t k = 0; k < rows; k++) sum += conj(m[k * order + i]) * m[k * order + j];
            error = worse(error, squared(sum));
        }
    return sqrt(error);
}

/* The same of (m' m - 1) v, for a vector of unrelated phases. That costs two readings of m instead of order. */
static double probed_gram_error(ritz_context *ctx, const number *m, int64_t rows, int order)
{
    const pool_mark scope = pool_open_scope(ctx);
    number *v = pool_take(ctx, HOST_MEMORY, order, 2 * sizeof *v);
    if (!v) return 0;
    number *residual = v + order;
    for (int j = 0; j < order; j++) residual[j] = -(v[j] = cexp(I * (M_SQRT2 * j * j + j)));
    for (int64_t k = 0; k < rows; k++, m += order) {
        number image = 0;
        for (int j = 0; j < order; j++) image += m[j] * v[j];
        for (int j = 0; j < order; j++) residual[j] += conj(m[j]) * image;
    }
    double error = 0;
    for (int j = 0; j < order; j++) error = worse(error, squared(residual[j]));
    pool_close_scope(ctx, scope);
    return sqrt(error);
}

static bool check_matrix(ritz_context *ctx, const ritz_gate *gate)
{
    const number *m = (const number *)gate->matrix;
    const bool is_kraus = gate->kind == RITZ_CHANNEL_KRAUS;
    if (!REQUIRE(ctx, m, "%s is NULL", gate_name(gate)) ||
        !REQUIRE(ctx, !is_kraus || gate->operators > 0, "%s has %d operators", gate_name(gate), gate->operators))
        return false;
    const int64_t entries = matrix_entries(gate), rows = entries >> gate->count;
    double error = 0;
    if (gate->kind == RITZ_GATE_DIAGONAL)
        for (int64_t i = 0; i < entries; i++) error = worse(error, fabs(squared(m[i]) - 1));
    else if (gate->count <= MOST_MIXED)
        error = gram_error(m, rows, 1 << gate->count);
    else
        error = probed_gram_error(ctx, m, rows, 1 << gate->count);
    if (!isfinite(error)) fail(ctx, RITZ_NOT_FINITE, "%s has an entry that is not finite", gate_name(gate));
    return REQUIRE(ctx, error <= unitary_tolerance, "%s %s: it is off by %.2g, and %.0g is allowed", gate_name(gate),
                   is_kraus ? "does not preserve the trace" : "is not unitary", error, unitary_tolerance);
}

bool check_gate(ritz_context *ctx, const ritz_gate *gate, int qubits)
{
    if (!REQUIRE(ctx, gate, "the gate is NULL") ||
        !REQUIRE(ctx, (unsigned)gate->kind <= RITZ_CHANNEL_KRAUS, "the gate has the unknown kind %d",
                 (int)gate->kind) ||
        !check_count(ctx, gate) || !check_places(ctx, gate, qubits) || !check_angles(ctx, gate))
        return false;
    if (gate->kind == RITZ_GATE_MATRIX || gate->kind == RITZ_GATE_DIAGONAL || gate->kind == RITZ_CHANNEL_KRAUS)
        return check_matrix(ctx, gate);
    return REQUIRE(ctx, !is_channel(gate) || (gate->probability >= 0 && gate->probability <= 1),
                   "the probability of %s is %g, but must be from 0 to 1", gate_name(gate), gate->probability);
}
