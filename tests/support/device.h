/* Host matrices as blocks and operators of the fixture's context. All are owned by the harness. */
#ifndef SUPPORT_DEVICE_H
#define SUPPORT_DEVICE_H

#include "support/host.h"

ritz_block new_block(fixture *f, ritz_type type, int64_t rows, int64_t cols);
ritz_block upload(fixture *f, matrix a);
matrix download(fixture *f, ritz_block x);

/* A view inside a larger block, whose other entries are huge and must stay as they are. An odd margin of rows above it
 * leaves the view aligned for its scalars alone; with no margin it is the whole block. */
typedef struct window {
    ritz_block view, whole;
    int64_t margin;
    double frame;
} window;

window upload_window(fixture *f, matrix a, int64_t margin);
matrix download_window(fixture *f, window w); /* and expects the frame to be intact */

/* Takes a constructor's status and where it put its result. */
ritz_operator *own_operator(ritz_status status, ritz_operator **A);

ritz_operator *dense_operator(fixture *f, matrix a);
ritz_operator *csr_operator(fixture *f, sparse a);

/* Views of arrays that are put on the device for them. A dense one lies in a window with this margin. */
ritz_csr upload_csr(fixture *f, ritz_csr host, int64_t count);
ritz_operator *dense_view(fixture *f, matrix a, bool transposed, int64_t margin);
ritz_operator *csr_view(fixture *f, sparse a, bool int32_indices);

ritz_operator *shift_of(ritz_operator *A, number sigma);
ritz_operator *sum_of(number alpha, ritz_operator *A, number beta, ritz_operator *B);
ritz_operator *product_of(ritz_operator *A, ritz_operator *B);
ritz_operator *block_diagonal_of(ritz_operator *const *parts, int64_t count);
ritz_operator *jacobi_of(ritz_operator *A);

/* A x, computed in windows over NaN. */
matrix applied(fixture *f, ritz_operator *A, matrix x, int64_t margin);

/* Expects A to have a's shape and to multiply as a does: few and many columns, packed and strided, and complex ones
 * too if A is real. */
void expect_applies_as(fixture *f, ritz_operator *A, sparse a);

/* A callback that passes its work to a built-in operator, so that it runs on any device, and takes notes. */
typedef struct probe {
    ritz_operator *inner;
    bool capturable;
    bool watchful;          /* look at each input, on the host */
    double noise;           /* add this much, times the input's norm, to each entry of the result */
    int64_t first_nan_call; /* if set, entry 17 of the result is NaN from this call on, counted from 1 */
    int64_t first_failed_call;

    ritz_context *ctx;
    int64_t calls, columns;
    bool saw_non_finite;
} probe;

/* It has the inner operator's type, shape and symmetry. The probe must last as long as the operator is used. */
ritz_operator *probe_operator(fixture *f, probe *p);

#endif
