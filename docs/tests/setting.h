/* What the manual's C fragments take as given. Each is the body of example, and may declare these names afresh. */
#include <ritz/lattice.h>
#include <ritz/planewave.h>
#include <ritz/qubits.h>
#include <ritz/ritz.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { n = 100 }; /* as in the sample files */
static ritz_context *ctx;
static ritz_operator *A;    /* positive definite, n x n */
static ritz_operator *M;    /* a preconditioner for it */
static ritz_operator *mass; /* positive definite too */
static ritz_block b, x;     /* random and zero, n x 4 */

static void example(void);

static ritz_status must_succeed(ritz_status status, const char *file, int line)
{
    if (status == RITZ_OK) return status;
    fprintf(stderr, "%s:%d: %s: %s\n", file, line, ritz_status_name(status), ritz_message(ctx));
    exit(EXIT_FAILURE);
}

#define MUST_SUCCEED(call) must_succeed(call, __FILE__, __LINE__)

/* Stands for the reader's own function. */
static int hamiltonian(void *user, ritz_block in, ritz_block out, const ritz_apply_info *info)
{
    return ritz_apply(A, in, out);
}

static ritz_operator *read_operator(const char *path)
{
    ritz_matrix entries;
    ritz_operator *result;
    MUST_SUCCEED(ritz_matrix_read(ctx, path, &entries));
    MUST_SUCCEED(ritz_operator_matrix(ctx, &entries, &result));
    return result;
}

int main(void)
{
    MUST_SUCCEED(ritz_context_create(NULL, &ctx));
    A = read_operator("a.mtx");
    mass = read_operator("mass.mtx");
    MUST_SUCCEED(ritz_operator_jacobi(A, &M));
    MUST_SUCCEED(ritz_block_create(ctx, RITZ_F64, n, 4, &b));
    MUST_SUCCEED(ritz_block_create(ctx, RITZ_F64, n, 4, &x));
    MUST_SUCCEED(ritz_randomize(ctx, 0, b));
    example();
    return MUST_SUCCEED(ritz_synchronize(ctx));
}
