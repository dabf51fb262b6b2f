/* Measurements and resets are put off. A measured qubit holds its bit until a gate would change it, and a reset waits
 * until its qubit is used, so those at the end of a circuit never fork. A condition on held bits becomes controls on
 * its gates where it can: the principle of deferred measurement. */
#include "qubits/branches.h"

#include <ritz/readout.h>

#include <math.h>

enum { MOST_CASES = 64 };

/* The exact sum leaves out the lighter side of a fork if it has less of the whole. */
static const double lightest_branch = 1e-20;

/* Setting up */

/* The end of the circuit reads every bit. One step later stands for a bit that nothing can overwrite. */
static void find_last_reads(walk *w)
{
    const ritz_circuit *c = w->circuit;
    int64_t *of_bit = pool_take(w->ctx, HOST_MEMORY, c->info.bits, sizeof *of_bit);
    w->last_reads = pool_take(w->ctx, HOST_MEMORY, c->steps.count, sizeof *w->last_reads);
    if (!w->last_reads) return;
    for (int b = 0; b < c->info.bits; b++) of_bit[b] = c->steps.count + 1;
    for (int64_t i = c->steps.count; i-- > 0;) {
        const step *s = &c->steps.at[i];
        if (s->action == STEP_MEASURE) {
            w->last_reads[i] = of_bit[s->bit];
            of_bit[s->bit] = s->conditional ? min64(of_bit[s->bit], c->steps.count) : -1;
        } else if (s->action == STEP_IF) {
            for (int n = s->first_node; n < s->condition / 2; n++) {
                const logic_node node = c->nodes.at[n];
                if (!node.a) of_bit[node.b] = max64(of_bit[node.b], i);
            }
        }
    }
}

static void create_state(walk *w, const ritz_qubits_options *options)
{
    ritz_context *ctx = w->ctx;
    const int qubits = state_qubits(w->circuit) + count_bits(w->spares), line = w->circuit->declaration_line;
    if (failed(ctx)) return;
    const ritz_status status = ritz_qubits_create(ctx, qubits, options, &w->here.state);
    if (status != RITZ_OK && line) fail(ctx, status, "line %d:%s", line, strchr(ctx->message, ':') + 1);
    adopt(ctx, status);
}

void open_walk(walk *w, const ritz_qubits_options *options)
{
    const double eps = options->single_precision ? 0x1p-23 : 0x1p-52;
    w->negligible = options->density ? 16 * eps : eps;
    w->width = max64(w->circuit->info.bits, w->circuit->declared);
    create_state(w, options);
    find_last_reads(w);
    w->here.bits = pool_take(w->ctx, HOST_MEMORY, w->width, 1);
    w->values = pool_take(w->ctx, HOST_MEMORY, w->circuit->nodes.count, 1);
}

void close_walk(walk *w)
{
    ritz_qubits_destroy(w->here.state);
    for (int i = 0; i < w->copy_count; i++) ritz_qubits_destroy(w->copies[i].state);
    pool_give(w->ctx, w->trail.at);
    pool_give(w->ctx, w->untaken.at);
}

/* Going back */

static void restart_branch(walk *w)
{
    if (failed(w->ctx)) return;
    w->here = (branch){.state = w->here.state, .bits = w->here.bits};
    memset(w->here.bits, 0, w->width);
    adopt(w->ctx, ritz_qubits_set_basis(w->here.state, 0));
}

void start_walk(walk *w, pursuit which, int64_t shots)
{
    w->pursuit = which;
    w->share = (share){.weight = 1, .shots = shots};
    w->trail.count = w->untaken.count = 0;
    w->heaviest_dropped = 0;
    restart_branch(w);
}

/* Half of the memory that is left stays free, for the outcomes. */
static void try_for_another_copy(walk *w)
{
    const ritz_qubits *q = w->here.state;
    const ritz_qubits_options options = {.single_precision = q->state.type == RITZ_C64, .density = q->density};
    const size_t bytes = pool_cost(w->ctx, DEVICE_MEMORY, q->state.rows, ritz_type_size(q->state.type));
    if (w->copy_count == MOST_COPIES || pool_room(w->ctx) / 2 < bytes + (1 << 20)) return;
    branch *copy = &w->copies[w->copy_count];
    if (ritz_qubits_create(w->ctx, q->qubits, &options, &copy->state) != RITZ_OK) return;
    copy->bits = pool_take(w->ctx, HOST_MEMORY, w->width, 1);
    w->copy_count++;
}

static void leave_for_later(walk *w, share other, int outcome)
{
    const int64_t depth = w->untaken.count;
    PUSH(w->ctx, w->untaken, (fork_in_way){other, w->here.collapses, outcome});
    if (depth == w->copy_count) try_for_another_copy(w);
    if (depth >= w->copy_count || failed(w->ctx)) return;

    branch *copy = &w->copies[depth], same = w->here;
    same.state = copy->state;
    same.bits = memcpy(copy->bits, w->here.bits, w->width);
    *copy = same;
    adopt(w->ctx, ritz_qubits_copy(w->here.state, copy->state));
}

/* A copy takes up the step that forked, from its start. Without one, the trail leads there again. */
bool next_branch(walk *w)
{
    if (w->untaken.count == 0 || failed(w->ctx)) return false;
    const int64_t depth = --w->untaken.count;
    const fork_in_way other = w->untaken.at[depth];
    w->share = other.share;
    w->trail.count = other.collapses + 1;
    w->trail.at[other.collapses] = other.outcome;
    if (depth < w->copy_count) {
        const branch spent = w->here;
        w->here = w->copies[depth];
        w->copies[depth] = spent;
    } else {
        restart_branch(w);
    }
    return true;
}

/* Collapsing a qubit */

static bool is_needed(const walk *w, int qubit)
{
    return w->here.held & bit(qubit) && w->here.needed[qubit] >= w->here.next;
}

static bool is_fleeting(const walk *w, int qubit)
{
    return w->here.needed[qubit] < w->circuit->steps.count;
}

/* Returns the outcome to go on with. The lighter side goes first, so that few forks wait at a time. */
static int choose_outcome(walk *w, int qubit, const double p[2])
{
    const int light = p[1] < p[0], heavy = !light;
    const double chance = p[light] / (p[0] + p[1]);
    const bool by_shots = w->pursuit == BRANCHES_WITH_SHOTS;
    if (chance <= w->negligible || (!by_shots && w->share.weight * chance < lightest_branch)) return heavy;

    w->share.forks++;
    w->share.hidden += !is_needed(w, qubit);
    w->share.fleeting += is_fleeting(w, qubit);
    w->share.merges |= w->here.needed[qubit] <= w->circuit->steps.count;
    share sides[2] = {w->share, w->share};
    sides[light].weight *= chance;
    sides[heavy].weight *= 1 - chance;
    sides[light].shots = draw_binomial(&w->random, w->share.shots, chance);
    sides[heavy].shots -= sides[light].shots;

    int outcome = light;
    if (w->pursuit == ONE_BRANCH)
        outcome = draw_bits(&w->random) & 1;
    else if (sides[light].weight < w->cutoff)
        outcome = heavy;
    else if (by_shots && (!sides[0].shots || !sides[1].shots))
        outcome = sides[1].shots > 0;
    else
        leave_for_later(w, sides[heavy], heavy);
    for (int k = 0; k < 2; k++)
        if (sides[k].weight < w->cutoff) w->heaviest_dropped = fmax(w->heaviest_dropped, sides[k].weight);
    w->share = sides[outcome];
    return outcome;
}

static void apply_to(walk *w, int qubit, ritz_gate gate)
{
    gate.targets[0] = lowest_bit(in_state(w, bit(qubit)));
    queue_gate(w->here.state, &gate);
}

/* A qubit that is thrown away may be measured along any axis. If it is in a pure state of its own, measuring along its
 * Bloch vector does not fork. */
static void turn_to_zero_if_pure(walk *w, int qubit)
{
    ritz_complex rho[4];
    if (!adopt(w->ctx, ritz_qubits_reduced_density(w->here.state, in_state(w, bit(qubit)), rho))) return;
    const double across = 2 * hypot(rho[2].re, rho[2].im), up = rho[0].re - rho[3].re;
    if (hypot(across, up) < 0.999 * (rho[0].re + rho[3].re) || across <= w->negligible) return;
    apply_to(w, qubit, (ritz_gate){RITZ_GATE_U, .angles = {-atan2(across, up), 0, -atan2(rho[2].im, rho[2].re)}});
}

static int collapse(walk *w, int qubit)
{
    ritz_qubits *state = w->here.state;
    const uint64_t mask = in_state(w, bit(qubit));
    double p[2];
    if (w->here.stale & bit(qubit) && !is_needed(w, qubit)) turn_to_zero_if_pure(w, qubit);
    if (w->here.collapses == w->trail.count && adopt(w->ctx, ritz_qubits_probabilities(state, mask, p))) {
        const int chosen = choose_outcome(w, qubit, p);
        PUSH(w->ctx, w->trail, chosen);
    }
    if (failed(w->ctx)) return 0;
    const int outcome = w->trail.at[w->here.collapses++];
    adopt(w->ctx, ritz_qubits_project(state, mask, outcome ? mask : 0));
    return outcome;
}

/* Lets a free spare hold the qubit's bits, if they are fleeting. Returns what they are then, or 0 if that is not done.
 */
static int hand_to_spare(walk *w, int qubit)
{
    branch *b = &w->here;
    if (!is_needed(w, qubit) || !is_fleeting(w, qubit) || w->spares & bit(qubit)) return 0;
    FOR_BITS(spare, w->spares) {
        if (is_needed(w, spare)) continue;
        adopt(w->ctx, ritz_qubits_reset(b->state, in_state(w, bit(spare))));
        apply_to(w, spare, (ritz_gate){RITZ_GATE_X, .controls = in_state(w, bit(qubit))});
        b->held = (b->held | bit(spare)) & ~bit(qubit);
        b->needed[spare] = b->needed[qubit];
        return HELD + spare;
    }
    return 0;
}

/* Carries out the measurement and the reset that a qubit still owes. */
static void settle(walk *w, int qubit)
{
    branch *b = &w->here;
    const bool stale = b->stale & bit(qubit);
    int outcome = hand_to_spare(w, qubit);
    if (!b->state->density || is_needed(w, qubit))
        outcome = collapse(w, qubit);
    else if (stale)
        adopt(w->ctx, ritz_qubits_reset(b->state, in_state(w, bit(qubit))));
    else
        apply_to(w, qubit, (ritz_gate){RITZ_CHANNEL_DEPHASING, .probability = 0.5});
    if (stale && outcome == 1) apply_to(w, qubit, (ritz_gate){.kind = RITZ_GATE_X});

    for (uint8_t *at = b->bits; (at = memchr(at, HELD + qubit, b->bits + w->width - at));) *at = outcome;
    b->held &= ~bit(qubit);
    b->stale &= ~bit(qubit);
    b->needed[qubit] = 0;
}

/* Gates */

/* The qubits whose measurement does not commute with the gate. */
static uint64_t changed_by(const ritz_gate *gate)
{
    switch (gate->kind) {
    case RITZ_GATE_I:
    case RITZ_GATE_Z:
    case RITZ_GATE_S:
    case RITZ_GATE_SDG:
    case RITZ_GATE_T:
    case RITZ_GATE_TDG:
    case RITZ_GATE_RZ:
    case RITZ_GATE_P:
    case RITZ_GATE_RZZ:
    case RITZ_GATE_DIAGONAL:
    case RITZ_CHANNEL_DEPHASING: return 0;
    case RITZ_GATE_ROTATION: return gate->pauli.x;
    default: return qubits_of(gate) & ~(gate->controls | gate->zero_controls);
    }
}

static void settle_for(walk *w, const ritz_gate *gate)
{
    if (w->here.held | w->here.stale)
        FOR_BITS(j, (w->here.held & changed_by(gate)) | (w->here.stale & qubits_of(gate))) settle(w, j);
}

static void queue_in_state(walk *w, ritz_gate gate, uint64_t ones, uint64_t zeros)
{
    for (int t = 0; t < target_count(&gate); t++) gate.targets[t] = lowest_bit(in_state(w, bit(gate.targets[t])));
    gate.controls = in_state(w, gate.controls | ones);
    gate.zero_controls = in_state(w, gate.zero_controls | zeros);
    gate.pauli = (ritz_pauli){in_state(w, gate.pauli.x), in_state(w, gate.pauli.z)};
    queue_gate(w->here.state, &gate);
}

/* Conditions */

/* Settings of held qubits that decide a condition. They exclude each other, and leave nothing out. */
typedef struct cases {
    int count;
    struct {
        uint64_t ones, zeros;
        bool holds;
    } at[MOST_CASES];
} cases;

static bool find_cases(walk *w, const step *s, uint64_t barred, uint64_t ones, uint64_t zeros, cases *found)
{
    const int truth = truth_of(w->circuit, s, w->here.bits, ones, zeros, w->values);
    if (truth >= HELD) {
        const uint64_t qubit = bit(truth - HELD);
        return !(qubit & barred) && find_cases(w, s, barred, ones | qubit, zeros, found) &&
               find_cases(w, s, barred, ones, zeros | qubit, found);
    }
    if (found->count == MOST_CASES) return false;
    found->at[found->count].ones = ones;
    found->at[found->count].zeros = zeros;
    found->at[found->count++].holds = truth;
    return true;
}

/* False unless the steps are unitary gates, but for an ELSE at the middle. */
static bool gather_qubits(const ritz_circuit *c, int64_t first, int64_t middle, int64_t end, uint64_t *qubits)
{
    for (int64_t i = first; i < end; i++) {
        const ritz_gate gate = gate_of(c, i);
        if (i == middle) continue;
        if (c->steps.at[i].action > STEP_WHOLE_GATE || is_channel(&gate)) return false;
        *qubits |= qubits_of(&gate);
    }
    return true;
}

static bool run_under_controls(walk *w, const step *s)
{
    const ritz_circuit *c = w->circuit;
    const bool has_else = c->steps.at[s->skip - 1].action == STEP_ELSE;
    const int64_t first = w->here.next + 1, middle = s->skip - has_else;
    const int64_t end = has_else ? c->steps.at[middle].skip : middle;
    uint64_t acted_on = 0;
    cases found = {0};
    if (!gather_qubits(c, first, middle, end, &acted_on) || !find_cases(w, s, acted_on, 0, 0, &found)) return false;

    /* Every fork comes before the first gate, since a copy takes this step again. */
    for (int64_t i = first; i < end; i++) {
        const ritz_gate gate = gate_of(c, i);
        if (i != middle) settle_for(w, &gate);
    }
    for (int k = 0; k < found.count; k++) {
        const bool holds = found.at[k].holds;
        for (int64_t i = holds ? first : middle + 1; i < (holds ? middle : end); i++)
            queue_in_state(w, gate_of(c, i), found.at[k].ones, found.at[k].zeros);
    }
    w->here.next = end;
    return true;
}

static void take_condition(walk *w, const step *s)
{
    const int truth = truth_of(w->circuit, s, w->here.bits, 0, 0, w->values);
    if (truth < HELD)
        w->here.next = truth ? w->here.next + 1 : s->skip;
    else if (!run_under_controls(w, s))
        settle(w, truth - HELD);
}

/* Steps */

static void hold_bit(walk *w, int qubit, int classical_bit)
{
    branch *b = &w->here;
    b->bits[classical_bit] = 0;
    if (b->stale & bit(qubit)) return;
    b->bits[classical_bit] = HELD + qubit;
    b->held |= bit(qubit);
    b->needed[qubit] = max64(b->needed[qubit], w->last_reads[b->next]);
}

static void take_step(walk *w)
{
    branch *b = &w->here;
    const step *s = &w->circuit->steps.at[b->next];
    switch (s->action) {
    case STEP_IF: take_condition(w, s); return;
    case STEP_ELSE: b->next = s->skip; return;
    case STEP_MEASURE: hold_bit(w, s->targets[0], s->bit); break;
    case STEP_RESET: b->stale |= bit(s->targets[0]); break;
    default: {
        const ritz_gate gate = gate_of(w->circuit, b->next);
        settle_for(w, &gate);
        queue_in_state(w, gate, 0, 0);
    }
    }
    b->next++;
}

static bool may_go_on(const walk *w)
{
    const share *s = &w->share;
    return !failed(w->ctx) && s->forks <= w->most_forks && s->hidden <= w->most_hidden &&
           s->fleeting <= w->most_fleeting && !(s->merges && w->cutoff > 0);
}

bool finish_branch(walk *w)
{
    const int parameters = extended_count(w->circuit);
    if (failed(w->ctx)) return false;
    if (parameters) bind_parameters(w->here.state, w->parameters, parameters);
    while (w->here.next < w->circuit->steps.count && w->share.weight >= w->cutoff && may_go_on(w)) take_step(w);
    if (parameters) unbind_parameters(w->here.state);
    return may_go_on(w);
}
