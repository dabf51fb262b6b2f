/* The updates of tall.h on tensor cores, in double precision. Part of tall.h.
 *
 * A thread that takes a whole row loads a weight for each multiplication, and reads the row again for each panel, by
 * when the other rows have pushed it out of the cache. Here a warp takes eight rows, and holds all of their results. */
#ifndef SOLVERS_COUPLED_KERNELS_TENSOR_CUH
#define SOLVERS_COUPLED_KERNELS_TENSOR_CUH

enum {
    SIDE = WARP / THREADS_FOR_A_ROW,
    DEPTH = THREADS_FOR_A_ROW,
    STEPS_IN_FLIGHT = 32 / sizeof(scalar) /* enough bytes to hide the memory's latency */
};

/* y += a b, for 8 x 4 and 4 x 8 matrices. Thread 4 g + t holds a(g, t), b(t, g), y(g, 2 t) and y(g, 2 t + 1). */
RITZ_INLINE void multiply_add(double &y0, double &y1, double a, double b)
{
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
                 : "+d"(y0), "+d"(y1)
                 : "d"(a), "d"(b));
}

RITZ_INLINE void multiply_add(ritz_complex *y, ritz_complex a, ritz_complex b)
{
    multiply_add(y[0].re, y[1].re, a.re, b.re);
    if (PARTS == 1) return;
    multiply_add(y[0].im, y[1].im, a.re, b.im);
    multiply_add(y[0].re, y[1].re, -a.im, b.im);
    multiply_add(y[0].im, y[1].im, a.im, b.re);
}

/* A thread's share of eight rows of a result. */
typedef ritz_complex fragments[WIDEST / SIDE][2];

RITZ_INLINE scalar entry_or_zero(view x, column_set set, int64_t i, int j)
{
    return holds(set, j) ? column(x, j)[i] : to_scalar(0, 0);
}

/* y += the term, in the wanted columns. The thread has every column of row i, or none if that is past the end. */
RITZ_INLINE void add_term(fragments y, column_set wanted, const term *of, int64_t i, column_set has)
{
    const int g = team_rank() / DEPTH, t = team_rank() % DEPTH;
    _Pragma("unroll 1") for (int first = 0; first < WIDEST && of->set >> first; first += STEPS_IN_FLIGHT * DEPTH)
    {
        scalar x[STEPS_IN_FLIGHT];
        UNROLL
        for (int s = 0; s < STEPS_IN_FLIGHT; s++) x[s] = entry_or_zero(of->x, of->set & has, i, first + s * DEPTH + t);
        UNROLL
        for (int s = 0; s < STEPS_IN_FLIGHT; s++) {
            const int l = first + s * DEPTH;
            if (!(of->set >> l & columns_before(DEPTH))) continue;
            scalar c[WIDEST / SIDE];
            UNROLL
            for (int m = 0; m < WIDEST / SIDE; m++)
                c[m] = entry_or_zero({(void *)of->c, WIDEST}, wanted >> m * SIDE ? of->set : 0, m * SIDE + g, l + t);
            UNROLL
            for (int m = 0; m < WIDEST / SIDE; m++)
                if (wanted >> m * SIDE && feeding(of, m * SIDE, SIDE) >> l & columns_before(DEPTH))
                    multiply_add(y[m], from_scalar(x[s]), from_scalar(c[m]));
        }
    }
}

RITZ_INLINE void update_eight_rows(const update *u, int64_t i, column_set has)
{
    const int own = 2 * (team_rank() % DEPTH);
    fragments y;
    UNROLL
    for (int e = 0; e < 2 * WIDEST / SIDE; e++)
        y[e / 2][e % 2] = from_scalar(entry_or_zero(u->y, u->gains ? u->set & has : 0, i, e / 2 * SIDE + own + e % 2));
    add_term(y, u->set, &u->terms[0], i, has);
    add_term(y, u->set, &u->terms[1], i, has);
    team_sync(); /* all have read what is replaced now */
    UNROLL
    for (int e = 0; e < 2 * WIDEST / SIDE; e++) {
        const int j = e / 2 * SIDE + own + e % 2;
        if (holds(u->set & has, j)) column(u->y, j)[i] = to_scalar(y[e / 2][e % 2].re, y[e / 2][e % 2].im);
    }
}

RITZ_INLINE void update_on_tensor_cores(const update *updates, int count, int64_t n, span threads)
{
    for (int64_t first = threads.first / WARP * SIDE; first < n; first += threads.step / WARP * SIDE) {
        const int64_t i = first + team_rank() / DEPTH;
        UNROLL
        for (int u = 0; u < count; u++)
            if (updates[u].set) update_eight_rows(&updates[u], i, i < n ? columns_before(WIDEST) : 0);
    }
}

#endif
