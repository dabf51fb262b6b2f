/* A compiled kernel, as the host sees it. element.h tells how one is written. */
#ifndef RUNTIME_KERNEL_H
#define RUNTIME_KERNEL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* A block as a kernel's argument. Arguments are made of 8-byte fields only: their bytes are the key of a kept graph,
 * and padding would make equal launches look different. */
typedef struct view {
    void *data;
    int64_t stride;
} view;

typedef struct kernel {
    size_t args_size;
    int sums;  /* for each group */
    int width; /* columns in a group */
    int lanes;
    /* CPU: adds the sums of rows [first, end) to sums, and says whether the group took part. */
    bool (*sweep)(const void *args, int64_t group, int64_t first, int64_t end, double *sums);
    void (*finish)(const void *args, int64_t group, const double *sums);
    /* CUDA: the __global__ function. */
    const void *entry;
} kernel;

#endif
