/* Matrix products by cuBLAS. */
#include "runtime/cuda/state.h"

/* With a workspace of its own, cuBLAS gives the same bits every time and allocates nothing inside a graph. */
enum { WORKSPACE_BYTES = 32 << 20 };

static fault blas_fault(cublasStatus_t status)
{
    return status == CUBLAS_STATUS_SUCCESS ? NULL : cublasGetStatusString(status);
}

static fault prepare(device *d)
{
    cuda_state *s = d->state;
    fault cause = s->blas_workspace ? NULL : cuda_fault(cudaMalloc(&s->blas_workspace, WORKSPACE_BYTES));
    if (!cause && !s->blas) cause = blas_fault(cublasCreate(&s->blas));
    if (!cause) cause = blas_fault(cublasSetStream(s->blas, d->stream)); /* which forgets the workspace */
    return cause ? cause : blas_fault(cublasSetWorkspace(s->blas, s->blas_workspace, WORKSPACE_BYTES));
}

fault cuda_multiply(device *d, const matrix_product *p)
{
    const fault cause = prepare(d);
    if (cause) return cause;

    static const cudaDataType types[] = {
        [RITZ_F32] = CUDA_R_32F, [RITZ_F64] = CUDA_R_64F, [RITZ_C64] = CUDA_C_32F, [RITZ_C128] = CUDA_C_64F};
    const cudaDataType type = types[p->type];
    const bool single = p->type == RITZ_F32 || p->type == RITZ_C64;
    const cublasOperation_t op = p->transpose == 'N' ? CUBLAS_OP_N : p->transpose == 'T' ? CUBLAS_OP_T : CUBLAS_OP_C;
    const cuDoubleComplex doubles[] = {{p->alpha, 0}, {p->beta, 0}};
    const cuComplex floats[] = {{(float)p->alpha, 0}, {(float)p->beta, 0}};
    const void *alpha = single ? (const void *)floats : doubles,
               *beta = single ? (const void *)&floats[1] : &doubles[1];
    return blas_fault(cublasGemmStridedBatchedEx_64(
        ((cuda_state *)d->state)->blas, op, CUBLAS_OP_N, p->m, p->n, p->k, alpha, p->a.data, type, p->a.stride,
        p->a_step, p->b.data, type, p->b.stride, p->b_step, beta, p->c.data, type, p->c.stride, p->c_step, p->count,
        single ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F, CUBLAS_GEMM_DEFAULT));
}
