/* Launching a stencil (kernels/stencil.h). */
#ifndef LATTICE_STENCIL_H
#define LATTICE_STENCIL_H

#include "lattice/field.h"
#include "lattice/kernels/stencil.h"
#include "linalg/operator.h"

enum { REGISTERS_IN_A_MULTIPROCESSOR = 65536 };

/* What one launch writes. */
typedef struct stencil_output {
    int parity; /* or BOTH_PARITIES; the same for every block */
    ritz_block out;
    epilogue then;
    ritz_block dotted;  /* what the epilogue's inner products are with */
    half_product *half; /* or NULL: its steps multiply the scale, and it gets its terms */
    bool is_fixed16;    /* and so is every other block */
} stencil_output;

/* A plain output on the way to this one, into a new block like its own. */
stencil_output on_the_way(ritz_context *ctx, const stencil_output *to, int parity);

typedef struct stencil {
    const char *kernel; /* a literal */
    const geometry *g;
    int slices, items; /* in a column; a kernel may take several slices as one item */
    int links, link_rows, registers;
    int bundle;           /* if set, a GPU stages no links, and each thread takes this many columns at once */
    int64_t site_bytes;   /* of one column, over all its slices */
    bool has_site_fields; /* which every item reads, such as a clover term */
    /* On a GPU, if the items of a column work together: each has a thread, and they have this memory for each site. */
    bool items_meet;
    int64_t shared_bytes;
} stencil;

/* A block of the same shape as the output, or none if it is empty. */
field_view view_of_field(const stencil *s, const stencil_output *o, ritz_block x);

/* Fills in the sweep and the ending, which lie in the arguments, and queues the kernel and its sums. */
void run_stencil(ritz_context *ctx, const stencil *s, const stencil_output *o, sweep *over, ending *then,
                 const void *args, size_t args_size);

#define RUN_STENCIL(ctx, s, o, args) run_stencil(ctx, s, o, &(args)->over, &(args)->then, args, sizeof *(args))

/* The shared memory that a GPU gives to the links of a site. */
int64_t staged_bytes(const stencil *s, ritz_type type);

/* The sums that a launch leaves for each item. */
int64_t groups_in(const ritz_context *ctx, const geometry *g, int parity);

/* For columns of this many spinors in 16 bits (kernels/fixed16.h): their storage, and their rows as blocks of c64. */
storage fixed16_storage(const ritz_context *ctx, const geometry *g, int64_t spinors);
int64_t fixed16_rows(int64_t spinors);

/* The most that it takes from the pool. */
size_t stencil_memory(const ritz_context *ctx, const geometry *g, int64_t items);

#endif
