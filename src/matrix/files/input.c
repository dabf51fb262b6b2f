#include "matrix/files/input.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { FIRST_PIPE_BUFFER = 1 << 16 };

static void fail_to_read(ritz_context *ctx)
{
    fail(ctx, errno == ENOMEM ? RITZ_OUT_OF_MEMORY : RITZ_IO_ERROR, "cannot read: %s", strerror(errno));
}

static void map_file(ritz_context *ctx, input_file *in, int descriptor, size_t size)
{
    if (size == 0) return;
    in->bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    in->size = size;
    in->mapped = in->bytes != MAP_FAILED;
    if (!in->mapped) fail_to_read(ctx);
}

static char *enlarge(ritz_context *ctx, char *buffer, size_t used, size_t room)
{
    char *larger = pool_take(ctx, HOST_MEMORY, 1, room);
    if (larger && buffer) memcpy(larger, buffer, used);
    pool_give(ctx, buffer);
    return larger;
}

static void drain_pipe(ritz_context *ctx, input_file *in, int descriptor)
{
    char *buffer = NULL;
    for (size_t room = 0; !failed(ctx);) {
        if (in->size == room) {
            room = room ? 2 * room : FIRST_PIPE_BUFFER;
            in->bytes = buffer = enlarge(ctx, buffer, in->size, room);
            continue;
        }
        const ssize_t count = TEMP_FAILURE_RETRY(read(descriptor, buffer + in->size, room - in->size));
        if (count < 0) fail_to_read(ctx);
        if (count <= 0) return;
        in->size += count;
    }
}

input_file open_input(ritz_context *ctx, const char *path)
{
    input_file in = {0};
    struct stat about;
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || fstat(descriptor, &about) != 0)
        fail_to_read(ctx);
    else if (S_ISREG(about.st_mode))
        map_file(ctx, &in, descriptor, about.st_size);
    else if (S_ISFIFO(about.st_mode))
        drain_pipe(ctx, &in, descriptor);
    else
        fail(ctx, RITZ_IO_ERROR, "this is a %s, not a file", S_ISDIR(about.st_mode) ? "directory" : "device");
    if (descriptor >= 0) close(descriptor);
    if (in.size == 0) fail(ctx, RITZ_BAD_FILE, "the file is empty");
    return in;
}

void close_input(const input_file *in)
{
    if (in->mapped) munmap((void *)in->bytes, in->size);
}

bool input_starts_with(const input_file *in, const char *prefix)
{
    return in->size >= strlen(prefix) && memcmp(in->bytes, prefix, strlen(prefix)) == 0;
}

bool input_is_utf16(const input_file *in)
{
    return input_starts_with(in, "\xff\xfe") || input_starts_with(in, "\xfe\xff");
}

void refuse_compressed(ritz_context *ctx, const input_file *in)
{
    static const struct {
        const char *magic, *command;
    } packers[] = {{"\x1f\x8b", "gunzip, or a .tar.gz with tar -xzf"}, {"BZh", "bunzip2"}, {"\3757zXZ", "unxz"}};
    for (size_t i = 0; i < sizeof packers / sizeof *packers; i++)
        if (input_starts_with(in, packers[i].magic))
            fail(ctx, RITZ_BAD_FILE, "the file is compressed; unpack it with %s", packers[i].command);
}
