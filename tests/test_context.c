/* Making a context, and the names and sizes that it reads. */
#include "support/device.h"

#include <stdlib.h>
#include <string.h>

static ritz_status try_device(fixture *f, const char *device)
{
    return try_context(f, (ritz_context_options){.device = device});
}

static void unset_variable(void *name)
{
    unsetenv(name);
}

static void set_memory_variable(const char *value)
{
    static char name[] = "RITZ_MAX_MEMORY";
    EXPECT(setenv(own(name, unset_variable), value, 1) == 0);
}

static void a_context_describes_its_device(fixture *f)
{
    const ritz_device_info info = ritz_context_info(f->ctx);
    EXPECT(strncmp(info.device, f->device, 3) == 0);
    EXPECT(info.is_gpu == (strncmp(info.device, "cuda:", 5) == 0));
    EXPECT(info.is_gpu == (info.stream != NULL));
    EXPECT(*info.hardware && *info.kernels && *info.blas && !*info.gpu_unused);
    EXPECT(info.threads >= 1);
    EXPECT(info.max_memory > 0 && info.max_memory <= info.memory);
}

static void the_thread_count_can_be_chosen(fixture *f)
{
    switch_context(f, (ritz_context_options){.threads = 3});
    EXPECT_EQUAL(ritz_context_info(f->ctx).threads, 3);
}

static void auto_leaves_a_small_job_on_the_cpu_and_says_why(fixture *f)
{
    EXPECT_OK(try_context(f, (ritz_context_options){.job_bytes = 1000}));
    const ritz_device_info info = ritz_context_info(f->ctx);
    EXPECT(!info.is_gpu && *info.gpu_unused);
}

static void an_unknown_device_is_refused_by_name(fixture *f)
{
    static const char *const names[] = {"gpu", "cpux", "cudax", "cpu:mmx", "cuda:first", "cuda:-1", "cuda:0x"};
    for (int64_t i = 0; i < COUNT(names); i++) {
        label("%s", names[i]);
        const ritz_status status = try_device(f, names[i]);
        EXPECT(status == RITZ_INVALID_ARGUMENT || status == RITZ_NO_DEVICE);
        EXPECT(*ritz_message(f->ctx));
    }
    EXPECT_REFUSED(try_device(f, "abacus"));
    EXPECT(strstr(ritz_message(f->ctx), "abacus"));
}

static void a_context_without_its_device_refuses_work(fixture *f)
{
    EXPECT_STATUS(try_device(f, "cuda:9999"), RITZ_NO_DEVICE);
    ritz_block x;
    EXPECT(!ritz_status_has_answer(ritz_block_create(f->ctx, f->type, 10, 1, &x)));
}

static void sizes_are_read_in_powers_of_1024(fixture *f)
{
    (void)f;
    static const struct {
        const char *text;
        size_t bytes;
    } sizes[] = {{"1", 1},          {"1000000", 1000000},  {"4k", 4096},        {"4KB", 4096},
                 {"0.5K", 512},     {"512M", 512UL << 20}, {"3mib", 3UL << 20}, {"1.5 GiB", 3UL << 29},
                 {"2g", 2UL << 30}, {"2T", 2UL << 40}};
    for (int64_t i = 0; i < COUNT(sizes); i++) {
        label("%s", sizes[i].text);
        size_t bytes = 0;
        EXPECT(ritz_parse_bytes(sizes[i].text, &bytes));
        EXPECT_EQUAL(bytes, sizes[i].bytes);
    }
}

static void anything_else_is_not_a_size(fixture *f)
{
    (void)f;
    static const char *const texts[] = {"",    " ",    "0",     "0G",  "-1",  "-1G",   "G",           "lots",
                                        "12X", "1 GG", "1GiBs", "nan", "inf", "1.2.3", "99999999999T"};
    for (int64_t i = 0; i < COUNT(texts); i++) {
        label("\"%s\"", texts[i]);
        size_t bytes;
        EXPECT(!ritz_parse_bytes(texts[i], &bytes));
    }
}

static void the_environment_caps_memory_unless_the_options_do(fixture *f)
{
    set_memory_variable("3M");
    switch_context(f, (ritz_context_options){0});
    EXPECT_EQUAL(ritz_context_info(f->ctx).max_memory, 3 << 20);
    ritz_block x;
    EXPECT_STATUS(ritz_block_create(f->ctx, RITZ_F64, 1 << 19, 1, &x), RITZ_OUT_OF_MEMORY);

    switch_context(f, (ritz_context_options){.max_memory = 5 << 20});
    EXPECT_EQUAL(ritz_context_info(f->ctx).max_memory, 5 << 20);
}

static void a_bad_cap_in_the_environment_is_named(fixture *f)
{
    static const char *const values[] = {"plenty", "-4G", "0"};
    for (int64_t i = 0; i < COUNT(values); i++) {
        label("%s", values[i]);
        set_memory_variable(values[i]);
        EXPECT_REFUSED(try_device(f, f->device));
        EXPECT(strstr(ritz_message(f->ctx), "RITZ_MAX_MEMORY"));
    }
}

static void statuses_have_names_and_say_whether_there_is_an_answer(fixture *f)
{
    (void)f;
    static const struct {
        const char *name;
        ritz_status status;
        bool has_answer;
    } statuses[] = {{"ok", RITZ_OK, true},
                    {"iteration-limit", RITZ_ITERATION_LIMIT, true},
                    {"stagnated", RITZ_STAGNATED, true},
                    {"indefinite", RITZ_INDEFINITE, true},
                    {"cancelled", RITZ_CANCELLED, true},
                    {"invalid-argument", RITZ_INVALID_ARGUMENT, false},
                    {"not-finite", RITZ_NOT_FINITE, false},
                    {"callback-failed", RITZ_CALLBACK_FAILED, false},
                    {"bad-file", RITZ_BAD_FILE, false},
                    {"io-error", RITZ_IO_ERROR, false},
                    {"out-of-memory", RITZ_OUT_OF_MEMORY, false},
                    {"no-device", RITZ_NO_DEVICE, false},
                    {"device-fault", RITZ_DEVICE_FAULT, false},
                    {"lapack-failed", RITZ_LAPACK_FAILED, false}};
    for (int64_t i = 0; i < COUNT(statuses); i++) {
        label("%s", statuses[i].name);
        EXPECT(strcmp(ritz_status_name(statuses[i].status), statuses[i].name) == 0);
        EXPECT((ritz_status_has_answer(statuses[i].status) != 0) == statuses[i].has_answer);
    }
}

int main(void)
{
    const test tests[] = {
        TEST(a_context_describes_its_device, ONE_TYPE),
        TEST(the_thread_count_can_be_chosen, ONE_TYPE),
        TEST(auto_leaves_a_small_job_on_the_cpu_and_says_why, ONE_TYPE),
        TEST(an_unknown_device_is_refused_by_name, ONE_TYPE),
        TEST(a_context_without_its_device_refuses_work, ONE_TYPE),
        TEST(sizes_are_read_in_powers_of_1024, ONE_TYPE),
        TEST(anything_else_is_not_a_size, ONE_TYPE),
        TEST(the_environment_caps_memory_unless_the_options_do, ONE_TYPE),
        TEST(a_bad_cap_in_the_environment_is_named, ONE_TYPE),
        TEST(statuses_have_names_and_say_whether_there_is_an_answer, ONE_TYPE),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}
