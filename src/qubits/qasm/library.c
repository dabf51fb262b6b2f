/* The gates of qelib1.inc as Qiskit ships it and of stdgates.inc, with the phases of Qiskit's matrices. */
#include "qubits/qasm/reader.h"

static const struct native {
    const char *text;
    ritz_gate_kind kind;
    int controls;
} natives[] = {
    {"U", RITZ_GATE_U, 0},        {"u", RITZ_GATE_U, 0},          {"u3", RITZ_GATE_U, 0},
    {"cu3", RITZ_GATE_U, 1},      {"gphase", RITZ_GATE_PHASE, 0}, {"id", RITZ_GATE_I, 0},
    {"x", RITZ_GATE_X, 0},        {"CX", RITZ_GATE_X, 1},         {"cx", RITZ_GATE_X, 1},
    {"ccx", RITZ_GATE_X, 2},      {"c3x", RITZ_GATE_X, 3},        {"c4x", RITZ_GATE_X, 4},
    {"y", RITZ_GATE_Y, 0},        {"cy", RITZ_GATE_Y, 1},         {"z", RITZ_GATE_Z, 0},
    {"cz", RITZ_GATE_Z, 1},       {"h", RITZ_GATE_H, 0},          {"ch", RITZ_GATE_H, 1},
    {"s", RITZ_GATE_S, 0},        {"sdg", RITZ_GATE_SDG, 0},      {"t", RITZ_GATE_T, 0},
    {"tdg", RITZ_GATE_TDG, 0},    {"sx", RITZ_GATE_SX, 0},        {"csx", RITZ_GATE_SX, 1},
    {"c3sqrtx", RITZ_GATE_SX, 3}, {"sxdg", RITZ_GATE_SXDG, 0},    {"rx", RITZ_GATE_RX, 0},
    {"crx", RITZ_GATE_RX, 1},     {"ry", RITZ_GATE_RY, 0},        {"cry", RITZ_GATE_RY, 1},
    {"rz", RITZ_GATE_RZ, 0},      {"crz", RITZ_GATE_RZ, 1},       {"p", RITZ_GATE_P, 0},
    {"cp", RITZ_GATE_P, 1},       {"phase", RITZ_GATE_P, 0},      {"cphase", RITZ_GATE_P, 1},
    {"u1", RITZ_GATE_P, 0},       {"cu1", RITZ_GATE_P, 1},        {"swap", RITZ_GATE_SWAP, 0},
    {"cswap", RITZ_GATE_SWAP, 1}, {"iswap", RITZ_GATE_ISWAP, 0},  {"rxx", RITZ_GATE_RXX, 0},
    {"ryy", RITZ_GATE_RYY, 0},    {"rzz", RITZ_GATE_RZZ, 0},      {"rzx", RITZ_GATE_RZX, 0},
};

/* The relative-phase Toffolis apply Z or Y to their target, or i times those, by their last control. */
static const char composites[] =
    "gate u0(time) a {} "
    "gate delay(time) a {} "
    "gate u2(phi, lambda) a { U(pi / 2, phi, lambda) a; } "
    "gate cu(theta, phi, lambda, gamma) a, b { p(gamma) a; cu3(theta, phi, lambda) a, b; } "
    "gate rccx a, b, c { ctrl @ negctrl @ z a, b, c; ctrl(2) @ y a, b, c; } "
    "gate rc3x a, b, c, d { ctrl @ s a, b; ctrl @ rccx a, b, c, d; } ";

static void provide_native(reader *r, const struct native *g)
{
    const ritz_gate gate = {.kind = g->kind};
    const int n = find_name(r, (word){g->text, strlen(g->text)});
    PUSH(r->ctx, r->definitions,
         (definition){.name = n,
                      .angles = angle_count(&gate),
                      .qubits = g->controls + target_count(&gate),
                      .kind = NATIVE,
                      .native = g->kind,
                      .controls = g->controls});
    r->names.at[n].gate = r->definitions.count;
}

void provide_gates(reader *r)
{
    for (size_t i = 0; i < sizeof natives / sizeof *natives; i++) provide_native(r, &natives[i]);
    start_text(r, composites, strlen(composites));
    while (accept_word(r, "gate")) read_definition(r);
    for (int64_t i = 0; i < r->definitions.count; i++) r->definitions.at[i].line = 0;
}
