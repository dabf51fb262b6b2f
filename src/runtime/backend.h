/* What a back end provides. Arguments are checked above this line, and counting is done there too. */
#ifndef RUNTIME_BACKEND_H
#define RUNTIME_BACKEND_H

#include "runtime/kernel.h"

#include <ritz/block.h>

/* Raised with any change to this file or to kernel.h, so that a stale libritz-cuda is refused. */
enum { BACKEND_VERSION = 4 };

typedef enum memory_kind {
    DEVICE_MEMORY,
    MAPPED_MEMORY, /* on the host, and writable by kernels */
    HOST_MEMORY
} memory_kind;

/* One kernel over rows x groups, with the cut of the rows already chosen. */
typedef struct launch {
    const kernel *code;
    const kernel *one_lane; /* on the CPU, serves the rows that do not fill a pack */
    int64_t rows, groups;
    int64_t parts;              /* of the rows; each leaves one partial sum */
    int64_t work;               /* scalars touched, roughly */
    int64_t uncut;              /* the rows were kept in one part because the groups are many */
    int64_t in_turn;            /* the groups run one after another */
    int64_t crew, shared_bytes; /* the threads and the shared memory of each group, for a kernel of crew.h */
} launch;

/* c_i = alpha op(a_i) b_i + beta c_i for i < count, where a_i starts i * a_step scalars after a, and so on. */
typedef struct matrix_product {
    int64_t type;
    int64_t transpose; /* op: 'N', 'T' or 'C' */
    int64_t gram;      /* b is a and op is 'C', so a back end may fill the upper triangle alone */
    int64_t m, n, k;
    double alpha, beta;
    view a, b, c;
    int64_t count, a_step, b_step, c_step;
} matrix_product;

/* Hermitian matrices, packed one after another, whose eigenvectors replace them in ascending order of their values. */
typedef struct eigenproblems {
    ritz_type type;
    int64_t order, count;
    void *matrices, *values;
    int32_t *failures; /* nonzero for each that did not converge */
    void *workspace;
    size_t workspace_bytes;
} eigenproblems;

/* A record on its way from the device, in mapped memory. */
typedef struct mailbox {
    uint64_t full;
    uint64_t unused; /* aligns the words for any scalar */
    uint64_t words[1];
} mailbox;

enum { CLOCK_MARKS = 512 };

typedef struct device device;

/* NULL on success, otherwise the cause in words. */
typedef const char *fault;

typedef struct backend {
    int version;
    /* Fills in the device. which is what followed the colon in its name, if anything. */
    fault (*open)(device *d, const char *which, void *stream);
    void (*close)(device *d);
    /* Around each outermost call: make the device current, and restore the caller's. */
    void (*enter)(device *d);
    void (*leave)(device *d);
    /* NULL where there are no streams. */
    fault (*move_to_stream)(device *d, void *stream);

    void *(*allocate)(device *d, memory_kind kind, size_t bytes);
    void (*release)(device *d, memory_kind kind, void *memory);
    bool (*can_address)(device *d, const void *memory);
    /* The same, but false for the host's pinned or shared memory, which its owner touches without waiting. */
    bool (*holds)(device *d, const void *memory);
    /* Queues a copy of count runs of bytes, between any two memories. */
    fault (*copy)(device *d, void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t bytes,
                  size_t count);

    /* How many parts to cut rows into. It depends on nothing else, so a column's sums never depend on its company. */
    int64_t (*parts)(const device *d, int64_t rows);
    fault (*launch)(device *d, const launch *l, const void *args);
    fault (*multiply)(device *d, const matrix_product *p);
    /* Sets the workspace_bytes that diagonalize needs for this type, order and count. */
    fault (*size_workspace)(device *d, eigenproblems *e);
    fault (*diagonalize)(device *d, const eigenproblems *e);

    /* Queues the copy of a record into a mailbox; waits for one mailbox; waits for everything. */
    fault (*post)(device *d, mailbox *box, const void *record, size_t words);
    fault (*await)(device *d, const mailbox *box);
    fault (*synchronize)(device *d);

    /* Graphs; NULL where launches cost too little to need them. */
    fault (*begin_capture)(device *d);
    fault (*end_capture)(device *d, void **graph);
    fault (*replay)(device *d, void *graph);
    void (*drop_graph)(device *d, void *graph);

    /* Notes when the queue reaches this point; gives the time from mark - 1 to mark, once it has. */
    void (*mark)(device *d, int mark);
    double (*seconds_before)(device *d, int mark);
    /* Opens a range for an outside profiler, or closes the last one if name is NULL. */
    void (*range)(const char *name);
} backend;

struct device {
    const backend *ops;
    void *state;
    void *stream;
    void *library;     /* where its kernels are found by name */
    const char *build; /* the part of their names that says what they were compiled for */
    char name[16], hardware[256], kernels[16];
    bool is_gpu;
    int threads, multiprocessors;
    int lanes_bytes;  /* of a vector register; zero with one lane */
    int chunks_ahead; /* chunks of a solve in flight: 2 on a queue, 1 where launches finish at once */
    size_t memory;
    size_t shared_bytes; /* the most shared memory that a crew can have */
    /* A rough model, from which chunk sizes and test intervals follow. Nothing is ever timed to choose them. */
    size_t cache_bytes;
    double launch_seconds, bytes_per_second;
};

#endif
