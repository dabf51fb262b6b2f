/* Gauge fields in files: NERSC, ILDG, SciDAC and MILC. docs/lattice-files.md has the variants. */
#ifndef RITZ_GAUGE_FILE_H
#define RITZ_GAUGE_FILE_H

#include <ritz/gauge.h>

typedef enum ritz_gauge_format {
    RITZ_GAUGE_BY_NAME = 0, /* for writing: .nersc, .scidac or .milc, and ILDG for any other name */
    RITZ_GAUGE_NERSC,
    RITZ_GAUGE_ILDG,
    RITZ_GAUGE_SCIDAC,
    RITZ_GAUGE_MILC
} ritz_gauge_format;

/* "nersc", "ildg", "scidac" or "milc"; NULL for any other value. */
RITZ_API const char *ritz_gauge_format_name(ritz_gauge_format format);

typedef struct ritz_gauge_storage {
    ritz_gauge_format format;
    int bits; /* of each real: 32 or 64. Default: 64, but MILC has only 32 */
    int rows; /* of each link: 3, or for NERSC and links in SU(3) also 2. Default: 3 */
} ritz_gauge_storage;

/* What a file holds. */
typedef struct ritz_gauge_file {
    ritz_gauge_storage storage;
    bool little_endian;
    int checksums; /* the words of its checksum: 1 for NERSC, otherwise 2; or 0 if it has none */
    uint32_t checksum[2];
} ritz_gauge_file;

/* Tells the format from the content, and verifies the checksum, and NERSC's plaquette and link trace. The options and
 * found may be NULL. Extents are needed only for a file that lacks them; if given, they must be the file's. */
RITZ_API ritz_status ritz_gauge_read(ritz_context *ctx, const char *path, const ritz_gauge_options *options,
                                     ritz_gauge **U, ritz_gauge_file *found);

/* Big-endian, with a checksum. The file appears whole or not at all, and replaces any other of that name. The storage
 * and written may be NULL. */
RITZ_API ritz_status ritz_gauge_write(const ritz_gauge *U, const char *path, const ritz_gauge_storage *storage,
                                      ritz_gauge_file *written);

#endif
