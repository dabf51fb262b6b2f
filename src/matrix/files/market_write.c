/* Matrix Market, written: a dense matrix as an array and a sparse one by coordinates, always as general. */
#include "matrix/files/formats.h"

#include <float.h>
#include <locale.h>

static void write_value(FILE *stream, const ritz_matrix *m, int64_t k)
{
    const int digits = ritz_type_real(m->type) == RITZ_F32 ? FLT_DECIMAL_DIG : DBL_DECIMAL_DIG;
    const ritz_complex z = get_value(m, k);
    if (ritz_type_is_complex(m->type))
        fprintf(stream, "%.*g %.*g\n", digits, z.re, digits, z.im);
    else
        fprintf(stream, "%.*g\n", digits, z.re);
}

static void write_array(FILE *stream, const ritz_matrix *m)
{
    fprintf(stream, "%" PRId64 " %" PRId64 "\n", m->rows, m->cols);
    for (int64_t k = 0; k < stored_values(m) && !ferror(stream); k++) write_value(stream, m, k);
}

static void write_coordinates(FILE *stream, const ritz_matrix *m)
{
    fprintf(stream, "%" PRId64 " %" PRId64 " %" PRId64 "\n", m->rows, m->cols, stored_values(m));
    for (int64_t i = 0; i < m->rows && !ferror(stream); i++) {
        for (int64_t k = m->row_start[i]; k < m->row_start[i + 1]; k++) {
            fprintf(stream, "%" PRId64 " %" PRId64 " ", i + 1, m->columns[k] + 1);
            write_value(stream, m, k);
        }
    }
}

void write_market(FILE *stream, const ritz_matrix *m)
{
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", NULL), callers_locale = uselocale(c_locale);
    fprintf(stream, "%%%%MatrixMarket matrix %s %s general\n", m->row_start ? "coordinate" : "array",
            ritz_type_is_complex(m->type) ? "complex" : "real");
    (m->row_start ? write_coordinates : write_array)(stream, m);
    uselocale(callers_locale);
    freelocale(c_locale);
}
