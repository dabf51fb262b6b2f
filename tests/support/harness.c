#include "support/harness.h"

#include <fnmatch.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

enum { TYPE_COUNT = 4, EXIT_SKIPPED = 77 };

typedef struct possession {
    void *thing;
    void (*release)(void *);
} possession;

/* One test on one device and type. */
typedef struct instance {
    char name[160];
    const test *source;
    fixture start;
} instance;

static fixture current;
static char current_label[256];
static uint64_t random_state;
static possession *possessions;
static size_t possession_count, possession_capacity;

void label(const char *format, ...)
{
    va_list args;
    va_start(args, format);
    (void)vsnprintf(current_label, sizeof current_label, format, args);
    va_end(args);
}

void fail_test(const char *file, int line, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    vprint_error(format, args);
    va_end(args);
    print_error(*current_label ? " (%s)\n" : "%s\n", current_label);
    _fail(file, line);
    abort();
}

void skip_test(const char *why)
{
    print_message("skipped: %s\n", why);
    skip();
    abort(); /* skip does not return, but is not declared so */
}

void expect_status(const char *file, int line, ritz_status actual, ritz_status expected)
{
    const char *message = actual == RITZ_OK ? "" : ritz_message(current.ctx);
    if (actual != expected)
        fail_test(file, line, "expected %s, got %s \"%s\"", ritz_status_name(expected), ritz_status_name(actual),
                  message);
    if (actual != RITZ_OK && !*message) fail_test(file, line, "%s came with no message", ritz_status_name(actual));
}

void expect_message(fixture *f, ritz_status status, const char *words)
{
    label("%s", ritz_message(f->ctx));
    EXPECT(status != RITZ_OK && strstr(ritz_message(f->ctx), words));
}

void expect_order(const char *file, int line, const char *claim, double low, double high, bool equal)
{
    if (!(equal ? low == high : low <= high))
        fail_test(file, line, "expected %s, got %.12g and %.12g", claim, low, high);
}

void *own(void *thing, void (*release)(void *))
{
    if (possession_count == possession_capacity) {
        possession_capacity = 2 * possession_capacity + 64;
        possession *larger = realloc(possessions, possession_capacity * sizeof *larger);
        if (!larger) abort();
        possessions = larger;
    }
    possessions[possession_count++] = (possession){thing, release};
    return thing;
}

size_t ownership_mark(void)
{
    return possession_count;
}

void release_since(size_t mark)
{
    while (possession_count > mark) {
        const possession newest = possessions[--possession_count];
        newest.release(newest.thing);
    }
}

void *scratch(int64_t count, size_t size)
{
    void *memory = calloc(count > 0 ? (size_t)count : 1, size);
    if (!memory) abort();
    return own(memory, free);
}

static void close_context(void *ctx)
{
    ritz_context_destroy(ctx);
}

ritz_status try_context(fixture *f, ritz_context_options options)
{
    const ritz_status status = ritz_context_create(&options, &f->ctx);
    EXPECT(own(f->ctx, close_context));
    return status;
}

void switch_context(fixture *f, ritz_context_options options)
{
    if (!options.device) options.device = f->device;
    EXPECT_OK(try_context(f, options));
}

void reseed(uint64_t seed)
{
    random_state = seed;
}

/* SplitMix64. Steele, Lea and Flood (2014). */
static uint64_t random_bits(void)
{
    uint64_t z = random_state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

double random_real(void)
{
    return (double)(int64_t)(random_bits() >> 11) * 0x1p-52 - 1;
}

int64_t random_integer(int64_t low, int64_t high)
{
    return low + (int64_t)(random_bits() % (uint64_t)(high - low + 1));
}

static const char *setting(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

int seeds(int wanted)
{
    const char *text = setting("RITZ_TEST_SEEDS");
    const long limit = text ? strtol(text, NULL, 10) : wanted;
    EXPECT(limit >= 1);
    return limit < wanted ? (int)limit : wanted;
}

static bool selected(const char *name)
{
    const char *filter = setting("RITZ_TEST_FILTER");
    return !filter || strstr(name, filter) || fnmatch(filter, name, FNM_EXTMATCH) == 0;
}

/* Every test also shows that the library gives back the device memory that it took. */
static void run_instance(void **state)
{
    const instance *self = *state;
    ritz_context *shared = self->start.ctx;
    current = self->start;
    current_label[0] = '\0';
    reseed(0);
    ritz_profile_reset(shared, false);
    const size_t before = ritz_profile_read(shared).memory_in_use;

    self->source->run(&current);

    label("after the test");
    release_since(0);
    current.ctx = shared;
    EXPECT_OK(ritz_synchronize(shared));
    EXPECT_EQUAL(ritz_profile_read(shared).memory_in_use, before);
}

static int release_all(void **state)
{
    (void)state;
    release_since(0);
    return 0;
}

/* Returns the number of failures, and adds the number of tests run to *ran. */
static int run_group(const char *device, ritz_context *ctx, const test *tests, int64_t count, size_t *ran)
{
    instance *instances = calloc((size_t)count * TYPE_COUNT, sizeof *instances);
    struct CMUnitTest *units = calloc((size_t)count * TYPE_COUNT, sizeof *units);
    if (!instances || !units) abort();

    size_t n = 0;
    for (const test *t = tests; t < tests + count; t++)
        for (int code = 0; code < TYPE_COUNT; code++) {
            const ritz_type type = (ritz_type)code;
            instance *next = &instances[n];
            (void)snprintf(next->name, sizeof next->name, "%s/%s/%s", t->name, device, ritz_type_name(type));
            if (!(t->types & 1 << code) || !selected(next->name)) continue;
            next->source = t;
            next->start = (fixture){device, ritz_context_info(ctx).is_gpu, ctx, type, ritz_type_epsilon(type)};
            units[n++] = (struct CMUnitTest){next->name, run_instance, NULL, release_all, next};
        }

    const int failures = n ? _cmocka_run_group_tests(device, units, n, NULL, NULL) : 0;
    *ran += n;
    free(units);
    free(instances);
    return failures;
}

/* True for "cpu:BUILD" if plain "cpu" picks that build. */
static bool repeats_best_build(const char *device)
{
    if (strncmp(device, "cpu:", 4) != 0) return false;
    ritz_context *ctx;
    const bool same = ritz_context_create(&(ritz_context_options){.device = "cpu"}, &ctx) == RITZ_OK &&
                      strcmp(device + 4, ritz_context_info(ctx).kernels) == 0;
    ritz_context_destroy(ctx);
    return same;
}

int run_suite(reach devices, const test *tests, int64_t count)
{
    static const char *const defaults[] = {
        [GPU_ALONE] = "cuda",
        [EVERY_BACK_END] = "cpu,cpu:reference,cuda",
        [EVERY_BUILD] = "cpu,cpu:reference,cpu:baseline,cpu:avx2,cpu:avx512,cuda",
    };
    const char *chosen = setting("RITZ_TEST_DEVICES");
    char list[256], *rest;
    (void)snprintf(list, sizeof list, "%s", chosen ? chosen : defaults[devices]);

    int failures = 0;
    size_t ran = 0;
    for (char *device = strtok_r(list, ",", &rest); device; device = strtok_r(NULL, ",", &rest)) {
        if (devices == GPU_ALONE && strncmp(device, "cuda", 4) != 0) continue;
        if (!chosen && repeats_best_build(device)) continue;
        ritz_context *ctx;
        const ritz_status status = ritz_context_create(&(ritz_context_options){.device = device}, &ctx);
        if (status == RITZ_OK) {
            failures += run_group(device, ctx, tests, count, &ran);
        } else {
            const bool excused = !chosen && status == RITZ_NO_DEVICE;
            print_error("[  %s ] every test on %s: %s\n", excused ? "SKIPPED" : "FAILED ", device,
                        ctx ? ritz_message(ctx) : ritz_status_name(status));
            failures += !excused;
        }
        ritz_context_destroy(ctx);
    }
    free(possessions);
    return failures ? EXIT_FAILURE : ran ? EXIT_SUCCESS : EXIT_SKIPPED;
}
