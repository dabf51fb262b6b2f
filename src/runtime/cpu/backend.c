/* On the CPU there is no queue: work is done by the time that the call which "queues" it returns. */
#include "runtime/cpu/cpu.h"

#include <dlfcn.h>
#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

/* The fastest first. */
static const struct build {
    const char *name;
    int lanes_bytes;
} builds[] = {{"avx512", 64}, {"avx2", 32}, {"baseline", 16}, {"reference", 0}};

enum { BUILD_COUNT = sizeof builds / sizeof *builds, HUGE_PAGE = 2 << 20 };

bool cpu_knows_build(const char *name)
{
    for (int i = 0; i < BUILD_COUNT; i++)
        if (strcmp(name, builds[i].name) == 0) return true;
    return !*name;
}

static bool processor_runs(const struct build *b)
{
#ifdef __x86_64__
    if (b->lanes_bytes == 64)
        return __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
               __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw");
    if (b->lanes_bytes == 32) return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
#endif
    return b->lanes_bytes <= 16;
}

static bool is_compiled(const device *d, const struct build *b)
{
    char symbol[64];
    snprintf(symbol, sizeof symbol, "ritz_kernel_block_copy_%s_f64", b->name);
    return dlsym(d->library, symbol) != NULL;
}

size_t host_memory_size(void)
{
    return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
}

static fault cpu_open(device *d, const char *which, void *stream)
{
    (void)stream;
    const struct build *b = builds;
    while (b < builds + BUILD_COUNT &&
           !((!*which || !strcmp(which, b->name)) && processor_runs(b) && is_compiled(d, b)))
        b++;
    if (b == builds + BUILD_COUNT) return "this processor, or this build of Ritz, lacks those kernels";
    d->state = malloc(sizeof(cpu_state));
    if (!d->state) return "out of memory on the host";

    struct utsname system;
    snprintf(d->name, sizeof d->name, "cpu");
    snprintf(d->hardware, sizeof d->hardware, "%s", uname(&system) == 0 ? system.machine : "");
    snprintf(d->kernels, sizeof d->kernels, "%s", b->name);
    d->build = b->name;
    d->lanes_bytes = b->lanes_bytes;
    d->chunks_ahead = b->lanes_bytes ? 1 : 2; /* the reference build tests the GPU's schedule where there is no GPU */
    d->memory = host_memory_size();
    d->cache_bytes = (size_t)d->threads << 19;
    d->launch_seconds = b->lanes_bytes ? 0.3e-6 : 2e-6;
    d->bytes_per_second = 20e9 * (d->threads < 8 ? d->threads : 8);
    return NULL;
}

static void cpu_close(device *d)
{
    free(d->state);
}

static void do_nothing(device *d)
{
    (void)d;
}

/* Huge pages make the first touch of a large basis several times cheaper. */
static void *cpu_allocate(device *d, memory_kind kind, size_t bytes)
{
    (void)d, (void)kind;
    const bool large = bytes >= (size_t)2 * HUGE_PAGE;
    void *memory = NULL;
    if (posix_memalign(&memory, large ? HUGE_PAGE : 256, bytes) != 0) return NULL;
    if (large) madvise(memory, bytes, MADV_HUGEPAGE);
    return memory;
}

static void cpu_release(device *d, memory_kind kind, void *memory)
{
    (void)d, (void)kind;
    free(memory);
}

static bool cpu_can_address(device *d, const void *memory)
{
    (void)d, (void)memory;
    return true;
}

static fault cpu_copy(device *d, void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t bytes,
                      size_t count)
{
    (void)d;
    for (size_t i = 0; i < count; i++) memcpy((char *)to + i * to_pitch, (const char *)from + i * from_pitch, bytes);
    return NULL;
}

static fault cpu_post(device *d, mailbox *box, const void *record, size_t words)
{
    (void)d;
    memcpy(box->words, record, words * sizeof *box->words);
    return NULL;
}

static fault cpu_await(device *d, const mailbox *box)
{
    (void)d, (void)box;
    return NULL;
}

static fault cpu_synchronize(device *d)
{
    (void)d;
    return NULL;
}

static void cpu_mark(device *d, int mark)
{
    ((cpu_state *)d->state)->marks[mark] = omp_get_wtime();
}

static double cpu_seconds_before(device *d, int mark)
{
    const cpu_state *s = d->state;
    return s->marks[mark] - s->marks[mark - 1];
}

static void cpu_range(const char *name)
{
    (void)name;
}

const backend cpu_backend = {.version = BACKEND_VERSION,
                             .open = cpu_open,
                             .close = cpu_close,
                             .enter = do_nothing,
                             .leave = do_nothing,
                             .allocate = cpu_allocate,
                             .release = cpu_release,
                             .can_address = cpu_can_address,
                             .holds = cpu_can_address,
                             .copy = cpu_copy,
                             .parts = cpu_parts,
                             .launch = cpu_launch,
                             .multiply = cpu_multiply,
                             .size_workspace = cpu_size_workspace,
                             .diagonalize = cpu_diagonalize,
                             .post = cpu_post,
                             .await = cpu_await,
                             .synchronize = cpu_synchronize,
                             .mark = cpu_mark,
                             .seconds_before = cpu_seconds_before,
                             .range = cpu_range};
