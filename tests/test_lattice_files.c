/* Gauge files through the C interface. test_cli_gauge.py has each format's variants, and damaged files. */
#include "support/lattice.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

static const ritz_gauge_storage storages[] = {
    {RITZ_GAUGE_NERSC, 64, 3}, {RITZ_GAUGE_NERSC, 32, 3},  {RITZ_GAUGE_NERSC, 64, 2},
    {RITZ_GAUGE_NERSC, 32, 2}, {RITZ_GAUGE_ILDG, 64, 3},   {RITZ_GAUGE_ILDG, 32, 3},
    {RITZ_GAUGE_MILC, 32, 3},  {RITZ_GAUGE_SCIDAC, 64, 3}, {RITZ_GAUGE_SCIDAC, 32, 3}};

static const ritz_gauge_options small = {.extents = {4, 2, 6, 8}, 18};

typedef struct folder {
    char path[32], file[48];
} folder;

static void remove_folder(void *owned)
{
    const folder *d = owned;
    unlink(d->file);
    rmdir(d->path);
}

/* A place for one file, alone in its folder. */
static folder *new_folder(const char *name)
{
    folder *d = scratch(1, sizeof *d);
    snprintf(d->path, sizeof d->path, "/tmp/ritz-gauge-XXXXXX");
    EXPECT(mkdtemp(d->path));
    snprintf(d->file, sizeof d->file, "%.31s/%.15s", d->path, name);
    return own(d, remove_folder);
}

static lattice read_lattice(fixture *f, const char *path, int reals, ritz_gauge_file *found)
{
    ritz_gauge *U;
    return lattice_of(own_gauge(ritz_gauge_read(f->ctx, path, &(ritz_gauge_options){.reals = reals}, &U, found), &U));
}

static void expect_same_file(ritz_gauge_file a, ritz_gauge_file b)
{
    EXPECT(a.storage.format == b.storage.format && a.storage.bits == b.storage.bits &&
           a.storage.rows == b.storage.rows);
    EXPECT(a.little_endian == b.little_endian && a.checksums == b.checksums);
    EXPECT(a.checksum[0] == b.checksum[0] && a.checksum[1] == b.checksum[1]);
}

static void public_files_give_their_plaquettes_and_are_written_back_exactly(fixture *f)
{
    static const struct {
        const char *name;
        ritz_gauge_file file;
        double plaquette, link_trace;
    } samples[] = {
        {"lat.sample.l4448",
         {{RITZ_GAUGE_MILC, 32, 3}, false, 2, {0x13f3b413, 0x161f7dde}},
         0.5690557244,
         0.0692165901},
        {"weak_field.lime", {{RITZ_GAUGE_ILDG, 64, 3}, false, 2, {0xa2c41090, 0x11193c39}}, 0.9948041323, 0.3794493487},
        {"nersc.l8t4b3360", {{RITZ_GAUGE_NERSC, 64, 3}, false, 1, {0xb379560a}}, 0.5038664470, 0.0054060839}};
    const char *shared = getenv("RITZ_SHARED");
    for (int64_t i = 0; i < COUNT(samples); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/data/gauge/%s", shared ? shared : "../shared", samples[i].name);
        if (access(path, R_OK) != 0) skip_test("the public gauge fields are not in RITZ_SHARED");
        label("%s", samples[i].name);
        ritz_gauge_file found, written;
        ritz_plaquette means;
        const lattice l = read_lattice(f, path, 18, &found);
        expect_same_file(found, samples[i].file);
        EXPECT_OK(ritz_gauge_plaquette(l.gauge, &means));
        EXPECT_AT_MOST(fabs(means.plaquette - samples[i].plaquette), 1e-10);
        EXPECT_AT_MOST(fabs(means.link_trace - samples[i].link_trace), 1e-10);
        EXPECT_OK(ritz_gauge_write(l.gauge, new_folder("copy")->file, &found.storage, &written));
        expect_same_file(written, found);
    }
}

static void expect_round_trip(fixture *f, lattice l, ritz_gauge_storage storage)
{
    label("format %d, %d bits, %d rows", storage.format, storage.bits, storage.rows);
    const size_t mark = ownership_mark();
    const char *path = new_folder("field")->file;
    ritz_gauge_file written, found;
    EXPECT_OK(ritz_gauge_write(l.gauge, path, &storage, &written));
    EXPECT(memcmp(&written.storage, &storage, sizeof storage) == 0);
    const lattice back = read_lattice(f, path, 18, &found);
    expect_same_file(found, written);
    EXPECT(memcmp(back.extents, l.extents, sizeof l.extents) == 0);
    const matrix stored = converted(storage.bits == 32 ? RITZ_C64 : RITZ_C128, links_of(l));
    EXPECT_CLOSE(links_of(back), stored, storage.rows == 3 ? 0 : storage.bits == 32 ? 0x1p-21 : 4 * f->eps);
    release_since(mark);
}

static void every_storage_gives_the_field_back(fixture *f)
{
    const lattice whole = random_lattice(f, small, 0.5, 1);
    const lattice compressed = random_lattice(f, (ritz_gauge_options){.extents = {2, 10, 2, 2}, 12}, 0.5, 1);
    for (int64_t i = 0; i < COUNT(storages); i++) expect_round_trip(f, whole, storages[i]);
    expect_round_trip(f, compressed, (ritz_gauge_storage){RITZ_GAUGE_NERSC, 64, 2});
}

static void a_field_of_several_slabs_comes_back_on_several_threads(fixture *f)
{
    switch_context(f, (ritz_context_options){.threads = 3});
    const lattice l = random_lattice(f, (ritz_gauge_options){.extents = {12, 10, 12, 12}, 18}, 0.5, 2);
    for (int64_t i = 2; i <= 6; i += 2) expect_round_trip(f, l, storages[i]);
}

static void the_name_chooses_the_format_by_default(fixture *f)
{
    static const struct {
        const char *name, *format;
        int bits;
    } names[] = {{"a.NERSC", "nersc", 64},
                 {"a.scidac", "scidac", 64},
                 {"a.milc", "milc", 32},
                 {"a.lime", "ildg", 64},
                 {"milc", "ildg", 64}};
    const lattice l = random_lattice(f, small, 0.5, 3);
    for (int64_t i = 0; i < COUNT(names); i++) {
        ritz_gauge_file written;
        EXPECT_OK(ritz_gauge_write(l.gauge, new_folder(names[i].name)->file, NULL, &written));
        EXPECT(strcmp(ritz_gauge_format_name(written.storage.format), names[i].format) == 0);
        EXPECT(written.storage.bits == names[i].bits && written.storage.rows == 3);
    }
    EXPECT(!ritz_gauge_format_name(RITZ_GAUGE_BY_NAME) && !ritz_gauge_format_name((ritz_gauge_format)5));
}

static lattice rescaled(fixture *f, lattice l, double factor)
{
    ritz_gauge *U;
    const ritz_links links = {{scaled(factor, links_of(l)).entries}, .type = RITZ_C128};
    return lattice_of(own_gauge(ritz_gauge_import(f->ctx, &small, &links, &U), &U));
}

static void links_outside_the_group_are_saved_whole_or_refused(fixture *f)
{
    const lattice l = random_lattice(f, small, 0.5, 4), fat = rescaled(f, l, 1.25);
    for (int64_t i = 0; i < COUNT(storages); i++)
        if (storages[i].rows == 3) expect_round_trip(f, fat, storages[i]);
    const folder *d = new_folder("field");
    EXPECT_REFUSED(ritz_gauge_write(fat.gauge, d->file, &(ritz_gauge_storage){RITZ_GAUGE_NERSC, 64, 2}, NULL));
    for (int64_t i = 5; i <= 6; i++)
        EXPECT_STATUS(ritz_gauge_write(rescaled(f, l, 1e40).gauge, d->file, &storages[i], NULL), RITZ_NOT_FINITE);
    EXPECT(rmdir(d->path) == 0);
}

static void bad_requests_are_refused_and_leave_no_file(fixture *f)
{
    static const ritz_gauge_storage bad[] = {{(ritz_gauge_format)9, 0, 0},
                                             {RITZ_GAUGE_ILDG, 16, 0},
                                             {RITZ_GAUGE_MILC, 64, 0},
                                             {RITZ_GAUGE_NERSC, 0, 1},
                                             {RITZ_GAUGE_ILDG, 0, 2}};
    const lattice l = random_lattice(f, small, 0.5, 5);
    const folder *d = new_folder("field");
    ritz_gauge *U;
    for (int64_t i = 0; i < COUNT(bad); i++) EXPECT_REFUSED(ritz_gauge_write(l.gauge, d->file, &bad[i], NULL));
    EXPECT_REFUSED(ritz_gauge_write(l.gauge, NULL, NULL, NULL));
    EXPECT_STATUS(ritz_gauge_read(f->ctx, d->file, NULL, &U, NULL), RITZ_IO_ERROR);
    EXPECT(!U && strstr(ritz_message(f->ctx), d->file));

    EXPECT_OK(ritz_gauge_write(l.gauge, d->file, NULL, NULL));
    EXPECT_REFUSED(ritz_gauge_read(f->ctx, NULL, NULL, &U, NULL));
    EXPECT_REFUSED(ritz_gauge_read(f->ctx, d->file, NULL, NULL, NULL));
    EXPECT_REFUSED(ritz_gauge_read(f->ctx, d->file, &(ritz_gauge_options){.reals = 6}, &U, NULL));
    EXPECT_REFUSED(ritz_gauge_read(f->ctx, d->file, &(ritz_gauge_options){.extents = {2, 4, 6, 8}}, &U, NULL));
    own_gauge(ritz_gauge_read(f->ctx, d->file, &small, &U, NULL), &U);
    EXPECT(ritz_gauge_read(NULL, d->file, NULL, &U, NULL) == RITZ_INVALID_ARGUMENT && !U);
    EXPECT(ritz_gauge_write(NULL, d->file, NULL, NULL) == RITZ_INVALID_ARGUMENT);
}

static void a_write_that_fails_leaves_the_old_file_alone(fixture *f)
{
    const lattice old = random_lattice(f, small, 0.5, 6), next = random_lattice(f, small, 0.5, 7);
    const folder *d = new_folder("field");
    EXPECT_OK(ritz_gauge_write(old.gauge, d->file, NULL, NULL));
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    void (*handler)(int) = signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){100000, limit.rlim_max});
    const ritz_status status = ritz_gauge_write(next.gauge, d->file, NULL, NULL);
    setrlimit(RLIMIT_FSIZE, &limit);
    signal(SIGXFSZ, handler);
    EXPECT_STATUS(status, RITZ_IO_ERROR);
    EXPECT(same_bits(links_of(read_lattice(f, d->file, 18, NULL)), links_of(old)));
    EXPECT(unlink(d->file) == 0 && rmdir(d->path) == 0);
}

/* As the cap grows, the calls run out at a later request, and must unwind from every one of them. */
static void memory_runs_out_cleanly_wherever_it_ends(fixture *f)
{
    const folder *d = new_folder("field.nersc");
    const lattice l = random_lattice(f, small, 0.5, 8);
    EXPECT_OK(ritz_gauge_write(l.gauge, d->file, NULL, NULL));
    ritz_status status = RITZ_OUT_OF_MEMORY;
    int refusals = 0;
    for (size_t cap = 200000; status != RITZ_OK; cap += cap / 4) {
        label("cap %zu", cap);
        switch_context(f, (ritz_context_options){.max_memory = cap});
        const size_t before = ritz_profile_read(f->ctx).memory_in_use;
        ritz_gauge *U;
        status = ritz_gauge_read(f->ctx, d->file, NULL, &U, NULL);
        EXPECT((status == RITZ_OK) == (U != NULL));
        if (U) status = ritz_gauge_write(U, d->file, NULL, NULL);
        if (status != RITZ_OK) EXPECT_STATUS(status, RITZ_OUT_OF_MEMORY);
        refusals += status != RITZ_OK;
        ritz_gauge_destroy(U);
        EXPECT_EQUAL(ritz_profile_read(f->ctx).memory_in_use, before);
    }
    EXPECT_AT_MOST(2, refusals);
    EXPECT_CLOSE(links_of(read_lattice(f, d->file, 0, NULL)), links_of(l), 4 * f->eps);
}

int main(void)
{
    const test tests[] = {
        TEST(public_files_give_their_plaquettes_and_are_written_back_exactly, ONE_TYPE),
        TEST(every_storage_gives_the_field_back, ONE_TYPE),
        TEST(a_field_of_several_slabs_comes_back_on_several_threads, ONE_TYPE),
        TEST(the_name_chooses_the_format_by_default, ONE_TYPE),
        TEST(links_outside_the_group_are_saved_whole_or_refused, ONE_TYPE),
        TEST(bad_requests_are_refused_and_leave_no_file, ONE_TYPE),
        TEST(a_write_that_fails_leaves_the_old_file_alone, ONE_TYPE),
        TEST(memory_runs_out_cleanly_wherever_it_ends, ONE_TYPE),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}
