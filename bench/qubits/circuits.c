/* Whole circuits, a call for each gate. circuits.py builds the same ones for the peers, and compares fingerprints. */
#include "../bench.h"

#include <ritz/qubits.h>

#include <math.h>
#include <stdlib.h>

enum {
    MOST_GATES = 2048,
    RANDOM_NUMBERS = 1 << 15,
    MOST_QUBITS = 32,
    LAYERS = 20,
    QAOA_ROUNDS = 8,
    SINGLE_GATES = 1000
};

typedef struct circuit {
    int qubits, count;
    ritz_gate *gates;
    double *random; /* the next of the normal numbers */
} circuit;

static void add(circuit *c, ritz_gate gate)
{
    c->gates[c->count++] = gate;
}

static void add_cnot(circuit *c, int control)
{
    add(c, (ritz_gate){RITZ_GATE_X, {(control + 1) % c->qubits}, .controls = RITZ_QUBIT(control)});
}

static double draw(circuit *c)
{
    return *c->random++;
}

/* The qubits, by the rank of a random number for each. */
static void shuffle(circuit *c, int *order)
{
    for (int j = 0; j < c->qubits; j++) {
        int rank = 0;
        for (int k = 0; k < c->qubits; k++) rank += c->random[k] < c->random[j];
        order[rank] = j;
    }
    c->random += c->qubits;
}

/* Uniform on U(4): normal rows, made orthonormal where they lie. */
static const ritz_complex *draw_unitary(circuit *c)
{
    double complex(*u)[4] = (double complex(*)[4])c->random;
    c->random += 32;
    for (int i = 0; i < 4; i++)
        for (int j = 0; j <= i; j++) {
            double complex dot = 0;
            for (int k = 0; k < 4; k++) dot += conj(u[j][k]) * u[i][k];
            for (int k = 0; k < 4; k++) u[i][k] = j < i ? u[i][k] - dot * u[j][k] : u[i][k] / sqrt(creal(dot));
        }
    return (const ritz_complex *)u;
}

/* The circuits */

static void single_gates(circuit *c)
{
    for (int k = 0; k < SINGLE_GATES / 2; k++) {
        add(c, (ritz_gate){RITZ_GATE_H, .targets = {k % c->qubits}});
        add_cnot(c, k % c->qubits);
    }
}

static void layers(circuit *c)
{
    for (int layer = 0; layer < LAYERS; layer++) {
        for (int j = 0; j < c->qubits; j++) {
            add(c, (ritz_gate){RITZ_GATE_RX, {j}, .angles = {draw(c)}});
            add(c, (ritz_gate){RITZ_GATE_RZ, {j}, .angles = {draw(c)}});
        }
        for (int j = 0; j < c->qubits; j++) add_cnot(c, j);
    }
}

static void qft(circuit *c)
{
    for (int j = c->qubits - 1; j >= 0; j--) {
        add(c, (ritz_gate){RITZ_GATE_H, .targets = {j}});
        for (int k = j - 1; k >= 0; k--)
            add(c, (ritz_gate){RITZ_GATE_P, {j}, .controls = RITZ_QUBIT(k), .angles = {ldexp(M_PI, k - j)}});
    }
    for (int j = 0; j < c->qubits / 2; j++) add(c, (ritz_gate){RITZ_GATE_SWAP, .targets = {j, c->qubits - 1 - j}});
}

/* Quantum volume: as many layers as qubits, each of random gates on random pairs. */
static void volume(circuit *c)
{
    int order[MOST_QUBITS] = {0};
    for (int layer = 0; layer < c->qubits; layer++) {
        shuffle(c, order);
        for (int j = 0; j + 1 < c->qubits; j += 2)
            add(c, (ritz_gate){RITZ_GATE_MATRIX, {order[j], order[j + 1]}, 2, .matrix = draw_unitary(c)});
    }
}

/* For the largest cut of a graph of degree three: a ring in random order, and chords that pair qubit 2 i with 2 i + 1.
 */
static void qaoa(circuit *c)
{
    int ring[MOST_QUBITS] = {0};
    shuffle(c, ring);
    for (int j = 0; j < c->qubits; j++) add(c, (ritz_gate){RITZ_GATE_H, .targets = {j}});
    for (int round = 0; round < QAOA_ROUNDS; round++) {
        const double cost = draw(c), mixing = draw(c);
        for (int j = 0; j < c->qubits; j++)
            add(c, (ritz_gate){RITZ_GATE_RZZ, {ring[j], ring[(j + 1) % c->qubits]}, .angles = {cost}});
        for (int j = 0; j + 1 < c->qubits; j += 2) add(c, (ritz_gate){RITZ_GATE_RZZ, {j, j + 1}, .angles = {cost}});
        for (int j = 0; j < c->qubits; j++) add(c, (ritz_gate){RITZ_GATE_RX, {j}, .angles = {mixing}});
    }
}

/* Random gates on the sites of a grid, and CZ on one of four patterns of its bonds in turn. */
static void grid(circuit *c)
{
    const int width = (int)sqrt(c->qubits);
    for (int layer = 0; layer < LAYERS; layer++) {
        for (int j = 0; j < c->qubits; j++, c->random += 3)
            add(c, (ritz_gate){RITZ_GATE_U, {j}, .angles = {c->random[0], c->random[1], c->random[2]}});
        const bool down = layer % 2;
        for (int j = 0; j < c->qubits; j++) {
            const int row = j / width, column = j % width, neighbour = j + (down ? width : 1);
            if ((row + column + layer / 2) % 2 == 0 && neighbour < c->qubits && (down || column + 1 < width))
                add(c, (ritz_gate){RITZ_GATE_Z, {neighbour}, .controls = RITZ_QUBIT(j)});
        }
    }
}

/* Running and checking */

typedef struct circuit_job {
    circuit c;
    ritz_qubits *q;
} circuit_job;

static ritz_status apply_gates(void *job, int repetition, ritz_report *report)
{
    (void)repetition;
    const circuit_job *j = job;
    ritz_status status = RITZ_OK;
    for (int k = 0; k < j->c.count && status == RITZ_OK; k++) status = ritz_qubits_apply(j->q, &j->c.gates[k]);
    report->applications = j->c.count;
    return status == RITZ_OK ? ritz_qubits_synchronize(j->q) : status;
}

/* The overlap with a product state that has no symmetry, scaled to be of order one for a random state. Every amplitude
 * enters, so it is off by about the norm of the state's error. It spoils the state. */
static double complex take_fingerprint(ritz_context *ctx, ritz_qubits *q, int qubits)
{
    ritz_complex overlap = {0};
    for (int j = 0; j < qubits; j++)
        require(ctx, ritz_qubits_apply(q, &(ritz_gate){RITZ_GATE_U, {j}, .angles = {1 + 0.04 * j, 0, j}}));
    require(ctx, ritz_qubits_read(q, 0, 0, 1, &overlap));
    return sqrt(ldexp(1, qubits)) * (overlap.re + I * overlap.im);
}

typedef struct circuit_case {
    void (*build)(circuit *c);
    int qubits;
    double complex fingerprint; /* of the image of |0101...01>, as the peers find it in double precision */
} circuit_case;

static void run_circuit(trial *t, const void *parameters)
{
    const circuit_case *p = parameters;
    double *random = normal_numbers(RANDOM_NUMBERS);
    circuit_job job = {.c = {p->qubits, 0, allocate(MOST_GATES, sizeof(ritz_gate)), random}};
    p->build(&job.c);
    const ritz_qubits_options options = {.single_precision = t->real == RITZ_F32};
    require(t->ctx, ritz_qubits_create(t->ctx, p->qubits, &options, &job.q));
    require(t->ctx, ritz_qubits_set_random(job.q, 1));
    measure(t, (workload){apply_gates, &job, RITZ_OK, p->build == single_gates ? job.c.count : 1});

    require(t->ctx, ritz_qubits_set_basis(job.q, 0x5555555555555555U % RITZ_QUBIT(p->qubits)));
    require(t->ctx, apply_gates(&job, 0, &(ritz_report){0}));
    const double complex found = take_fingerprint(t->ctx, job.q, p->qubits);
    t->error = cabs(found - p->fingerprint);
    expect_at_most(t, "the error", t->error, job.c.count * ritz_type_epsilon(t->real) + 1e-11);
    json_object_update_new(t->details, json_pack("{si s[oo]}", "gates", job.c.count, "fingerprint",
                                                 json_number(creal(found)), json_number(cimag(found))));
    ritz_qubits_destroy(job.q);
    free(job.c.gates);
    free(random);
}

const bench_case circuit_cases[] = {
    {"qubits/gate-10", run_circuit, &(circuit_case){single_gates, 10, 0.711046223518 + 0.801183396716 * I}},
    {"qubits/layers-10", run_circuit, &(circuit_case){layers, 10, -0.878636641578 + 0.150139778118 * I}},
    {"qubits/layers-18", run_circuit, &(circuit_case){layers, 18, 0.671444456585 - 0.405545128042 * I}},
    {"qubits/layers-22", run_circuit, &(circuit_case){layers, 22, -0.440413345511 + 0.200335241182 * I}},
    {"qubits/layers-26", run_circuit, &(circuit_case){layers, 26, -0.716753999191 - 0.580637892531 * I}},
    {"qubits/layers-30", run_circuit, &(circuit_case){layers, 30, -0.855365389794 - 1.552605495383 * I}},
    {"qubits/qft-14", run_circuit, &(circuit_case){qft, 14, 0.086689334102 - 0.045132510577 * I}},
    {"qubits/qft-22", run_circuit, &(circuit_case){qft, 22, 0.018050559338 + 0.006356668282 * I}},
    {"qubits/qft-26", run_circuit, &(circuit_case){qft, 26, 0.001634271960 + 0.002171505777 * I}},
    {"qubits/qft-30", run_circuit, &(circuit_case){qft, 30, -0.001678974472 - 0.000785595597 * I}},
    {"qubits/volume-14", run_circuit, &(circuit_case){volume, 14, 0.436010952740 + 0.088670964382 * I}},
    {"qubits/volume-22", run_circuit, &(circuit_case){volume, 22, 0.195080400464 + 1.341119746134 * I}},
    {"qubits/volume-26", run_circuit, &(circuit_case){volume, 26, 0.858187877449 - 1.052405531005 * I}},
    {"qubits/qaoa-14", run_circuit, &(circuit_case){qaoa, 14, -0.735608492844 - 0.171233498314 * I}},
    {"qubits/qaoa-22", run_circuit, &(circuit_case){qaoa, 22, -0.338687362150 - 0.439801544991 * I}},
    {"qubits/qaoa-26", run_circuit, &(circuit_case){qaoa, 26, -0.378123844875 - 1.151986695669 * I}},
    {"qubits/grid-14", run_circuit, &(circuit_case){grid, 14, -0.262042934642 + 0.341132987668 * I}},
    {"qubits/grid-22", run_circuit, &(circuit_case){grid, 22, -0.747872368752 - 0.828778714901 * I}},
    {"qubits/grid-26", run_circuit, &(circuit_case){grid, 26, 0.198003266796 + 1.702993392032 * I}},
    {0},
};
