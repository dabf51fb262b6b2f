/* The branches of a circuit's measurements and resets, walked depth first. */
#ifndef QUBITS_BRANCHES_H
#define QUBITS_BRANCHES_H

#include "qubits/circuit.h"
#include "qubits/draws.h"

/* A branch's part of the whole. */
typedef struct share {
    double weight;
    int64_t shots;
    int64_t forks;    /* on the way here */
    int64_t hidden;   /* those of them that leave no bit behind, which a density matrix would be spared */
    int64_t fleeting; /* the hidden ones, and those whose bits only conditions read before they are overwritten */
    bool merges;      /* another branch may end with the same bits */
} share;

/* The state has the circuit's used qubits alone, in order, and then the walk's spares. */
typedef struct branch {
    ritz_qubits *state;
    uint8_t *bits;
    int64_t next, collapses;
    uint64_t held;             /* measured, but not yet collapsed */
    uint64_t stale;            /* reset, but not yet in the state */
    int64_t needed[MOST_BITS]; /* the last step that may read a bit that the qubit holds */
} branch;

typedef enum pursuit {
    EVERY_BRANCH,
    BRANCHES_WITH_SHOTS,
    ONE_BRANCH /* by a fair coin at each fork */
} pursuit;

typedef struct fork_in_way {
    share share;
    int64_t collapses;
    uint8_t outcome;
} fork_in_way;

enum { MOST_COPIES = 64 };

typedef struct walk {
    ritz_context *ctx;
    const ritz_circuit *circuit;
    const double *parameters; /* extended */
    draws random;
    uint64_t spares;   /* qubits of a density matrix that take over fleeting bits, in place of forks */
    double negligible; /* a probability in a normalised state that is rounding error */

    pursuit pursuit;
    int64_t most_forks, most_hidden, most_fleeting; /* a branch with more is left unfinished */
    double cutoff, heaviest_dropped;                /* a lighter one is dropped; with a cutoff, none may merge */
    int width; /* of a branch's bits: the classical ones, or the declared qubits if they are more */
    branch here;
    share share;

    LIST(uint8_t) trail;        /* the outcome of each collapse on the way to the newest fork */
    LIST(fork_in_way) untaken;  /* the oldest first */
    branch copies[MOST_COPIES]; /* of the branch at the first of those, as far as memory allows */
    int copy_count;
    int64_t *last_reads; /* for each measurement */
    uint8_t *values;     /* for truth_of */
} walk;

/* For a walk with its circuit, parameters, seed, spares and limits set. It lasts until the call ends, and must be
 * closed. */
void open_walk(walk *w, const ritz_qubits_options *options);
void close_walk(walk *w);

void start_walk(walk *w, pursuit which, int64_t shots);

/* Runs the branch in hand to the circuit's end, or until it is dropped. False if it passes a limit, or the call has
 * failed. */
bool finish_branch(walk *w);

/* Goes back to the newest fork, and takes its other side. False if none is left. */
bool next_branch(walk *w);

static inline uint64_t in_state(const walk *w, uint64_t qubits)
{
    return extract(qubits, w->circuit->used | w->spares);
}

static inline int state_qubits(const ritz_circuit *circuit)
{
    return max64(1, count_bits(circuit->used));
}

#endif
