#include "support/models.h"

static void add_bond(sparse *a, int64_t from, int64_t to, number value)
{
    add_entry(a, to, from, value);
    add_entry(a, from, to, conj(value));
}

sparse multiple_of_identity(ritz_type type, int64_t n, number value)
{
    sparse a = no_entries(type, n, n);
    for (int64_t i = 0; i < n; i++) add_entry(&a, i, i, value);
    return a;
}

sparse chain(ritz_type type, int64_t n)
{
    sparse a = multiple_of_identity(type, n, 2);
    for (int64_t i = 0; i + 1 < n; i++) add_bond(&a, i, i + 1, -1);
    return a;
}

double chain_eigenvalue(int64_t n, int64_t m)
{
    return 2 - 2 * cos(M_PI * (double)m / (double)(n + 1));
}

sparse ring(ritz_type type, int64_t n, double diagonal, number z)
{
    sparse a = multiple_of_identity(type, n, diagonal);
    for (int64_t i = 0; i < n; i++) add_bond(&a, i, (i + 1) % n, -z);
    return a;
}

sparse grid(ritz_type type, int64_t side, double shift)
{
    const double flux = ritz_type_is_complex(type) ? 0.01 : 0;
    sparse a = multiple_of_identity(type, side * side, 4 + shift);
    for (int64_t y = 0; y < side; y++)
        for (int64_t x = 0; x < side; x++) {
            const int64_t site = x + side * y;
            if (x + 1 < side) add_bond(&a, site, site + 1, -cexp(I * flux * (double)y));
            if (y + 1 < side) add_bond(&a, site, site + side, -1);
        }
    return a;
}

sparse drifting_chain(ritz_type type, int64_t n)
{
    sparse a = no_entries(type, n, n);
    for (int64_t i = 0; i < n; i++) {
        add_entry(&a, i, i, (4 + I) * (double)i / (double)n);
        if (i > 0) add_entry(&a, i, i - 1, -1.02);
        if (i + 1 < n) add_entry(&a, i, i + 1, -0.98);
    }
    return a;
}

sparse heisenberg_ring(ritz_type type, int sites)
{
    const int64_t n = (int64_t)1 << sites;
    sparse a = no_entries(type, n, n);
    for (int i = 0; i < sites; i++) {
        const int64_t bond = (int64_t)1 << i | (int64_t)1 << (i + 1) % sites;
        for (int64_t state = 0; state < n; state++) {
            const bool aligned = (state & bond) == 0 || (state & bond) == bond;
            add_entry(&a, state, state, aligned ? 0.25 : -0.25);
            if (!aligned) add_entry(&a, state ^ bond, state, 0.5);
        }
    }
    return a;
}

static matrix rotated(matrix a, bool complex_rotation)
{
    const matrix q = random_orthonormal(complex_rotation ? RITZ_C128 : RITZ_F64, a.rows, a.rows);
    return product(product(q, a), adjoint(q));
}

/* V = U S W, with U and W unitary and S diagonal, from 1 up to the condition number. */
matrix similar_to(matrix d, double condition)
{
    const bool is_complex = ritz_type_is_complex(d.type);
    const matrix a = rotated(d, is_complex);
    if (condition == 1) return converted(d.type, a);

    for (int64_t j = 0; j < a.cols; j++)
        for (int64_t i = 0; i < a.rows; i++) AT(a, i, j) *= pow(condition, (double)(i - j) / (double)a.rows);
    return converted(d.type, rotated(a, is_complex));
}
