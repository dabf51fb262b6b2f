/* Runs each test on every device and type present, as a cmocka test named FACT/DEVICE/TYPE.
 *
 *   RITZ_TEST_DEVICES=cuda,cpu    these devices alone, and each must be present
 *   RITZ_TEST_FILTER='*restart*'  the tests whose names match this ksh pattern, or contain this word
 *   RITZ_TEST_SEEDS=2             at most this many seeds a test
 *   RITZ_TEST_LARGE=1             also the cases of a gigabyte, which otherwise only a GPU runs
 *
 * A failed expectation jumps out of the test, so none may be checked inside a callback, and whatever a test makes is
 * handed to the harness, which releases it afterwards. */
#ifndef SUPPORT_HARNESS_H
#define SUPPORT_HARNESS_H

#include <ritz/ritz.h>

#include <inttypes.h>

#define COUNT(array) ((int64_t)(sizeof(array) / sizeof((array)[0])))

typedef struct fixture {
    const char *device;
    bool is_gpu;
    ritz_context *ctx; /* shared by the tests of one device */
    ritz_type type;
    double eps;
} fixture;

enum {
    ONE_TYPE = 1 << RITZ_F64,
    DOUBLE_TYPES = 1 << RITZ_F64 | 1 << RITZ_C128,
    REAL_TYPES = 1 << RITZ_F64 | 1 << RITZ_F32,
    COMPLEX_TYPES = 1 << RITZ_C128 | 1 << RITZ_C64,
    ALL_TYPES = REAL_TYPES | COMPLEX_TYPES
};

typedef struct test {
    const char *name;
    void (*run)(fixture *f);
    int types;
} test;

#define TEST(fact, types) ((test){#fact, fact, types})

typedef enum reach {
    GPU_ALONE,
    EVERY_BACK_END, /* the GPU, the best vector build and the one-lane reference */
    EVERY_BUILD     /* the other vector builds too, for tests of kernels */
} reach;

/* Returns the program's exit status, which is 77 if every test was skipped. */
int run_suite(reach devices, const test *tests, int64_t count);

/* Expectations */

_Noreturn __attribute__((format(printf, 3, 4))) void fail_test(const char *file, int line, const char *format, ...);
_Noreturn void skip_test(const char *why);
void expect_status(const char *file, int line, ritz_status actual, ritz_status expected);
void expect_order(const char *file, int line, const char *claim, double low, double high, bool equal);

#define EXPECT(condition) ((condition) ? (void)0 : fail_test(__FILE__, __LINE__, "expected %s", #condition))
#define EXPECT_EQUAL(a, b) expect_order(__FILE__, __LINE__, #a " == " #b, (double)(a), (double)(b), true)
#define EXPECT_AT_MOST(a, b) expect_order(__FILE__, __LINE__, #a " <= " #b, (double)(a), (double)(b), false)
/* Any status but RITZ_OK must come with a message. */
#define EXPECT_STATUS(actual, expected) expect_status(__FILE__, __LINE__, actual, expected)
#define EXPECT_OK(actual) EXPECT_STATUS(actual, RITZ_OK)
#define EXPECT_REFUSED(actual) EXPECT_STATUS(actual, RITZ_INVALID_ARGUMENT)

/* Expects a failure whose message has these words. */
void expect_message(fixture *f, ritz_status status, const char *words);

/* Names the case in hand, for the message of a failure. */
__attribute__((format(printf, 1, 2))) void label(const char *format, ...);

/* Ownership */

/* Has release(thing) called when the test ends, the newest first. Returns thing. */
void *own(void *thing, void (*release)(void *));

/* Releases, early, all that came to be owned since the mark. */
size_t ownership_mark(void);
void release_since(size_t mark);

/* Zeroed host memory, owned. */
void *scratch(int64_t count, size_t size);

/* Gives the rest of the test a new context, even one that could not be opened and has only its message. */
ritz_status try_context(fixture *f, ritz_context_options options);

/* The same, but it must open, and by default on the fixture's device. */
void switch_context(fixture *f, ritz_context_options options);

/* Random numbers, the same in every run of a test */

void reseed(uint64_t seed);
double random_real(void);                          /* in [-1, 1) */
int64_t random_integer(int64_t low, int64_t high); /* both included */

/* How many seeds to try, of those wanted. */
int seeds(int wanted);

#endif
