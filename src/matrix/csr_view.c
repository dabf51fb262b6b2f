/* Compressed sparse rows on the device, checked and multiplied where they lie. */
#include "linalg/convert.h"
#include "matrix/csr.h"
#include "matrix/csr_adjoint.h"
#include "matrix/kernels/csr_product.h"
#include "matrix/kernels/csr_survey.h"
#include "matrix/sparse.h"
#include "runtime/feed.h"

#include <math.h>

/* Entries for each thread of a squad: in a row of the mean length at most, and before the team has to help. */
enum { USUAL_SHARE = 8, LARGEST_SHARE = 32 };

typedef struct view_state {
    csr_args rows; /* without operands */
    bool scattered;
} view_state;

static const csr_arrays *arrays_of(const ritz_operator *A)
{
    return &((const view_state *)A->state)->rows.m;
}

static ritz_block values_of(const ritz_operator *A)
{
    const csr_arrays *m = arrays_of(A);
    return (ritz_block){(void *)m->values, m->count, 1, m->count, A->type};
}

static int64_t team_size(const ritz_context *ctx)
{
    return ctx->device.is_gpu ? 1 << GPU_TEAM_BITS : 1;
}

/* At least this many threads, in whole teams, that read all the entries between them. */
static extent over_threads(const ritz_operator *A, ritz_type type, int64_t threads, int64_t columns)
{
    const int64_t team = team_size(A->ctx);
    return (extent){.format = ritz_type_name(type),
                    .rows = ceil_div(threads, team) * team,
                    .columns = columns,
                    .depth = 2 * arrays_of(A)->count / max64(threads, 1) + 2};
}

static void sum_tiles(const ritz_operator *A, ritz_type type, csr_args *args)
{
    const int64_t count = args->m.count / TILE;
    extent teams = over_threads(A, type, count * team_size(A->ctx), args->v.columns);
    teams.in_turn = args->v.woven.data != NULL;
    args->v.carried = view_of(take_block(A->ctx, type, count, args->v.columns));
    if (args->term != PRODUCT_TERMS)
        RUN(A->ctx, csr_terms_tiles, teams, args);
    else if (args->v.columns == 1)
        RUN(A->ctx, csr_narrow_tiles, teams, args);
    else
        RUN(A->ctx, csr_wide_tiles, teams, args);
}

static void sum_rows(const ritz_operator *A, ritz_type type, row_term term, sparse_operands v)
{
    csr_args args = ((const view_state *)A->state)->rows;
    args.real_values = type != A->type;
    args.term = term;
    args.v = v;
    if (args.tile_rows) sum_tiles(A, type, &args);

    extent squads = over_threads(A, type, A->rows << args.squad_bits, v.columns);
    squads.in_turn = v.woven.data != NULL;
    if (term != PRODUCT_TERMS)
        RUN(A->ctx, csr_terms, squads, &args);
    else if (v.columns == 1 && v.then.dots)
        RUN(A->ctx, csr_narrow_dot, squads, &args);
    else if (v.columns == 1)
        RUN(A->ctx, csr_narrow, squads, &args);
    else if (v.then.dots)
        RUN(A->ctx, csr_wide_dot, squads, &args);
    else
        RUN(A->ctx, csr_wide, squads, &args);
}

static void write_row_sums(const ritz_operator *A, row_term term, ritz_block out)
{
    sum_rows(A, A->type, term,
             (sparse_operands){.in = view_of(out), .out = view_of(out), .columns = 1, .then = plainly(NULL)});
}

static void apply_view(const ritz_operator *A, ritz_block in, ritz_block out, const epilogue *then)
{
    const view_state *s = A->state;
    sum_rows(A, in.type, PRODUCT_TERMS, operands_of(A->ctx, s->scattered, in, out, then));
}

static size_t view_memory(const ritz_operator *A, ritz_type type, int64_t cols)
{
    const view_state *s = A->state;
    const size_t carried = s->rows.tile_rows ? block_memory(A->ctx, type, s->rows.m.count / TILE, cols) : 0;
    return bytes_mad(1, operands_memory(A, s->scattered, type, cols), carried);
}

static void view_diagonal(const ritz_operator *A, ritz_block d)
{
    write_row_sums(A, DIAGONAL_TERMS, d);
}

static ritz_csr on_host(const ritz_operator *A)
{
    const csr_arrays *m = arrays_of(A);
    ritz_csr copy = {A->type, m->rows, m->cols, .int32_indices = !m->wide};
    copy.row_start = host_view(A->ctx, m->row_start, m->rows + 1, index_size(m));
    copy.columns = host_view(A->ctx, m->columns, m->count, index_size(m));
    copy.values = host_view(A->ctx, m->values, m->count, ritz_type_size(A->type));
    return copy;
}

static void view_entries(const ritz_operator *A, entry_sink sink)
{
    const ritz_csr m = on_host(A);
    for (int64_t row = 0; row < m.rows && !failed(A->ctx); row++)
        for (int64_t at = csr_row_start(&m, row), end = csr_row_start(&m, row + 1); at < end; at++)
            put_entry(&sink, row, csr_column(&m, at), csr_value(&m, at));
}

static ritz_operator *new_view(ritz_context *ctx, ritz_type type, csr_arrays m);

static ritz_operator *view_adjoint(const ritz_operator *A)
{
    const csr_arrays m = adjoint_arrays(A->ctx, A->type, *arrays_of(A));
    ritz_operator *adjoint = new_view(A->ctx, A->type, m);
    const void *const arrays[] = {m.row_start, m.columns, m.values};
    for (int i = 0; adjoint && i < 3; i++) own(adjoint, (void *)arrays[i]);
    return adjoint;
}

/* It shares the indices. */
static ritz_operator *view_twin(const ritz_operator *A)
{
    ritz_operator *twin = new_relative(A, TWIN, sizeof(view_state));
    if (!twin) return NULL;
    csr_arrays *m = &((view_state *)twin->state)->rows.m;
    m->values = own(twin, pool_take(A->ctx, DEVICE_MEMORY, m->count, ritz_type_size(twin->type)));
    convert(A->ctx, values_of(A), values_of(twin));
    twin->bytes -= (double)m->count * (double)ritz_type_size(twin->type);
    return twin;
}

static ritz_operator *view_relative(const ritz_operator *A, relation kind)
{
    return kind == ADJOINT ? view_adjoint(A) : view_twin(A);
}

static const operator_methods methods = {.apply = apply_view,
                                         .diagonal = view_diagonal,
                                         .memory = view_memory,
                                         .entries = view_entries,
                                         .relative = view_relative,
                                         .fuses_epilogue = true,
                                         .takes_complex = true};

static extent over_items(const ritz_operator *A, int64_t count)
{
    return (extent){.format = ritz_type_name(A->type), .rows = count, .columns = 1};
}

/* The device finds only that something is wrong. The host then looks for the first fault, to name it. */
static bool read_findings(const ritz_operator *A, const survey_args *args, csr_findings *found)
{
    fetch(A->ctx, found, args->found, sizeof *found);
    if (failed(A->ctx) || !found->malformed) return !failed(A->ctx);
    const ritz_csr m = on_host(A);
    if (!failed(A->ctx)) inspect_csr(A->ctx, &m);
    return REQUIRE(A->ctx, false, "the matrix changed while it was being read");
}

static bool check_indices(ritz_context *ctx, const char *name, const csr_arrays *m, const void *indices, int64_t count)
{
    const ritz_type as_wide = m->wide ? RITZ_F64 : RITZ_F32;
    return check_block(ctx, name, &(ritz_block){(void *)indices, count, 1, .type = as_wide});
}

/* Also fills in the count of entries, which only the device knows. */
static bool check_arrays(ritz_operator *A, survey_args *args, csr_findings *found)
{
    ritz_context *ctx = A->ctx;
    csr_arrays *m = &((view_state *)A->state)->rows.m;
    if (!check_indices(ctx, "row_start", m, m->row_start, m->rows)) return false;
    RUN(ctx, csr_check_starts, over_items(A, m->rows), args);
    if (!read_findings(A, args, found)) return false;

    args->m.count = m->count = found->count;
    ritz_block values = values_of(A);
    if (!check_indices(ctx, "columns", m, m->columns, m->count) || !check_block(ctx, "values", &values)) return false;
    RUN(ctx, csr_check_entries, over_items(A, m->count), args);
    return read_findings(A, args, found);
}

static void plan_products(ritz_operator *A, survey_args *args, bool has_long_row)
{
    csr_args *rows = &((view_state *)A->state)->rows;
    const int64_t count = rows->m.count, team = team_size(A->ctx);
    while (1 << rows->squad_bits < team && (USUAL_SHARE * A->rows << rows->squad_bits) < count) rows->squad_bits++;
    rows->squad_limit = team == 1 ? LONG_ROW : min64((int64_t)LARGEST_SHARE << rows->squad_bits, LONG_ROW);
    A->bytes =
        (double)count * (double)ritz_type_size(A->type) + (double)(count + A->rows) * (double)index_size(&rows->m);
    A->launches = 1 + has_long_row;
    if (!has_long_row) return;
    rows->tile_rows = args->tile_rows = own(A, pool_take(A->ctx, DEVICE_MEMORY, count / TILE, sizeof(int64_t)));
    RUN(A->ctx, csr_find_tiles, over_items(A, count / TILE), args);
}

static void survey_entries(ritz_operator *A, survey_args *args, csr_findings *found)
{
    ritz_context *ctx = A->ctx;
    const int64_t count = args->m.count;
    const ritz_block row_sizes = take_block(ctx, A->type, A->rows, 1);
    args->row_sizes = row_sizes.data;
    args->row_units = pool_take(ctx, DEVICE_MEMORY, A->rows, sizeof(double));
    write_row_sums(A, MAGNITUDE_TERMS, row_sizes);
    RUN(ctx, csr_survey_rows, over_items(A, A->rows), args);
    if (A->rows == A->cols) RUN(ctx, csr_asymmetry, over_threads(A, A->type, ceil_div(count, MIRROR_RUN), 1), args);
    if (!read_findings(A, args, found)) return;

    A->hermitian = A->rows == A->cols && found->asymmetry <= asymmetry_allowed(A->type, MIRROR_RUN) &&
                   found->row_asymmetry <= row_asymmetry(A->type);
    A->lacks[TWIN] = found->has_extreme_row;
    if (found->norm > 0) A->size = found->norm / sqrt((double)min64(A->rows, count));
    ((view_state *)A->state)->scattered = found->scattered && repays_weaving(A->cols, count);
}

static ritz_operator *new_view(ritz_context *ctx, ritz_type type, csr_arrays m)
{
    ritz_operator *A = new_operator(
        ctx, (ritz_operator){.methods = &methods, .type = type, .rows = m.rows, .cols = m.cols, .capturable = true},
        sizeof(view_state));
    if (!A) return NULL;
    m.count = 0; /* until the starts have been checked */
    ((view_state *)A->state)->rows.m = m;
    survey_args args = {.m = m, .found = pool_take(ctx, DEVICE_MEMORY, 1, sizeof(csr_findings))};
    csr_findings found = {0};
    if (!check_arrays(A, &args, &found)) return A;
    plan_products(A, &args, found.has_long_row);
    survey_entries(A, &args, &found);
    return A;
}

ritz_status ritz_operator_csr_view(ritz_context *ctx, const ritz_csr *entries, ritz_operator **result)
{
    if (!ctx) return refuse_operator(result);
    if (!begin_operator(ctx, "operator_csr_view", result) || !REQUIRE(ctx, entries, "the matrix is NULL"))
        return end_operator(ctx, NULL, result);
    const csr_arrays m = {.rows = entries->rows,
                          .cols = entries->cols,
                          .row_start = entries->row_start,
                          .columns = entries->columns,
                          .values = entries->values,
                          .wide = !entries->int32_indices};
    return end_operator(ctx, new_view(ctx, entries->type, m), result);
}
