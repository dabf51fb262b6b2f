#include "support/lattice_solves.h"

const ritz_dirac_parameters sample_actions[SAMPLE_ACTIONS] = {
    [WILSON] = {.kappa = 0.11},
    [CLOVER] = {.kappa = 0.1, .csw = 1.2, .periodic_time = true},
    [TWISTED_CLOVER] = {.kappa = 0.1, .csw = 1.2, .mu = 0.3},
    [DOUBLET] = {RITZ_DOUBLET, .kappa = 0.1, .mu = 0.3, .epsilon = 0.2},
    [STAGGERED] = {RITZ_STAGGERED, .mass = 0.3},
    [HISQ] = {RITZ_HISQ, .mass = 0.3},
    [MOBIUS] = {RITZ_MOBIUS, .mass = 0.3, .m5 = -0.9, .b = 1.25, .c = 0.25, .ls = 2},
};

ritz_block random_block(fixture *f, ritz_field field, int64_t cols, uint64_t seed)
{
    const ritz_block x = new_block(f, f->type, ritz_field_rows(field), cols);
    EXPECT_OK(ritz_randomize(f->ctx, seed, x));
    return x;
}

ritz_block zeros_like(fixture *f, ritz_block x)
{
    return new_block(f, x.type, x.rows, x.cols);
}

double largest_residual(fixture *f, ritz_operator *A, ritz_block b, ritz_block x)
{
    const size_t mark = ownership_mark();
    const ritz_block product = zeros_like(f, b);
    EXPECT_OK(ritz_apply(A, x, product));
    const matrix given = download(f, b), r = combination(1, given, -1, download(f, product));
    EXPECT(all_finite(r));
    double largest = 0;
    for (int64_t j = 0; j < b.cols; j++)
        if (column_norm(given, j) > 0) largest = fmax(largest, column_norm(r, j) / column_norm(given, j));
    release_since(mark);
    return largest;
}

modes lowest_modes(fixture *f, ritz_dirac *D, int64_t k, ritz_modes_options options)
{
    options.single = f->type == RITZ_C64;
    ritz_eigenpairs pairs = {.values = scratch(k, sizeof(ritz_complex)),
                             .vectors = new_block(f, f->type, ritz_field_rows(ritz_modes_field(D, &options)), k)};
    EXPECT_OK(ritz_dirac_modes(D, k, &pairs, &options, NULL));
    EXPECT_EQUAL(pairs.count, k);
    return (modes){pairs.values, pairs.vectors};
}
