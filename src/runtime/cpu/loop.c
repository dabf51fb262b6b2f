/* The CPU's loop and reduction, for every kernel.
 *
 * Rows are cut into parts by their number alone, and partial sums are added in the order of the parts, so the bits do
 * not depend on the threads. A part is swept a tile at a time for all its groups, so what they share stays in cache. */
#include "runtime/context.h"
#include "runtime/cpu/cpu.h"

#include <omp.h>

enum {
    PART_ROWS = 512, /* a multiple of every pack and every slice of a sparse matrix */
    MOST_PARTS = 256,
    TILE_ROWS = 4096,
    GROUPS_PER_TASK = 16,
    MOST_SUMS = 32,
    WORK_FOR_A_THREAD = 16000, /* scalars: less does not repay waking one */
    SHORT_ROWS = 8192
};

int64_t cpu_parts(const device *d, int64_t rows)
{
    (void)d;
    return max64(1, min64(MOST_PARTS, rows / PART_ROWS));
}

static int64_t part_start(const launch *l, int64_t part)
{
    return part == l->parts ? l->rows : l->rows / PART_ROWS * part / l->parts * PART_ROWS;
}

static bool sweep(const launch *l, const void *args, int64_t group, int64_t first, int64_t end, double *sums)
{
    const int64_t whole_packs_end = end - (end - first) % l->code->lanes;
    const bool took_part = l->code->sweep(args, group, first, whole_packs_end, sums);
    if (took_part && whole_packs_end < end) l->one_lane->sweep(args, group, whole_packs_end, end, sums);
    return took_part;
}

/* Stands in the first sum of a group that did not take part. No sum is -0.0, since each starts from +0.0. */
static const double absent = -0.0;

static bool is_absent(double sum)
{
    return sum == 0 && __builtin_signbit(sum);
}

/* As many groups of a launch as have room for their partial sums. */
typedef struct wave {
    const launch *l;
    const void *args;
    int64_t first_group, groups;
    double *partials;
} wave;

static double *partial_of(const wave *w, int64_t part, int64_t group)
{
    return w->partials + (part * w->groups + group) * w->l->code->sums;
}

static void run_task(const wave *w, int64_t part, int64_t group, int64_t groups)
{
    const launch *l = w->l;
    const int count = l->code->sums;
    const int64_t end = part_start(l, part + 1), tile = l->uncut ? max64(end, 1) : TILE_ROWS;
    double sums[GROUPS_PER_TASK][MOST_SUMS];
    bool took_part[GROUPS_PER_TASK] = {0};
    for (int64_t g = 0; g < groups; g++)
        for (int s = 0; s < count; s++) sums[g][s] = 0;

    int64_t row = part_start(l, part);
    do {
        for (int64_t g = 0; g < groups; g++)
            took_part[g] = sweep(l, w->args, w->first_group + group + g, row, min64(row + tile, end), sums[g]);
        row += tile;
    } while (row < end);

    for (int64_t g = 0; count && g < groups; g++) {
        if (l->parts == 1 && took_part[g]) l->code->finish(w->args, w->first_group + group + g, sums[g]);
        for (int s = 0; l->parts > 1 && s < count; s++)
            partial_of(w, part, group + g)[s] = took_part[g] ? sums[g][s] : absent;
    }
}

static void finish_group(const wave *w, int64_t group)
{
    if (is_absent(*partial_of(w, 0, group))) return;
    double sums[MOST_SUMS] = {0};
    for (int64_t part = 0; part < w->l->parts; part++)
        for (int s = 0; s < w->l->code->sums; s++) sums[s] += partial_of(w, part, group)[s];
    w->l->code->finish(w->args, w->first_group + group, sums);
}

static void run_share(const wave *w, int64_t thread, int64_t threads)
{
    /* With fewer parts than threads, the groups are shared out too. */
    const int64_t width = max64(1, min64(GROUPS_PER_TASK, w->groups * w->l->parts / threads));
    const int64_t bands = ceil_div(w->groups, width), tasks = w->l->parts * bands;
    for (int64_t task = tasks * thread / threads; task < tasks * (thread + 1) / threads; task++) {
        const int64_t group = task % bands * width;
        run_task(w, task / bands, group, min64(width, w->groups - group));
    }
}

/* All threads or one: OpenMP ends the threads that a smaller team leaves out, and has to start them again. Most kernels
 * on short columns run on one, and sharing out the odd larger one would mostly move those columns between caches. */
static bool repays_threads(const device *d, const launch *l)
{
    const int64_t least_work = WORK_FOR_A_THREAD * min64(d->threads, 4) * (l->rows < SHORT_ROWS ? 8 : 1);
    return d->threads > 1 && l->parts * l->groups > 1 && l->work >= least_work;
}

fault cpu_launch(device *d, const launch *l, const void *args)
{
    const bool has_partials = l->code->sums && l->parts > 1;
    const int64_t most_groups = l->in_turn ? 1 : has_partials ? CPU_PARTIALS / (l->parts * l->code->sums) : l->groups;
    for (int64_t first = 0; first < l->groups; first += most_groups) {
        const wave w = {l, args, first, min64(most_groups, l->groups - first), ((cpu_state *)d->state)->partials};
        if (repays_threads(d, l)) {
#pragma omp parallel num_threads(d->threads)
            run_share(&w, omp_get_thread_num(), omp_get_num_threads());
        } else {
            run_share(&w, 0, 1);
        }
        for (int64_t group = 0; has_partials && group < w.groups; group++) finish_group(&w, group);
    }
    return NULL;
}
