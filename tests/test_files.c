/* Matrix Market and .npy files, and matrices on the host. The tests run in a scratch directory. */
#include <ritz/ritz.h>

#include <dirent.h>
#include <fcntl.h>
#include <float.h>
#include <locale.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))
#define BANNER "%%MatrixMarket matrix "
#define REAL_GENERAL BANNER "coordinate real general\n"
#define NPY_HEADER(descr, order, shape) "{'descr': '" descr "', 'fortran_order': " order ", 'shape': " shape ", }\n"

static const ritz_type all_types[] = {RITZ_F64, RITZ_C128, RITZ_F32, RITZ_C64};
static ritz_context *ctx;
static char scratch[sizeof "/tmp/ritz-files-XXXXXX"];

static int enter_scratch(void **state)
{
    (void)state;
    memcpy(scratch, "/tmp/ritz-files-XXXXXX", sizeof scratch);
    const ritz_context_options options = {.device = "cpu", .max_memory = 64 << 20, .threads = 3};
    return !mkdtemp(scratch) || chdir(scratch) != 0 || ritz_context_create(&options, &ctx) != RITZ_OK;
}

static int remove_files(void)
{
    int removed = 0;
    DIR *directory = opendir(".");
    for (const struct dirent *entry; directory && (entry = readdir(directory));) removed += unlink(entry->d_name) == 0;
    if (directory) closedir(directory);
    return removed;
}

/* Fails a test that left memory in use. */
static int leave_scratch(void **state)
{
    (void)state;
    const size_t in_use = ritz_profile_read(ctx).memory_in_use;
    ritz_context_destroy(ctx);
    remove_files();
    return chdir("/") != 0 || rmdir(scratch) != 0 || in_use != 0;
}

static void put_bytes(const char *path, const void *bytes, size_t size)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

static void put_text(const char *path, const char *text)
{
    put_bytes(path, text, strlen(text));
}

static size_t get_bytes(const char *path, char *bytes, size_t room)
{
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    const size_t size = fread(bytes, 1, room, file);
    fclose(file);
    return size;
}

static void assert_file_holds(const char *path, const char *text)
{
    char found[256] = {0};
    get_bytes(path, found, sizeof found - 1);
    assert_string_equal(found, text);
}

static void put_npy(const char *path, int version, const char *header, const void *data, size_t size)
{
    const unsigned char preamble[] = {0x93, 'N', 'U', 'M', 'P', 'Y', version, 0, strlen(header), 0, 0, 0};
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fwrite(preamble, 1, version == 1 ? 10 : 12, file);
    fputs(header, file);
    fwrite(data, 1, size, file);
    assert_int_equal(fclose(file), 0);
}

static void assert_ok(ritz_status status)
{
    if (status != RITZ_OK) fail_msg("%s: %s", ritz_status_name(status), ritz_message(ctx));
}

static void assert_fails(ritz_status status, ritz_status expected, const char *cause)
{
    if (status != expected || !strstr(ritz_message(ctx), cause))
        fail_msg("expected %s with \"%s\", found %s with \"%s\"", ritz_status_name(expected), cause,
                 ritz_status_name(status), ritz_message(ctx));
}

static void assert_refused(const char *path, ritz_status expected, const char *cause)
{
    ritz_matrix m = {.rows = 1};
    assert_fails(ritz_matrix_read(ctx, path, &m), expected, cause);
    assert_memory_equal(ritz_message(ctx), path, strlen(path));
    assert_true(m.rows == 0 && !m.values);
}

static ritz_matrix read_matrix(const char *path)
{
    ritz_matrix m;
    assert_ok(ritz_matrix_read(ctx, path, &m));
    return m;
}

static ritz_matrix read_text(const char *text)
{
    put_text("a.mtx", text);
    return read_matrix("a.mtx");
}

/* The entries are given by rows, as they would be printed. */
typedef struct small_matrix {
    int rows, cols;
    double re[9], im[9];
} small_matrix;

static void assert_equals_and_destroy(ritz_matrix m, small_matrix expected)
{
    assert_int_equal(m.rows, expected.rows);
    assert_int_equal(m.cols, expected.cols);
    assert_ok(ritz_matrix_densify(ctx, &m));
    assert_ok(ritz_matrix_convert(ctx, &m, RITZ_C128));
    for (int k = 0; k < expected.rows * expected.cols; k++) {
        const ritz_complex z = ((ritz_complex *)m.values)[k / m.cols + k % m.cols * m.rows];
        if (z.re != expected.re[k] || z.im != expected.im[k])
            fail_msg("entry %d is %g%+gi, not %g%+gi", k, z.re, z.im, expected.re[k], expected.im[k]);
    }
    ritz_matrix_destroy(ctx, &m);
}

static uint32_t next_random(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state >> 32;
}

static const struct {
    const char *text;
    small_matrix matrix;
} banners[] = {
    {REAL_GENERAL "2 3 3\n2 3 -1.5\n1 1 2\n1 3 .25\n", {2, 3, .re = {2, 0, .25, 0, 0, -1.5}}},
    {REAL_GENERAL "2 2 0\n", {2, 2, .re = {0}}},
    {BANNER "coordinate double symmetric\n2 2 2\n1 1 1\n2 1 3\n", {2, 2, .re = {1, 3, 3, 0}}},
    {BANNER "coordinate real symmetric\n2 2 2\n1 2 3\n1 2 1\n", {2, 2, .re = {0, 4, 4, 0}}},
    {BANNER "coordinate real symmetric\n3 3 2\n2 1 3\n2 3 4\n", {3, 3, .re = {0, 3, 0, 3, 0, 4, 0, 4, 0}}},
    {BANNER "coordinate real hermitian\n2 2 1\n2 1 3\n", {2, 2, .re = {0, 3, 3, 0}}},
    {BANNER "coordinate integer skew-symmetric\n2 2 2\n2 1 3\n2 2 0\n", {2, 2, .re = {0, -3, 3, 0}}},
    {BANNER "coordinate pattern general\n2 2 2\n1 2\n2 2\n", {2, 2, .re = {0, 1, 0, 1}}},
    {BANNER "coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n", {2, 2, .re = {0, 1, 1, 1}}},
    {BANNER "coordinate complex general\n1 2 1\n1 2 3 4\n", {1, 2, {0, 3}, {0, 4}}},
    {BANNER "coordinate complex symmetric\n2 2 1\n2 1 3 4\n", {2, 2, {0, 3, 3, 0}, {0, 4, 4, 0}}},
    {BANNER "coordinate complex skew-symmetric\n2 2 1\n2 1 3 4\n", {2, 2, {0, -3, 3, 0}, {0, -4, 4, 0}}},
    {BANNER "coordinate complex hermitian\n2 2 2\n1 1 5 0\n1 2 3 4\n", {2, 2, {5, 3, 3, 0}, {0, 4, -4, 0}}},
    {BANNER "array real general\n2 3\n1\n2\n3\n4\n5\n6\n", {2, 3, .re = {1, 3, 5, 2, 4, 6}}},
    {BANNER "array integer symmetric\n3 3\n1\n2\n3\n4\n5\n6\n", {3, 3, .re = {1, 2, 3, 2, 4, 5, 3, 5, 6}}},
    {BANNER "array real skew-symmetric\n3 3\n1\n2\n3\n", {3, 3, .re = {0, -1, -2, 1, 0, -3, 2, 3, 0}}},
    {BANNER "array real skew-symmetric\n1 1\n", {1, 1, .re = {0}}},
    {BANNER "array complex general\n2 1\n1 2\n3 4\n", {2, 1, {1, 3}, {2, 4}}},
    {BANNER "array complex symmetric\n2 2\n1 1\n2 3\n4 0\n", {2, 2, {1, 2, 2, 4}, {1, 3, 3, 0}}},
    {BANNER "array complex hermitian\n2 2\n1 0\n2 3\n4 0\n", {2, 2, {1, 2, 2, 4}, {0, -3, 3, 0}}},
};

static void every_banner_gives_its_matrix(void **state)
{
    (void)state;
    for (size_t i = 0; i < LENGTH(banners); i++) {
        const ritz_matrix m = read_text(banners[i].text);
        assert_int_equal(m.type, strstr(banners[i].text, "complex") ? RITZ_C128 : RITZ_F64);
        assert_int_equal(m.row_start == NULL, strstr(banners[i].text, "array") != NULL);
        assert_equals_and_destroy(m, banners[i].matrix);
    }
}

static void spelling_does_not_change_the_matrix(void **state)
{
    (void)state;
    static const char *const spellings[] = {
        REAL_GENERAL "2 2 2\n1 1 150\n2 1 -0.5",
        "%%matrixmarket MATRIX Coordinate REAL General\n2 2 2\n1 1 150\n2 1 -0.5\n",
        "%MatrixMarket matrix coordinate real general\n2 2 2\n1 1 150\n2 1 -0.5\n",
        BANNER "coordinate real general\r\n% note\r\n2 2 2\r\n1 1 150\r\n2 1 -0.5\r\n",
        "\xef\xbb\xbf" REAL_GENERAL "2 2 2\n1 1 150\n2 1 -0.5\n",
        "\n" REAL_GENERAL "\n%% caf\xe9\n \n2 2 2\n\n1 1 150\n  % between\n2 1 -0.5\n\n% last",
        REAL_GENERAL "\t2\t2  2 \n  1\t1\t150.\t\n02 01 -.5 \n",
        REAL_GENERAL "2 2 2\n1 1 +0.15D+003\n2 1 -5d-1\n",
    };
    for (size_t i = 0; i < LENGTH(spellings); i++)
        assert_equals_and_destroy(read_text(spellings[i]), (small_matrix){2, 2, .re = {150, 0, -0.5, 0}});
}

static void the_locale_changes_neither_reading_nor_writing(void **state)
{
    (void)state;
    if (!setlocale(LC_ALL, "de_DE.UTF-8")) skip();
    const char *text = BANNER "array real general\n1 1\n1.5\n";
    const ritz_matrix m = read_text(text);
    assert_ok(ritz_matrix_write(ctx, "b.mtx", &m));
    assert_string_equal(localeconv()->decimal_point, ",");
    setlocale(LC_ALL, "C");
    assert_file_holds("b.mtx", text);
    assert_equals_and_destroy(m, (small_matrix){1, 1, .re = {1.5}});
}

static void bad_market_files_are_refused_with_line_and_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"", "the file is empty"},
        {"1 2\n3 4\n", "line 1: neither .npy nor Matrix Market"},
        {"\x1f\x8b\x08", "gunzip"},
        {"PK\x03\x04", "unzip"},
        {"\xff\xfe%", "UTF-16"},
        {"%%MatrixMarket vector array real general\n", "line 1: the banner has 'vector' where it needs matrix"},
        {BANNER "sparse real general\n", "'sparse' where it needs coordinate or array"},
        {BANNER "array float general\n", "'float' where it needs real"},
        {BANNER "array real\n", "nothing where it needs general"},
        {BANNER "array real general sorted\n", "unexpected 'sorted' after the banner"},
        {BANNER "array real general\r1 1\r1\r", "line 1: lines end with CR alone"},
        {BANNER "array pattern general\n1 1\n", "a pattern needs the coordinate format"},
        {REAL_GENERAL "% only a comment\n", "the file ends before the size"},
        {REAL_GENERAL "2 2\n", "line 2: the number of entries is missing"},
        {REAL_GENERAL "-2 2 0\n", "line 2: the number of rows '-2'"},
        {REAL_GENERAL "2 99999999999999999999 0\n", "is too large"},
        {REAL_GENERAL "0 2 0\n", "no rows or no columns"},
        {BANNER "array real general\n1 1 1\n1\n", "line 2: unexpected '1' after the size"},
        {BANNER "array real symmetric\n2 3\n", "line 2: a symmetric matrix must be square, not 2 x 3"},
        {REAL_GENERAL "2 2 2\n1 1 1\n", "line 2: the header promises 2 entries, one a line, but the file ends after 1"},
        {REAL_GENERAL "2 2 1\n1 1 1\n\n2 2 1\n", "line 5: more entries than the 1"},
        {REAL_GENERAL "2 2 1\n0 1 1\n", "line 3: the row 0 is outside 1 to 2"},
        {REAL_GENERAL "2 2 1\n1 3 1\n", "line 3: the column 3 is outside 1 to 2"},
        {REAL_GENERAL "2 2 1\n1.5 1 1\n", "line 3: the row '1.5'"},
        {REAL_GENERAL "2 2 1\n1 1\n", "line 3: the value is missing"},
        {REAL_GENERAL "2 2 1\n1 1 1,5\n", "line 3: the value '1,5' is not a number"},
        {REAL_GENERAL "2 2 1\n1 1 1e", "line 3: the value '1e' is not a number"},
        {REAL_GENERAL "2 2 1\n1 1 \xff\n", "the value '\\xff' is not a number"},
        {REAL_GENERAL "2 2 1\n1 1 1 2\n", "line 3: unexpected '2' after the value"},
        {BANNER "coordinate pattern general\n2 2 1\n1 1 7\n", "line 3: unexpected '7'"},
        {BANNER "coordinate complex general\n2 2 1\n1 1 7\n", "line 3: the imaginary part is missing"},
        {BANNER "coordinate integer general\n2 2 1\n1 1 0.5\n", "line 3: the value has a fraction"},
        {BANNER "coordinate real skew-symmetric\n2 2 2\n2 1 1\n2 2 1\n", "line 4: the diagonal of a skew-symmetric"},
        {BANNER "coordinate complex hermitian\n2 2 1\n1 1 1 1\n", "line 3: the diagonal of a hermitian"},
        {BANNER "array complex hermitian\n2 2\n1 0\n2 3\n4 5\n", "line 5: the diagonal of a hermitian"},
        {BANNER "coordinate real symmetric\n2 2 3\n1 1 1\n2 1 3\n1 2 3\n",
         "line 4: the entry in row 2, column 1 is also given in the other triangle"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        put_text("bad.mtx", cases[i][0]);
        assert_refused("bad.mtx", RITZ_BAD_FILE, cases[i][1]);
    }
    assert_refused("absent.mtx", RITZ_IO_ERROR, "No such file");
    assert_refused(scratch, RITZ_IO_ERROR, "directory");
}

static void values_that_are_not_finite_are_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {REAL_GENERAL "2 2 1\n1 1 NaN\n", "line 3: the value 'NaN' is not finite"},
        {BANNER "array complex general\n1 1\n1 -inf\n", "line 3: the imaginary part '-inf' is not finite"},
        {REAL_GENERAL "2 2 1\n1 1 1e999\n", "line 3: the value '1e999' is too large"},
        {REAL_GENERAL "2 2 2\n2 1 1e308\n2 1 1e308\n", "row 2, column 1 is repeated, and its sum is too large"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        put_text("bad.mtx", cases[i][0]);
        assert_refused("bad.mtx", RITZ_NOT_FINITE, cases[i][1]);
    }
    put_npy("bad.npy", 1, NPY_HEADER("=f8", "False", "(2, 2)"), (double[]){1, NAN, 3, 4}, 32);
    assert_refused("bad.npy", RITZ_NOT_FINITE, "row 1, column 2 is not finite");
}

static void a_header_that_claims_too_much_allocates_nothing(void **state)
{
    (void)state;
    put_text("a.mtx", REAL_GENERAL "1000 1000 1000000000000\n1 1 1\n");
    assert_refused("a.mtx", RITZ_BAD_FILE, "promises 1000000000000 entries");
    put_text("a.mtx", BANNER "array real general\n4294967296 4294967296\n1\n");
    assert_refused("a.mtx", RITZ_BAD_FILE, "no file can hold");
    put_npy("a.npy", 1, NPY_HEADER("<f8", "False", "(4294967296, 4294967296)"), "", 0);
    assert_refused("a.npy", RITZ_BAD_FILE, "promises 4294967296 x 4294967296 entries");
    assert_int_equal(ritz_profile_read(ctx).peak_memory, 0);
}

static void an_honest_but_huge_size_is_out_of_memory(void **state)
{
    (void)state;
    put_text("a.mtx", REAL_GENERAL "1000000000000 1000000000000 1\n1 1 1\n");
    assert_refused("a.mtx", RITZ_OUT_OF_MEMORY, "memory");
    ritz_matrix m = read_text(REAL_GENERAL "100000 100000 1\n1 1 1\n");
    assert_fails(ritz_matrix_densify(ctx, &m), RITZ_OUT_OF_MEMORY, "memory");
    assert_int_equal(m.row_start[m.rows], 1);
    ritz_matrix_destroy(ctx, &m);
}

enum { SIDE = 200, SHUFFLED_ENTRIES = 100000 };

/* Large enough to be read in several pieces. The entry numbered spoiled gets a row out of range. */
static void put_shuffled_entries(const char *path, double (*sums)[SIDE], int spoiled)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fprintf(file, "%s%d %d %d\n", REAL_GENERAL, SIDE, SIDE, SHUFFLED_ENTRIES);
    uint64_t seed = 1;
    for (int k = 0; k < SHUFFLED_ENTRIES; k++) {
        const int i = next_random(&seed) % SIDE, j = next_random(&seed) % SIDE;
        const double value = next_random(&seed) / 7.0;
        sums[i][j] += value;
        fprintf(file, "%d %d %.17g\n", k == spoiled ? 0 : i + 1, j + 1, value);
    }
    assert_int_equal(fclose(file), 0);
}

static void rows_come_sorted_with_repeats_added_in_file_order(void **state)
{
    (void)state;
    static double sums[SIDE][SIDE];
    put_shuffled_entries("a.mtx", sums, -1);
    ritz_matrix m = read_matrix("a.mtx");
    int64_t k = 0;
    for (int i = 0; i < SIDE; i++) {
        for (int j = 0; j < SIDE; j++) {
            if (sums[i][j] == 0) continue;
            assert_int_equal(m.columns[k], j);
            assert_true(((double *)m.values)[k++] == sums[i][j]);
        }
        assert_int_equal(m.row_start[i + 1], k);
    }
    ritz_matrix_destroy(ctx, &m);
}

static void a_fault_deep_in_a_large_file_has_its_line(void **state)
{
    (void)state;
    static double sums[SIDE][SIDE];
    put_shuffled_entries("a.mtx", sums, 77777);
    assert_refused("a.mtx", RITZ_BAD_FILE, "line 77780: the row 0");
}

static void every_npy_type_and_order_is_read(void **state)
{
    (void)state;
    static const struct {
        const char *header, *data;
        size_t size;
        small_matrix matrix;
    } cases[] = {
        {NPY_HEADER("|b1", "False", "(2,)"), "\0\1", 2, {2, 1, .re = {0, 1}}},
        {NPY_HEADER("|i1", "False", "(2, 3)"), "\1\2\3\4\5\xff", 6, {2, 3, .re = {1, 2, 3, 4, 5, -1}}},
        {NPY_HEADER("|u1", "True", "(2, 3)"), "\1\2\3\4\5\xff", 6, {2, 3, .re = {1, 3, 5, 2, 4, 255}}},
        {NPY_HEADER("<i2", "False", "(1L, 1L)"), "\0\xff", 2, {1, 1, .re = {-256}}},
        {NPY_HEADER(">u2", "False", "(1,)"), "\xff\0", 2, {1, 1, .re = {65280}}},
        {NPY_HEADER(">i4", "False", "(1,)"), "\x80\0\0\0", 4, {1, 1, .re = {-0x1p31}}},
        {NPY_HEADER("<i8", "False", "(1,)"), "\0\0\0\0\0\0\0\x80", 8, {1, 1, .re = {-0x1p63}}},
        {NPY_HEADER("<u8", "False", "(1,)"), "\0\0\0\0\0\0\0\x80", 8, {1, 1, .re = {0x1p63}}},
        {NPY_HEADER("<f4", "False", "(1,)"), "\0\0\xc0\x3f", 4, {1, 1, .re = {1.5}}},
        {NPY_HEADER(">f8", "False", "(1,)"), "\x3f\xf8\0\0\0\0\0\0", 8, {1, 1, .re = {1.5}}},
        {NPY_HEADER(">c8", "False", "(1,)"), "\x3f\xc0\0\0\xc0\0\0\0", 8, {1, 1, {1.5}, {-2}}},
        {NPY_HEADER("<c16", "False", "(1,)"), "\0\0\0\0\0\0\xf8\x3f\0\0\0\0\0\0\0\xc0", 16, {1, 1, {1.5}, {-2}}},
        {"{\"shape\":(1,2),\"fortran_order\":False,\"descr\":\"|u1\"}", "\1\2", 2, {1, 2, .re = {1, 2}}},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        for (int version = 1; version <= 3; version++) {
            put_npy("a.npy", version, cases[i].header, cases[i].data, cases[i].size);
            assert_equals_and_destroy(read_matrix("a.npy"), cases[i].matrix);
        }
    }
}

static void bad_npy_files_are_refused_with_their_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {NPY_HEADER("|O", "False", "(1,)"), "cannot read the type '|O'"},
        {NPY_HEADER("<f2", "False", "(4,)"), "astype(float)"},
        {"{'descr': [('a', '<f8')], 'fortran_order': False, 'shape': (1,)}", "records"},
        {NPY_HEADER("<f8", "False", "()"), "has 0 dimensions"},
        {NPY_HEADER("<f8", "False", "(1, 1, 1)"), "has 3 dimensions"},
        {NPY_HEADER("<f8", "False", "(0, 3)"), "no rows or no columns"},
        {NPY_HEADER("<f8", "False", "(-1,)"), "the dimension '-1'"},
        {NPY_HEADER("<f8", "False", "(1 1,)"), "unexpected '1'"},
        {NPY_HEADER("<f8", "Maybe", "(1,)"), "where it needs False"},
        {NPY_HEADER("<f8", "False", "(2,)"), "the file ends after 8 bytes"},
        {NPY_HEADER("<f4", "False", "(1,)"), "4 more bytes follow"},
        {"{'descr': '<f8', 'shape': (1,)}", "lacks 'fortran_order'"},
        {"{'descr': '<f8', 'units': 'eV'}", "unexpected key 'units'"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        put_npy("bad.npy", 1, cases[i][0], (double[]){0}, 8);
        assert_refused("bad.npy", RITZ_BAD_FILE, cases[i][1]);
    }
    put_npy("bad.npy", 4, NPY_HEADER("<f8", "False", "(1,)"), (double[]){0}, 8);
    assert_refused("bad.npy", RITZ_BAD_FILE, "version 4.0");
    put_text("bad.npy", "\x93NUMPY\1");
    assert_refused("bad.npy", RITZ_BAD_FILE, "ends inside its header");
}

static void assert_read_or_refused(const char *bytes, size_t size)
{
    put_bytes("damaged", bytes, size);
    ritz_matrix m;
    const ritz_status status = ritz_matrix_read(ctx, "damaged", &m);
    if (status == RITZ_OK) {
        assert_ok(ritz_matrix_convert(ctx, &m, RITZ_C128)); /* which checks the indices */
        ritz_matrix_destroy(ctx, &m);
    } else {
        assert_true(status == RITZ_BAD_FILE || status == RITZ_NOT_FINITE || status == RITZ_OUT_OF_MEMORY);
        assert_memory_equal(ritz_message(ctx), "damaged: ", strlen("damaged: "));
    }
}

static void damage_in_many_ways(const char *path, uint64_t *seed)
{
    static const char likely[] = "0123456789 \n\r%-+.eD,()'";
    char whole[512], damaged[512];
    const size_t size = get_bytes(path, whole, sizeof whole);
    for (size_t kept = 0; kept < size; kept++) assert_read_or_refused(whole, kept);
    for (int trial = 0; trial < 150 && size > 0; trial++) {
        memcpy(damaged, whole, size);
        for (int edits = 1 + trial % 3; edits > 0; edits--) {
            const uint32_t r = next_random(seed);
            damaged[next_random(seed) % size] = trial % 4 ? likely[r % sizeof likely] : (char)r;
        }
        assert_read_or_refused(damaged, size);
    }
}

static void damaged_files_are_read_or_refused(void **state)
{
    (void)state;
    uint64_t seed = 2;
    for (size_t i = 0; i < LENGTH(banners); i++) {
        put_text("whole", banners[i].text);
        damage_in_many_ways("whole", &seed);
    }
    for (int version = 1; version <= 3; version++) {
        put_npy("whole", version, NPY_HEADER("<c8", "False", "(2, 1)"), (float[]){1, 2, 3, 4}, 16);
        damage_in_many_ways("whole", &seed);
    }
}

static void written_files_read_back_the_same_bits(void **state)
{
    (void)state;
    double doubles[] = {1.0 / 3, -0.0, DBL_MAX, DBL_TRUE_MIN, 0.1, -M_PI, 1e22, 1 + DBL_EPSILON, 5, 6, 7, 8};
    float floats[] = {1.0F / 3, -0.0F, FLT_MAX, FLT_TRUE_MIN, 0.1F, -3.1415927F, 1e22F, 1 + FLT_EPSILON, 5, 6, 7, 8};
    int64_t row_start[] = {0, 2, 2, 6}, columns[] = {1, 4, 0, 1, 2, 3};
    for (size_t t = 0; t < LENGTH(all_types); t++) {
        const ritz_type type = all_types[t];
        void *values = ritz_type_real(type) == RITZ_F32 ? (void *)floats : doubles;
        const ritz_matrix dense = {type, 3, 2, .values = values}, sparse = {type, 3, 5, values, row_start, columns};
        const ritz_matrix written[] = {dense, dense, sparse};
        const char *paths[] = {"dense.npy", "dense.mtx", "sparse.mtx"};
        for (size_t i = 0; i < LENGTH(paths); i++) {
            assert_ok(ritz_matrix_write(ctx, paths[i], &written[i]));
            ritz_matrix m = read_matrix(paths[i]);
            assert_ok(ritz_matrix_convert(ctx, &m, type));
            assert_true(m.rows == 3 && m.cols == written[i].cols);
            assert_memory_equal(m.values, values, 6 * ritz_type_size(type));
            if (written[i].row_start) assert_memory_equal(m.row_start, row_start, sizeof row_start);
            if (written[i].row_start) assert_memory_equal(m.columns, columns, sizeof columns);
            ritz_matrix_destroy(ctx, &m);
        }
    }
}

static void a_sparse_matrix_becomes_a_dense_npy(void **state)
{
    (void)state;
    const ritz_matrix repeats = {RITZ_F64, 2, 2, (double[]){1, 2, 4}, (int64_t[]){0, 3, 3}, (int64_t[]){1, 0, 1}};
    assert_ok(ritz_matrix_write(ctx, "a.npy", &repeats));
    assert_equals_and_destroy(read_matrix("a.npy"), (small_matrix){2, 2, .re = {2, 5, 0, 0}});
}

static void an_array_is_written_in_c_order(void **state)
{
    (void)state;
    const double values[] = {1, 2, 3, 4};
    assert_ok(ritz_array_write(ctx, "a.npy", &(ritz_array){values, RITZ_F64, 2, {2, 2}}));
    assert_equals_and_destroy(read_matrix("a.npy"), (small_matrix){2, 2, .re = {1, 2, 3, 4}});
    assert_ok(ritz_array_write(ctx, "a.npy", &(ritz_array){values, RITZ_F64, 1, {4}}));
    const ritz_array unfit[] = {{NULL, RITZ_F64, 1, {4}},
                                {values, RITZ_F64, RITZ_MAX_AXES + 1, {4}},
                                {values, RITZ_F64, 2, {-2, -2}},
                                {values, RITZ_F64, 2, {INT64_MAX, 2}}};
    for (size_t i = 0; i < LENGTH(unfit); i++)
        assert_int_equal(ritz_array_write(ctx, "a.npy", &unfit[i]), RITZ_INVALID_ARGUMENT);
    assert_equals_and_destroy(read_matrix("a.npy"), (small_matrix){4, 1, .re = {1, 2, 3, 4}});
}

static double seven = 7;
static const ritz_matrix one_by_one = {RITZ_F64, 1, 1, .values = &seven};
static const char one_by_one_text[] = BANNER "array real general\n1 1\n7\n";

static void a_failed_write_leaves_the_old_file_and_no_other(void **state)
{
    (void)state;
    put_text("a.mtx", "old");
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){16, usual.rlim_max});
    const ritz_status status = ritz_matrix_write(ctx, "a.mtx", &one_by_one);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_fails(status, RITZ_IO_ERROR, "a.mtx: cannot write: File too large");
    assert_fails(ritz_matrix_write(ctx, "absent/a.mtx", &one_by_one), RITZ_IO_ERROR, "absent/a.mtx: cannot write");
    assert_fails(ritz_matrix_write(ctx, ".", &one_by_one), RITZ_IO_ERROR, "directory");
    assert_file_holds("a.mtx", "old");
    assert_int_equal(remove_files(), 1);
}

static void writing_keeps_links_and_permissions(void **state)
{
    (void)state;
    struct stat about;
    assert_int_equal(symlink("target", "link"), 0);
    assert_ok(ritz_matrix_write(ctx, "link", &one_by_one));
    assert_int_equal(chmod("target", 0640), 0);
    assert_ok(ritz_matrix_write(ctx, "./link", &one_by_one));
    assert_true(lstat("link", &about) == 0 && S_ISLNK(about.st_mode));
    assert_true(stat("target", &about) == 0 && (about.st_mode & 0777) == 0640);
    assert_file_holds("target", one_by_one_text);
}

static void a_pipe_is_written_in_place(void **state)
{
    (void)state;
    char found[256] = {0};
    assert_int_equal(mkfifo("pipe", 0600), 0);
    const int reader = open("pipe", O_RDONLY | O_NONBLOCK);
    assert_ok(ritz_matrix_write(ctx, "pipe", &one_by_one));
    assert_int_equal(read(reader, found, sizeof found - 1), strlen(one_by_one_text));
    assert_string_equal(found, one_by_one_text);
    close(reader);
}

static void converting_loses_no_imaginary_part_and_no_magnitude(void **state)
{
    (void)state;
    static const struct {
        const char *text;
        ritz_status status;
        const char *cause;
    } cases[] = {
        {BANNER "array complex general\n1 2\n1 0\n1 2\n", RITZ_INVALID_ARGUMENT, "row 1, column 2 has an imaginary"},
        {REAL_GENERAL "3 3 2\n1 1 1\n3 2 1e39\n", RITZ_NOT_FINITE, "row 3, column 2 is too large"},
        {REAL_GENERAL "3 3 1\n1 1 1e-50\n", RITZ_INVALID_ARGUMENT, "every entry is too small"},
    };
    for (size_t i = 0; i < LENGTH(cases); i++) {
        ritz_matrix m = read_text(cases[i].text);
        const ritz_matrix before = m;
        assert_fails(ritz_matrix_convert(ctx, &m, RITZ_F32), cases[i].status, cases[i].cause);
        assert_true(m.type == before.type && m.values == before.values);
        ritz_matrix_destroy(ctx, &m);
    }
}

static void bad_arguments_are_refused(void **state)
{
    (void)state;
    const ritz_matrix stray = {RITZ_F64, 1, 1, &seven, (int64_t[]){0, 1}, (int64_t[]){1}};
    ritz_matrix empty = {0};
    ritz_operator *A;
    assert_fails(ritz_matrix_write(ctx, "a.npy", &stray), RITZ_INVALID_ARGUMENT, "columns must lie from 0 to 0");
    assert_fails(ritz_matrix_write(ctx, "a.npy", NULL), RITZ_INVALID_ARGUMENT, "NULL");
    assert_fails(ritz_matrix_read(ctx, NULL, &empty), RITZ_INVALID_ARGUMENT, "NULL");
    assert_fails(ritz_matrix_densify(ctx, &empty), RITZ_INVALID_ARGUMENT, "0 x 0");
    assert_fails(ritz_operator_matrix(ctx, NULL, &A), RITZ_INVALID_ARGUMENT, "NULL");
    assert_int_equal(ritz_matrix_read(NULL, "a.npy", &empty), RITZ_INVALID_ARGUMENT);
}

static void a_matrix_makes_the_same_operator_sparse_or_dense(void **state)
{
    (void)state;
    ritz_matrix m = read_text(REAL_GENERAL "2 3 3\n1 1 2\n1 3 5\n2 2 -1\n");
    for (int pass = 0; pass < 2; pass++) {
        double x[] = {1, 10, 100}, y[2];
        ritz_operator *A;
        assert_ok(ritz_operator_matrix(ctx, &m, &A));
        assert_ok(ritz_apply(A, (ritz_block){x, 3, 1, 3, RITZ_F64}, (ritz_block){y, 2, 1, 2, RITZ_F64}));
        assert_true(y[0] == 502 && y[1] == -10);
        ritz_operator_destroy(A);
        assert_ok(ritz_matrix_densify(ctx, &m));
    }
    ritz_matrix_destroy(ctx, &m);
}

#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(every_banner_gives_its_matrix),
        IN_SCRATCH(spelling_does_not_change_the_matrix),
        IN_SCRATCH(the_locale_changes_neither_reading_nor_writing),
        IN_SCRATCH(bad_market_files_are_refused_with_line_and_cause),
        IN_SCRATCH(values_that_are_not_finite_are_refused),
        IN_SCRATCH(a_header_that_claims_too_much_allocates_nothing),
        IN_SCRATCH(an_honest_but_huge_size_is_out_of_memory),
        IN_SCRATCH(rows_come_sorted_with_repeats_added_in_file_order),
        IN_SCRATCH(a_fault_deep_in_a_large_file_has_its_line),
        IN_SCRATCH(every_npy_type_and_order_is_read),
        IN_SCRATCH(bad_npy_files_are_refused_with_their_cause),
        IN_SCRATCH(damaged_files_are_read_or_refused),
        IN_SCRATCH(written_files_read_back_the_same_bits),
        IN_SCRATCH(a_sparse_matrix_becomes_a_dense_npy),
        IN_SCRATCH(an_array_is_written_in_c_order),
        IN_SCRATCH(a_failed_write_leaves_the_old_file_and_no_other),
        IN_SCRATCH(writing_keeps_links_and_permissions),
        IN_SCRATCH(a_pipe_is_written_in_place),
        IN_SCRATCH(converting_loses_no_imaginary_part_and_no_magnitude),
        IN_SCRATCH(bad_arguments_are_refused),
        IN_SCRATCH(a_matrix_makes_the_same_operator_sparse_or_dense),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
