/* The operator type, as modules implement it and solvers use it. */
#ifndef LINALG_OPERATOR_H
#define LINALG_OPERATOR_H

#include "linalg/block.h"
#include "linalg/kernels/epilogue.h"

#include <ritz/operator.h>

/* The operators that can be made from A: its conjugate transpose, and the same operator in single precision and on
 * vectors in its storage format. */
typedef enum relation { ADJOINT, TWIN, COMPACT, RELATIONS } relation;

/* A way to store vectors in 16 bits, for which the operator's module has compiled the solvers' element functions. To
 * the host they are blocks in single precision, with as many rows as the compact relative has. */
typedef struct storage {
    extent kernels;    /* of one column; its format is NULL if there is no such storage */
    int64_t unrounded; /* rows that a vector takes if it is kept in single precision beside them */
    int64_t layout;    /* tells those kernels where the entries of the caller's vectors lie */
} storage;

/* Half a product with A = B'B: out = B in, or, with a step for each column, out += step B' in. The terms of |out|^2 are
 * left for the caller to add up, a column after another. */
typedef struct half_product {
    const double *steps;
    const int32_t *finished;
    double *terms;
    int64_t count; /* of terms in a column, which the operator sets */
} half_product;

typedef struct entry_sink entry_sink;

typedef struct operator_methods {
    /* Queues out = A in. It must do nothing else, since replay may walk through it twice. Workspace taken from the pool
     * is given back for it. */
    void (*apply)(const ritz_operator *A, ritz_block in, ritz_block out, const epilogue *then);
    /* For an operator that has most_terms; otherwise as apply. */
    void (*apply_half)(const ritz_operator *A, ritz_block in, ritz_block out, half_product *half);
    /* Optional: writes the diagonal to d, which has A's type. */
    void (*diagonal)(const ritz_operator *A, ritz_block d);
    /* Optional: the most that apply takes from the pool. */
    size_t (*memory)(const ritz_operator *A, ritz_type type, int64_t cols);
    /* Optional: hands every entry to the sink, in any order (linalg/entries.h). */
    void (*entries)(const ritz_operator *A, entry_sink sink);
    /* Optional: a new operator. It lives as long as A, so it may point into A's state, but must not hold A. */
    ritz_operator *(*relative)(const ritz_operator *A, relation kind);
    /* Optional: lets go of what the state holds, beside its parts and its own memory. */
    void (*release)(ritz_operator *A);
    bool fuses_epilogue; /* otherwise apply may ignore all of it */
    bool takes_complex;  /* otherwise a real operator gets a complex block as real and imaginary columns */
} operator_methods;

enum { MAX_OPERATOR_DEPTH = 1000, MAX_OWNED = 40 };

/* Entries count as Hermitian if |A - A'| is at most this many epsilon |A|, in the Frobenius norm. */
enum { ROUNDING_ASYMMETRY = 8 };

/* And if no row's part of that exceeds this fraction of the row, since a few huge entries could hide any amount. */
static inline double row_asymmetry(ritz_type type)
{
    return __builtin_cbrt(ritz_type_epsilon(type));
}

struct ritz_operator {
    ritz_context *ctx;
    const operator_methods *methods;
    void *state;
    ritz_type type;
    int64_t rows, cols;
    bool hermitian;
    bool capturable;
    bool calls_back; /* so its cost is unknown */
    double bytes;    /* that one product reads, beside its vectors */
    int64_t launches;
    double size;           /* about its largest entry; 1 if that is zero or unknown */
    bool lacks[RELATIONS]; /* though its methods could make one */
    int64_t most_terms;    /* in a column of a half_product; zero unless A is B'B for a square B that it can apply */
    storage storage;

    /* A relative's references count on its origin, so that a family lives and dies together and forms no cycle. */
    ritz_operator *origin, *relatives[RELATIONS];
    ritz_operator **parts;
    int64_t part_count;
    int depth;
    int64_t references;
    int owned_count;
    void *owned[MAX_OWNED];
};

/* Constructors begin with begin_operator, and return end_operator(ctx, A, result), which ends the call and destroys A
 * if anything failed. new_operator copies the description, gives A zeroed state, and holds on to the parts; it returns
 * NULL once the call has failed. */
bool begin_operator(ritz_context *ctx, const char *name, ritz_operator **result);
ritz_operator *new_operator(ritz_context *ctx, ritz_operator description, size_t state_size);
ritz_status end_operator(ritz_context *ctx, ritz_operator *A, ritz_operator **result);

/* For a constructor that has no context to report to. */
static inline ritz_status refuse_operator(ritz_operator **result)
{
    if (result) *result = NULL;
    return RITZ_INVALID_ARGUMENT;
}

/* Take and drop a reference from within a call, whether or not that has failed. NULL is allowed. */
ritz_operator *hold(const ritz_operator *A);
void let_go(ritz_operator *A);

/* Makes a piece of the pool live as long as A. */
void *own(ritz_operator *A, void *memory);

/* Checks that the parts share a context and a precision, and describes what follows from them for their combination. */
ritz_operator combination_of(ritz_context *ctx, const operator_methods *methods, ritz_operator *const *parts,
                             int64_t count);

/* A relative is built on first use, which must be outside any loop, and belongs to A. Asking for one that A does not
 * have fails the call; the result is NULL once the call has failed. A Hermitian operator is its own adjoint. There is
 * no twin of an operator in single precision, or of one whose scale does not suit it. */
bool has_relative(const ritz_operator *A, relation kind);
const ritz_operator *relative_of(const ritz_operator *A, relation kind);

static inline bool has_adjoint(const ritz_operator *A)
{
    return has_relative(A, ADJOINT);
}

static inline bool has_twin(const ritz_operator *A)
{
    return has_relative(A, TWIN);
}

static inline const ritz_operator *adjoint_of(const ritz_operator *A)
{
    return relative_of(A, ADJOINT);
}

static inline const ritz_operator *twin_of(const ritz_operator *A)
{
    return relative_of(A, TWIN);
}

/* For the method that makes a relative: its type; the relatives of A's parts, in the current scope; and the relative of
 * an operator without parts, with a copy of A's state. */
ritz_type relative_type(const ritz_operator *A, relation kind);
ritz_operator **relatives_of_parts(const ritz_operator *A, relation kind);
ritz_operator *new_relative(const ritz_operator *A, relation kind, size_t state_size);

/* Whether entries of this size leave floats room for the vectors that they multiply: half the range each. */
static inline bool suits_single(double size)
{
    return size == 0 || (size >= 0x1p-60 && size <= 0x1p60);
}

/* out = A in, and nothing more. */
static inline epilogue plainly(const int32_t *finished)
{
    return (epilogue){.scale = {1, 0}, .finished = finished};
}

/* The epilogue of the columns from first on. */
static inline epilogue epilogue_from(const epilogue *whole, int64_t first, ritz_type type)
{
    epilogue e = *whole;
    if (e.addend.data) e.addend.data = (char *)e.addend.data + first * e.addend.stride * (int64_t)ritz_type_size(type);
    if (e.dots) e.dots += first;
    if (e.finished) e.finished += first;
    return e;
}

/* The same of a half product, whose count is set unless first is zero. */
static inline half_product half_product_from(const half_product *whole, int64_t first)
{
    half_product h = *whole;
    if (h.steps) h.steps += first;
    if (h.finished) h.finished += first;
    h.terms += first * h.count;
    return h;
}

void apply(const ritz_operator *A, ritz_block in, ritz_block out, epilogue then);

/* The epilogue alone, for a product that is in memory already. */
void run_epilogue(ritz_context *ctx, ritz_block in, ritz_block product, ritz_block out, const epilogue *then);

/* d may be complex though A is real. Fails the call if A does not know its diagonal. */
void write_diagonal(const ritz_operator *A, ritz_block d);

/* The most that apply takes from the pool, with an epilogue that reads out or without. */
size_t apply_memory(const ritz_operator *A, ritz_type type, int64_t cols, bool adds_to_out);

/* The most that any one of A's parts takes. */
size_t parts_memory(const ritz_operator *A, ritz_type type, int64_t cols);

/* By the device's model: the time of a product with one column, of more launches, and of passes over a vector. */
double iteration_seconds(const ritz_operator *A, ritz_type type, int64_t launches, double passes);

bool check_square(const ritz_operator *A);

/* Checks that x is on the device, with these rows and a type that A applies to. */
bool check_operand(const ritz_operator *A, const char *name, ritz_block *x, int64_t rows);

#endif
