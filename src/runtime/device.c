#include "runtime/device.h"

#include "runtime/context.h"
#include "runtime/cpu/cpu.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Starting CUDA takes about 0.4 s, in which a CPU makes a few hundred passes over an operator of this size. */
static const size_t smallest_gpu_job = (size_t)32 << 20;

/* Both back ends are found through the file that holds this code, never through the working directory. */
static const char *own_path(void)
{
    Dl_info self;
    return dladdr(&smallest_gpu_job, &self) ? self.dli_fname : "";
}

static fault open_backend(device *d, const backend *ops, const char *which, void *stream)
{
    d->ops = ops;
    const fault cause = ops->open(d, which, stream);
    if (cause) d->ops = NULL;
    return cause;
}

static fault open_cpu(device *d, const char *which)
{
    d->library = dlopen(own_path(), RTLD_NOW | RTLD_NOLOAD);
    if (!d->library) return "libritz cannot find its own kernels";
    dlclose(d->library); /* it stays loaded for as long as this code does */
    return open_backend(d, &cpu_backend, which, NULL);
}

/* Like dlerror's own text, this lasts until the thread's next call. */
static fault load_failure(void)
{
    static _Thread_local char advised[400];
    const char *cause = dlerror();
    if (!strstr(cause, "libcublas")) return cause;
    snprintf(advised, sizeof advised,
             "%.200s; install the CUDA toolkit of that version, or for Python the pip package nvidia-cublas%s", cause,
             strstr(cause, ".so.12") ? "-cu12" : "");
    return advised;
}

static fault open_cuda(device *d, const char *which, void *stream)
{
    const char *self = own_path(), *slash = strrchr(self, '/');
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*slibritz-cuda.so", slash ? (int)(slash + 1 - self) : 0, self);
    if (access(path, F_OK) != 0) return "this Ritz was built without CUDA, which needs a toolkit of 12.3 or later";

    /* Never closed: the CUDA runtime cannot be unloaded safely. */
    d->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!d->library) return load_failure();
    const backend *ops = dlsym(d->library, "ritz_cuda_backend");
    if (!ops || ops->version != BACKEND_VERSION) return "libritz-cuda.so belongs to another version of Ritz";
    return open_backend(d, ops, which, stream);
}

static fault open_best(ritz_context *ctx, const ritz_context_options *options)
{
    const bool small = options->job_bytes && options->job_bytes < smallest_gpu_job && !options->stream;
    const fault cause =
        small ? "the job is too small to repay starting a GPU" : open_cuda(&ctx->device, "", options->stream);
    if (!cause || options->stream) return cause;
    snprintf(ctx->gpu_unused, sizeof ctx->gpu_unused, "%s", cause);
    return open_cpu(&ctx->device, "");
}

/* What follows "kind:" in name, "" if name is kind itself, and NULL if it is neither. */
static const char *variant_of(const char *name, const char *kind)
{
    const size_t length = strlen(kind);
    if (strncmp(name, kind, length) != 0) return NULL;
    if (name[length] == ':' && name[length + 1]) return name + length + 1;
    return name[length] ? NULL : "";
}

void open_device(ritz_context *ctx, const ritz_context_options *options)
{
    const char *name = options->device ? options->device : "auto";
    const char *build = variant_of(name, "cpu"), *ordinal = variant_of(name, "cuda");
    const bool is_cpu = build && cpu_knows_build(build);
    const bool is_cuda = ordinal && strspn(ordinal, "0123456789") == strlen(ordinal) && strlen(ordinal) < 6;
    if (!REQUIRE(ctx, is_cpu || is_cuda || strcmp(name, "auto") == 0,
                 "the device is \"%s\", but must be auto, cpu, cuda or cuda:N", name) ||
        !REQUIRE(ctx, !is_cpu || !options->stream, "a CUDA stream was given, but the device is the CPU"))
        return;

    const fault cause = is_cpu    ? open_cpu(&ctx->device, build)
                        : is_cuda ? open_cuda(&ctx->device, ordinal, options->stream)
                                  : open_best(ctx, options);
    if (cause) fail(ctx, RITZ_NO_DEVICE, "device %s: %s", name, cause);
}
