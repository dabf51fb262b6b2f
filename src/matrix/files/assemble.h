/* From entries as a file lists them to a whole matrix. */
#ifndef MATRIX_FILES_ASSEMBLE_H
#define MATRIX_FILES_ASSEMBLE_H

#include "matrix/files/host_matrix.h"

typedef enum symmetry { GENERAL, SYMMETRIC, SKEW_SYMMETRIC, HERMITIAN } symmetry;

/* Unless the symmetry is GENERAL, an entry off the diagonal also stands for its mirror image. */
typedef struct entry_list {
    int64_t rows, cols, count;
    symmetry symmetry;
    ritz_matrix values;    /* one column */
    int64_t *row, *column; /* counted from zero; NULL if the entries fill the columns, or their lower parts, in order */
} entry_list;

/* Dense if the list has no indices. Otherwise sparse, with sorted rows, and repeats added in the list's order. Takes
 * time linear in the entries, rows and columns. */
ritz_matrix assemble_matrix(ritz_context *ctx, const entry_list *list);

/* These return the number of the first such entry, or -1: one on the diagonal that differs from its own mirror image,
 * and one whose mirror image is listed too. */
int64_t find_impossible_diagonal(const entry_list *list);
int64_t find_mirrored_entry(ritz_context *ctx, const entry_list *list);

#endif
