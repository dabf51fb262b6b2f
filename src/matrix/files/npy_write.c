/* NumPy's .npy, written: version 1.0, always with two dimensions, in the order and byte order of the matrix. */
#include "matrix/files/formats.h"

/* The data must start at a multiple of 64 bytes, and no header written here passes 118. */
enum { PREAMBLE_BYTES = 10, HEADER_BYTES = 128 - PREAMBLE_BYTES };

void write_npy(FILE *stream, const ritz_matrix *dense)
{
    const size_t size = ritz_type_size(dense->type);
    char header[HEADER_BYTES];
    snprintf(header, sizeof header, "{'descr': '%c%c%d', 'fortran_order': True, 'shape': (%" PRId64 ", %" PRId64 "), }",
             __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<', ritz_type_is_complex(dense->type) ? 'c' : 'f',
             (int)size, dense->rows, dense->cols);
    const unsigned char version_and_length[] = {1, 0, HEADER_BYTES, 0};
    fputs(NPY_MAGIC, stream);
    fwrite(version_and_length, sizeof version_and_length, 1, stream);
    fprintf(stream, "%-*s\n", HEADER_BYTES - 1, header);
    fwrite(dense->values, size, stored_values(dense), stream);
}
