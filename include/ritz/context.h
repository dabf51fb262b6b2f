/* A context is one device, one stream and one memory pool. Use it from one thread at a time; contexts share nothing. */
#ifndef RITZ_CONTEXT_H
#define RITZ_CONTEXT_H

#include <ritz/status.h>

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct ritz_context ritz_context;

typedef struct ritz_context_options {
    /* "auto" (the default), "cpu", "cuda" or "cuda:N". "cpu:BUILD" picks the kernels by hand: avx512, avx2, baseline
     * (SSE2 or NEON), or reference, which runs one lane at a time on the GPU's schedule. */
    const char *device;
    /* A cudaStream_t to queue all work on; pass cudaStreamLegacy for the default stream. Without one the context makes
     * its own, which is ordered with the default stream. */
    void *stream;
    /* The most bytes of device memory that the context holds. Default: RITZ_MAX_MEMORY, else all of the device. */
    size_t max_memory;
    /* The most bytes kept for reuse between calls. Default: a sixteenth of the device's memory. */
    size_t max_idle_memory;
    /* About how many bytes the operator takes, so that "auto" starts no GPU for a small job. Default: a large job. */
    size_t job_bytes;
    /* CPU threads. Default: OpenMP's. */
    int threads;
    /* The most right-hand sides that a solver works on at once. Default: RITZ_MAX_RHS, else as many as fit. */
    int64_t max_rhs;
} ritz_context_options;

/* On failure *ctx is still set, so that ritz_message can tell why, and must be destroyed. It is NULL only if the host
 * had no memory for it. */
RITZ_API ritz_status ritz_context_create(const ritz_context_options *options, ritz_context **ctx);

/* Frees the context and every block and matrix that it still holds. Destroy its operators first. NULL is allowed. */
RITZ_API void ritz_context_destroy(ritz_context *ctx);

/* The cause of the last status other than RITZ_OK, valid until the next call on ctx. */
RITZ_API const char *ritz_message(const ritz_context *ctx);

/* Queues later work on this cudaStream_t, behind all that the context has queued, without a wait. The stream in use
 * until now must still exist. Kept graphs stay valid. On the CPU the stream must be NULL; on a GPU, NULL is the default
 * stream. Inside a callback this does nothing, since calls there belong on the stream that the callback was given. */
RITZ_API ritz_status ritz_context_set_stream(ritz_context *ctx, void *stream);

/* Changes the number of CPU threads, as for a solve whose callback has threads of its own. */
RITZ_API ritz_status ritz_context_set_threads(ritz_context *ctx, int threads);

/* Waits for all queued work. */
RITZ_API ritz_status ritz_synchronize(ritz_context *ctx);

/* Returns the pool's idle memory to the system and drops the kept graphs. */
RITZ_API ritz_status ritz_trim(ritz_context *ctx);

/* The strings live as long as the context. */
typedef struct ritz_device_info {
    bool is_gpu;
    const char *device;     /* "cpu" or "cuda:N" */
    const char *hardware;   /* the model of the GPU, or the processor's architecture */
    const char *kernels;    /* "avx2", "sm_90" and so on */
    const char *blas;       /* the host's BLAS, with the kernels that it picked */
    const char *gpu_unused; /* why "auto" chose the CPU; empty otherwise */
    int threads;
    size_t memory;     /* bytes on the device */
    size_t max_memory; /* the cap in force */
    void *stream;      /* the cudaStream_t; NULL on the CPU */
    int64_t max_rhs;   /* the cap in force; INT64_MAX if there is none */
} ritz_device_info;

RITZ_API ritz_device_info ritz_context_info(const ritz_context *ctx);

/* Reads a positive size as RITZ_MAX_MEMORY spells it: "1000000", "512M", "1.5 GiB". K, M, G and T, in either case and
 * with or without "B" or "iB", are powers of 1024. Returns false for anything else. */
RITZ_API bool ritz_parse_bytes(const char *text, size_t *bytes);

#endif
