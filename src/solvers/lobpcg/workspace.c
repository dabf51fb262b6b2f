#include "solvers/lobpcg/workspace.h"

#include <math.h>

/* A search needs a column of its own. Where [X P W] would fill the space, X alone does, and one Rayleigh-Ritz step is a
 * dense solve. */
lobpcg_problem problem_of(const lobpcg *s, const ritz_lobpcg_problem *problems, int64_t p)
{
    const ritz_lobpcg_problem asked = problems ? problems[p] : (ritz_lobpcg_problem){0};
    lobpcg_problem q = {.rows = asked.rows ? asked.rows : s->A->rows,
                        .given = asked.width ? asked.width : s->given,
                        .max_iterations = s->o.max_iterations,
                        .rtol = s->o.rtol,
                        .atol = s->o.atol,
                        .aim = 1};
    q.wanted = asked.wanted ? asked.wanted : s->o.wanted ? min64(s->o.wanted, q.given) : q.given;
    q.width = q.given + searches(s);
    q.complete = q.rows - s->constraints <= 3 * q.width;
    if (q.complete) q.width = q.rows - s->constraints;
    if (q.max_iterations == 0) q.max_iterations = max64(1000, 10 * q.rows);
    if (q.rtol == 0 && q.atol == 0) {
        q.rtol = pow(ritz_type_epsilon(s->type), 2.0 / 3);
        q.noise_is_enough = 1;
    }
    return q;
}

void plan_workspace(lobpcg *s, const ritz_lobpcg_problem *problems)
{
    s->m = s->given;
    for (int64_t p = 0; p < s->count; p++) {
        const lobpcg_problem q = problem_of(s, problems, p);
        s->m = max64(s->m, q.width);
        if (!q.complete) s->most_active = max64(s->most_active, q.width);
    }
    s->slices = slices_for(s->ctx, s->A->rows, max64(s->m, s->constraints), s->count);
    s->height = sliced_rows(s->A->rows, s->slices);
}

/* One list of the pieces serves both to take them and to add up their cost. */
typedef struct ledger {
    ritz_context *ctx;
    bool takes;
    size_t bytes;
} ledger;

static void *piece(ledger *l, memory_kind kind, int64_t count, size_t item_size)
{
    l->bytes = bytes_mad(1, pool_cost(l->ctx, kind, count, item_size), l->bytes);
    return l->takes ? pool_take(l->ctx, kind, count, item_size) : NULL;
}

static batch stack(ledger *l, ritz_type type, int64_t rows, int64_t cols, int64_t count)
{
    l->bytes = bytes_mad(1, stack_memory(l->ctx, type, rows, cols, count), l->bytes);
    return l->takes ? take_stack(l->ctx, type, rows, cols, count) : (batch){0};
}

/* The widest block that is made orthonormal, or goes to an operator. */
static int64_t widest(const lobpcg *s)
{
    return max64(s->m, s->constraints);
}

static int64_t order_of(const lobpcg *s)
{
    return s->m + 2 * s->most_active;
}

static void lay_out_tall(lobpcg *s, ledger *l)
{
    /* The spare one also holds the input and the output of an operator, which has a batch's columns in another order.
     */
    const int64_t cols = max64(order_of(s), 2 * s->m);
    basis *b = &s->basis;
    b->Y = stack(l, s->type, s->height, cols, s->count);
    b->AY = stack(l, s->type, s->height, cols, s->count);
    b->BY = s->o.B ? stack(l, s->type, s->height, cols, s->count) : b->Y;
    b->spare = stack(l, s->type, s->height, max64(cols, 2 * s->constraints), s->count);
    if (!s->constraints) return;
    s->Q = stack(l, s->type, s->height, s->constraints, s->count);
    s->BQ = s->o.B ? stack(l, s->type, s->height, s->constraints, s->count) : s->Q;
}

static void lay_out_small(lobpcg *s, ledger *l)
{
    const int64_t order = order_of(s), longest = max64(order, s->constraints), kept = s->m + s->most_active;
    s->H = stack(l, s->type, order, order, s->count);
    s->Z = stack(l, s->type, order, kept, s->count);
    s->HZ = stack(l, s->type, order, kept, s->count);
    s->G = stack(l, s->type, longest, widest(s), s->count);
    s->T = stack(l, s->type, longest, widest(s), s->count);
    s->removed = stack(l, s->type, widest(s), widest(s), s->count);
    if (may_append_implicitly(s)) s->pending = stack(l, s->type, order, s->m, s->count);
    if (s->slices > 1) s->partial = stack(l, s->type, longest, widest(s), s->count * s->slices);
    s->cholesky_spill = piece(l, DEVICE_MEMORY, s->count, cholesky_room(s, widest(s)));
    s->numbers = piece(l, DEVICE_MEMORY, s->count * widest(s), sizeof *s->numbers);
    s->finished = piece(l, DEVICE_MEMORY, s->count * widest(s), sizeof *s->finished);

    s->state = (lobpcg_state){.m = s->m, .dead_step = longest, .sign = s->o.which == RITZ_LARGEST ? -1 : 1};
    s->state.problems = piece(l, DEVICE_MEMORY, 1, record_bytes(s));
    s->state.active = piece(l, DEVICE_MEMORY, s->count * s->m, sizeof *s->state.active);
    s->state.dead = piece(l, DEVICE_MEMORY, s->count * longest, sizeof *s->state.dead);

    s->problems = piece(l, HOST_MEMORY, 1, record_bytes(s));
    s->verdicts = piece(l, HOST_MEMORY, s->count, sizeof *s->verdicts);
    s->values_before = piece(l, HOST_MEMORY, s->count * s->m, sizeof *s->values_before);
    s->residuals = piece(l, HOST_MEMORY, s->count * s->given, sizeof *s->residuals);
    s->values = piece(l, HOST_MEMORY, s->count * s->given, sizeof *s->values);
    s->constraint_norms = piece(l, HOST_MEMORY, s->count * s->constraints, sizeof *s->constraint_norms);
}

void take_workspace(lobpcg *s)
{
    ledger l = {.ctx = s->ctx, .takes = true};
    lay_out_tall(s, &l);
    lay_out_small(s, &l);
    s->eigensolver = take_eigensolver(s->ctx, s->type, order_of(s), s->m, s->count);
    s->records = open_feed(s->ctx, record_bytes(s));
    if (failed(s->ctx)) return;
    s->state.pairs = (lobpcg_pair *)(s->state.problems + s->count);
    s->pairs = (lobpcg_pair *)(s->problems + s->count);
}

size_t workspace_memory(lobpcg s)
{
    ledger l = {.ctx = s.ctx};
    lay_out_tall(&s, &l);
    lay_out_small(&s, &l);
    const ritz_operator *const operators[] = {s.A, s.o.B, s.o.preconditioner};
    size_t most = 0;
    for (int i = 0; i < 3; i++) {
        const size_t bytes = operators[i] ? apply_memory(operators[i], s.type, s.count * widest(&s), false) : 0;
        if (bytes > most) most = bytes;
    }
    l.bytes = bytes_mad(1, eigensolver_memory(s.ctx, s.type, order_of(&s), s.m, s.count), l.bytes);
    return bytes_mad(1, l.bytes, bytes_mad(1, most, feed_memory(s.ctx, record_bytes(&s))));
}
