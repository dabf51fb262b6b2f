/* NumPy's .npy, written: version 1.0, in the machine's byte order. */
#include "matrix/files/formats.h"

/* The data must start at a multiple of 64 bytes. */
enum { PREAMBLE_BYTES = 10, ALIGNMENT = 64, LONGEST_HEADER = 64 + 24 * RITZ_MAX_AXES };

void write_npy_array(FILE *stream, const ritz_array *array, bool fortran_order)
{
    const size_t size = ritz_type_size(array->type);
    char header[LONGEST_HEADER];
    int length = sprintf(header, "{'descr': '%c%c%d', 'fortran_order': %s, 'shape': (",
                         __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<',
                         ritz_type_is_complex(array->type) ? 'c' : 'f', (int)size, fortran_order ? "True" : "False");
    size_t count = 1;
    for (int axis = 0; axis < array->axes; axis++) {
        length += sprintf(header + length, "%s%" PRId64, axis ? ", " : "", array->shape[axis]);
        count *= (size_t)array->shape[axis];
    }
    length += sprintf(header + length, "%s), }", array->axes == 1 ? "," : "");

    const int padded = (int)ceil_div(PREAMBLE_BYTES + length + 1, ALIGNMENT) * ALIGNMENT - PREAMBLE_BYTES;
    const unsigned char version_and_length[] = {1, 0, padded % 256, padded / 256};
    fputs(NPY_MAGIC, stream);
    fwrite(version_and_length, sizeof version_and_length, 1, stream);
    fprintf(stream, "%-*s\n", padded - 1, header);
    fwrite(array->values, size, count, stream);
}

void write_npy(FILE *stream, const ritz_matrix *dense)
{
    write_npy_array(stream, &(ritz_array){dense->values, dense->type, 2, {dense->rows, dense->cols}}, true);
}
