/* The Hamiltonian as a whole, and its operators. */
#include "planewave/hamiltonian/hamiltonian.h"

#include "linalg/columnwise.h"

#include <math.h>

static bool check_groups(const ritz_kohn_sham *H, const char *name, int64_t cols, int64_t problems)
{
    return REQUIRE(H->ctx, cols > 0 && cols % problems == 0,
                   "%s has %" PRId64 " columns, which are not equal groups for %" PRId64 " problems", name, cols,
                   problems);
}

bool check_orbitals(const ritz_kohn_sham *H, ritz_block *x)
{
    return check_block(H->ctx, "orbitals", x) &&
           check_shape(H->ctx, "orbitals", *x, H->info.type, H->info.rows, x->cols) &&
           check_groups(H, "orbitals", x->cols, all_problems(H).count);
}

static void apply_terms(const ritz_kohn_sham *H, problem_range problems, ritz_block in, ritz_block out,
                        const int32_t *finished)
{
    apply_local(H, problems, in, out, finished);
    add_nonlocal(H, problems, in, out);
}

/* Real and imaginary parts go one after the other, since side by side they would mix up the groups. */
static void apply_hamiltonian(const ritz_kohn_sham *H, problem_range problems, ritz_block in, ritz_block out,
                              const int32_t *finished)
{
    ritz_context *ctx = H->ctx;
    if (!check_groups(H, "the block", in.cols, problems.count)) return;
    if (in.type == H->info.type) {
        apply_terms(H, problems, in, out, finished);
        return;
    }
    ritz_block parts[3];
    for (int i = 0; i < 3; i++) parts[i] = take_block(ctx, H->info.type, in.rows, in.cols);
    split_parts(ctx, in, parts[1], parts[2]);
    for (int i = 0; i < 2; i++) apply_terms(H, problems, parts[i + 1], parts[i], NULL);
    merge_parts(ctx, parts[0], parts[1], out);
}

static size_t memory_of(const ritz_kohn_sham *H, ritz_type type, int64_t cols)
{
    const size_t terms = local_memory(H, cols) + nonlocal_memory(H, cols);
    return type == H->info.type ? terms
                                : bytes_mad(3, block_memory(H->ctx, H->info.type, H->info.rows, cols), 2 * terms);
}

static void apply_whole(const ritz_operator *A, ritz_block in, ritz_block out, const epilogue *then)
{
    apply_hamiltonian(A->state, all_problems(A->state), in, out, then->finished);
}

static size_t whole_memory(const ritz_operator *A, ritz_type type, int64_t cols)
{
    return memory_of(A->state, type, cols);
}

/* The caller's operators have the whole as their part, and a range of problems as their state. */
static void apply_range(const ritz_operator *A, ritz_block in, ritz_block out, const epilogue *then)
{
    apply_hamiltonian(A->parts[0]->state, *(const problem_range *)A->state, in, out, then->finished);
}

static size_t range_memory(const ritz_operator *A, ritz_type type, int64_t cols)
{
    return memory_of(A->parts[0]->state, type, cols);
}

static const operator_methods whole_methods = {.apply = apply_whole, .memory = whole_memory, .takes_complex = true};
static const operator_methods range_methods = {.apply = apply_range, .memory = range_memory, .takes_complex = true};

static bool check_options(ritz_context *ctx, const ritz_kohn_sham_options *o)
{
    (void)(REQUIRE(ctx, o->cutoff > 0 && isfinite(o->cutoff), "the cutoff is %g, but must be positive", o->cutoff) &&
           REQUIRE(ctx, o->spins >= 0 && o->spins <= 2, "there are 1 or 2 spins, not %d", o->spins) &&
           REQUIRE(ctx, o->kpoint_count >= 0, "there cannot be %d k-points", o->kpoint_count) &&
           REQUIRE(ctx, o->kpoints || !o->kpoint_count, "the k-points are NULL"));
    for (int k = 0; k < o->kpoint_count && !failed(ctx); k++)
        for (int d = 0; d < 3; d++) (void)REQUIRE(ctx, isfinite(o->kpoints[k].k[d]), "k-point %d is not finite", k);
    return !failed(ctx);
}

static ritz_type orbital_type(const ritz_kohn_sham_options *o)
{
    const double *k = o->kpoints[0].k;
    const ritz_type type = o->single_precision ? RITZ_F32 : RITZ_F64;
    const bool gamma_alone = o->kpoint_count == 1 && k[0] == 0 && k[1] == 0 && k[2] == 0;
    return gamma_alone && !o->complex_orbitals ? type : ritz_type_complex(type);
}

static ritz_operator *build(ritz_context *ctx, const ritz_crystal *crystal, ritz_kohn_sham_options o)
{
    static const ritz_kpoint gamma = {{0, 0, 0}, 1};
    if (!o.kpoint_count) o.kpoint_count = 1, o.kpoints = &gamma;
    const cell c = cell_of(crystal);
    if (!choose_grid(ctx, &c, 2 * sqrt(2 * o.cutoff), (const int[]){1, 1, 1}, o.grid)) return NULL;
    const ritz_operator description = {.methods = &whole_methods,
                                       .type = orbital_type(&o),
                                       .rows = 1,
                                       .cols = 1,
                                       .hermitian = true,
                                       .capturable = true,
                                       .launches = 6,
                                       .size = o.cutoff};
    ritz_operator *whole = new_operator(ctx, description, sizeof(ritz_kohn_sham));
    if (!whole) return NULL;

    ritz_kohn_sham *H = whole->state;
    *H = (ritz_kohn_sham){
        .ctx = ctx,
        .whole = whole,
        .info = {{o.grid[0], o.grid[1], o.grid[2]}, o.kpoint_count, o.spins ? o.spins : 1, whole->type, 0, NULL},
        .cell = c,
        .cutoff = o.cutoff};
    lay_out_plane_waves(H, o.kpoints);
    take_potential(H);
    build_projectors(H, crystal);
    whole->rows = whole->cols = H->info.rows;
    whole->bytes =
        (double)(8 * H->potential.rows + 2 * H->projector_count * H->info.rows) * (double)ritz_type_size(whole->type);
    return whole;
}

ritz_status ritz_kohn_sham_create(ritz_context *ctx, const ritz_crystal *crystal, const ritz_kohn_sham_options *options,
                                  ritz_kohn_sham **H)
{
    if (H) *H = NULL;
    if (!ctx) return RITZ_INVALID_ARGUMENT;
    begin_call(ctx, "kohn_sham_create");
    phase(ctx, "set-up");
    if (REQUIRE(ctx, H, "the result is NULL") && REQUIRE(ctx, crystal, "the crystal is NULL") &&
        REQUIRE(ctx, options, "the options are NULL, but must give a cutoff") && check_options(ctx, options) &&
        check_crystal(ctx, crystal)) {
        ritz_operator *whole = build(ctx, crystal, *options);
        if (whole && !failed(ctx))
            *H = whole->state;
        else
            let_go(whole);
    }
    return end_call(ctx);
}

void ritz_kohn_sham_destroy(ritz_kohn_sham *H)
{
    if (H) ritz_operator_destroy(H->whole);
}

ritz_kohn_sham_info ritz_kohn_sham_describe(const ritz_kohn_sham *H)
{
    return H ? H->info : (ritz_kohn_sham_info){0};
}

ritz_status ritz_kohn_sham_operator(ritz_kohn_sham *H, int problem, ritz_operator **A)
{
    if (!H) return refuse_operator(A);
    ritz_context *ctx = H->ctx;
    const problem_range all = all_problems(H);
    ritz_operator *result = NULL;
    if (begin_operator(ctx, "kohn_sham_operator", A) &&
        REQUIRE(ctx, problem >= RITZ_ALL_PROBLEMS && problem < all.count,
                "there is no problem %d; they go from 0 to %" PRId64, problem, all.count - 1)) {
        ritz_operator description = combination_of(ctx, &range_methods, &H->whole, 1);
        description.rows = description.cols =
            problem < 0 ? H->info.rows : H->info.plane_waves[problem % H->info.kpoint_count];
        result = new_operator(ctx, description, sizeof all);
    }
    if (result) *(problem_range *)result->state = problem < 0 ? all : (problem_range){problem, 1};
    return end_operator(ctx, result, A);
}
