/* How ritz solve picks a method and a preconditioner, and what it tries next if they do not suit the matrix. */
#ifndef CLI_ATTEMPTS_H
#define CLI_ATTEMPTS_H

#include "job.h"

typedef enum method { AUTO, CG, MINRES, BICGSTAB, GMRES, FGMRES, LSMR, BLOCK_CG } method;
typedef enum preconditioner { JACOBI_IF_IT_SUITS, JACOBI, BLOCK_JACOBI, CHEBYSHEV, ILU, NONE } preconditioner;

typedef struct attempt {
    method method;
    bool preconditioned;
} attempt;

/* What was asked, and of what. */
typedef struct situation {
    method method;
    preconditioner preconditioner;
    ritz_operator_info a; /* with its shift */
    bool has_preconditioner;
    ritz_linsolve_options options;
} situation;

static inline bool needs_hermitian(method m)
{
    return m == CG || m == MINRES || m == BLOCK_CG;
}

bool is_least_squares(const situation *s);
attempt first_attempt(const situation *s);

/* After one that ended with this status. False if nothing else is worth trying. */
bool next_attempt(const situation *s, ritz_status status, attempt *a);

/* The longest cycle of GMRES that is cheap and fits in memory. options are the solve's. */
int64_t default_restart(const job *j, const ritz_operator *A, ritz_block b, ritz_linsolve_options options);

#endif
