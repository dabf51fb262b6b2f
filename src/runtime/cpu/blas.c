/* Matrix products by OpenBLAS. A batch is shared among the threads; a single product is left to OpenBLAS's own. */
#include "runtime/context.h"
#include "runtime/cpu/cpu.h"

#include <cblas.h>
#include <limits.h>
#include <omp.h>

const char *host_blas_name(void)
{
    return openblas_get_config();
}

/* OpenBLAS's pthreads build ignores OpenMP, and would wake a pool of its own from each of our threads. The size of that
 * pool is one setting for the process, so the first context to need it at one lowers it, and the last restores it. */
static void hold_pool(bool hold)
{
    static int holders, size;
#pragma omp critical(ritz_blas_pool)
    {
        if (hold && holders++ == 0) {
            size = openblas_get_num_threads();
            openblas_set_num_threads(1);
        }
        if (!hold && --holders == 0) openblas_set_num_threads(size);
    }
}

blas_frame begin_blas(int threads, int64_t count)
{
    const blas_frame frame = {omp_get_max_threads(),
                              openblas_get_parallel() == OPENBLAS_THREAD && (threads == 1 || count > 1)};
    if (frame.holds_pool) hold_pool(true);
    omp_set_num_threads(threads);
    return frame;
}

void end_blas(blas_frame frame)
{
    if (frame.holds_pool) hold_pool(false);
    omp_set_num_threads(frame.callers_threads);
}

static void gram(const matrix_product *p, const void *a, void *c)
{
    const int n = (int)p->n, k = (int)p->k, lda = (int)p->a.stride, ldc = (int)p->c.stride;
    const float alpha = (float)p->alpha, beta = (float)p->beta;
    switch ((ritz_type)p->type) {
    case RITZ_F32: cblas_ssyrk(CblasColMajor, CblasUpper, CblasTrans, n, k, alpha, a, lda, beta, c, ldc); break;
    case RITZ_F64: cblas_dsyrk(CblasColMajor, CblasUpper, CblasTrans, n, k, p->alpha, a, lda, p->beta, c, ldc); break;
    case RITZ_C64: cblas_cherk(CblasColMajor, CblasUpper, CblasConjTrans, n, k, alpha, a, lda, beta, c, ldc); break;
    case RITZ_C128: cblas_zherk(CblasColMajor, CblasUpper, CblasConjTrans, n, k, p->alpha, a, lda, p->beta, c, ldc);
    }
}

static void general(const matrix_product *p, const void *a, const void *b, void *c)
{
    const int m = (int)p->m, n = (int)p->n, k = (int)p->k;
    const int lda = (int)p->a.stride, ldb = (int)p->b.stride, ldc = (int)p->c.stride;
    const enum CBLAS_TRANSPOSE plain = CblasNoTrans, op = p->transpose == 'N'   ? plain
                                                          : p->transpose == 'T' ? CblasTrans
                                                                                : CblasConjTrans;
    const double alpha[2] = {p->alpha}, beta[2] = {p->beta};
    const float alphaf[2] = {(float)p->alpha}, betaf[2] = {(float)p->beta};
    switch ((ritz_type)p->type) {
    case RITZ_F32: cblas_sgemm(CblasColMajor, op, plain, m, n, k, *alphaf, a, lda, b, ldb, *betaf, c, ldc); break;
    case RITZ_F64: cblas_dgemm(CblasColMajor, op, plain, m, n, k, *alpha, a, lda, b, ldb, *beta, c, ldc); break;
    case RITZ_C64: cblas_cgemm(CblasColMajor, op, plain, m, n, k, alphaf, a, lda, b, ldb, betaf, c, ldc); break;
    case RITZ_C128: cblas_zgemm(CblasColMajor, op, plain, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
    }
}

static void multiply_one(const matrix_product *p, int64_t i)
{
    const int64_t size = (int64_t)ritz_type_size((ritz_type)p->type);
    const char *a = (const char *)p->a.data + i * p->a_step * size, *b = (const char *)p->b.data + i * p->b_step * size;
    char *c = (char *)p->c.data + i * p->c_step * size;
    if (p->gram)
        gram(p, a, c);
    else
        general(p, a, b, c);
}

fault cpu_multiply(device *d, const matrix_product *p)
{
    if (max64(max64(p->a.stride, p->b.stride), max64(p->c.stride, p->n)) > INT_MAX)
        return "the host's BLAS takes no more than 2^31 - 1 rows";

    const double flops = 2.0 * (double)p->m * (double)p->n * (double)p->k * (double)p->count;
    const blas_frame frame = begin_blas(flops > 1e6 ? d->threads : 1, p->count);
    if (p->count == 1) {
        multiply_one(p, 0);
    } else {
#pragma omp parallel for schedule(static)
        for (int64_t i = 0; i < p->count; i++) multiply_one(p, i);
    }
    end_blas(frame);
    return NULL;
}
