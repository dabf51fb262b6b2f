/* ritz info: what this installation runs on. */
#include "commands.h"
#include "options.h"
#include "report.h"

#include <stdio.h>
#include <string.h>

/* An OpenBLAS older than the processor does not recognise it, and falls back to its SSE3 kernels, named Prescott. */
static const char *blas_hint(ritz_device_info cpu)
{
    if (!strcasestr(cpu.blas, "Prescott")) return NULL;
    if (strcmp(cpu.kernels, "avx512") == 0) return "OpenBLAS fell back to SSE3; set OPENBLAS_CORETYPE=SkylakeX";
    if (strcmp(cpu.kernels, "avx2") == 0) return "OpenBLAS fell back to SSE3; set OPENBLAS_CORETYPE=Haswell";
    return NULL;
}

static json_t *device_json(ritz_device_info d)
{
    return json_pack("{ss so ss sI}", "device", d.device, "hardware", text_json(d.hardware), "kernels", d.kernels,
                     "memory", (json_int_t)d.memory);
}

static void print_device(ritz_device_info d)
{
    printf("%-8s%s, %s kernels, %.1f GiB", d.device, d.hardware, d.kernels, (double)d.memory / 0x1p30);
    if (!d.is_gpu) printf(", %d thread%s", d.threads, d.threads == 1 ? "" : "s");
    putchar('\n');
}

static void describe_host(job *j)
{
    const ritz_device_info cpu = ritz_context_info(j->ctx);
    const char *hint = blas_hint(cpu);
    add_result(j, "version", json_string(ritz_version()));
    add_result(j, "cpu", device_json(cpu));
    add_result(j, "threads", json_integer(cpu.threads));
    add_result(j, "blas", text_json(cpu.blas));
    if (hint) add_result(j, "blas_hint", json_string(hint));
    if (j->json) return;
    printf("%-8s%s\n", "ritz", ritz_version());
    print_device(cpu);
    printf("%-8s%s\n", "blas", cpu.blas);
    if (hint) printf("%-8s%s\n", "", hint);
}

/* False if there is no such GPU. */
static bool describe_gpu(job *j, int number, json_t *gpus)
{
    char name[32];
    snprintf(name, sizeof name, "cuda:%d", number);
    ritz_context *ctx;
    const bool found = ritz_context_create(&(ritz_context_options){.device = name}, &ctx) == RITZ_OK;
    if (found) {
        json_array_append_new(gpus, device_json(ritz_context_info(ctx)));
        if (!j->json) print_device(ritz_context_info(ctx));
    } else if (number == 0) {
        add_result(j, "no_gpu", text_json(ritz_message(ctx)));
        if (!j->json) printf("%-8snone: %s\n", "gpu", ritz_message(ctx));
    }
    ritz_context_destroy(ctx);
    return found;
}

void run_info(job *j, int argc, const char **argv)
{
    if (!read_plain_options(j, argc, argv)) return;
    j->device = "cpu";
    open_device(j, NULL);
    if (!alive(j)) return;
    describe_host(j);
    json_t *gpus = json_array();
    for (int number = 0; describe_gpu(j, number, gpus); number++) continue;
    add_result(j, "gpus", gpus);
}
