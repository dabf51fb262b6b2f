#include <ritz/status.h>

const char *ritz_status_name(ritz_status status)
{
    switch (status) {
    case RITZ_OK: return "ok";
    case RITZ_ITERATION_LIMIT: return "iteration-limit";
    case RITZ_STAGNATED: return "stagnated";
    case RITZ_INDEFINITE: return "indefinite";
    case RITZ_CANCELLED: return "cancelled";
    case RITZ_BREAKDOWN: return "breakdown";
    case RITZ_INVALID_ARGUMENT: return "invalid-argument";
    case RITZ_NOT_FINITE: return "not-finite";
    case RITZ_CALLBACK_FAILED: return "callback-failed";
    case RITZ_BAD_FILE: return "bad-file";
    case RITZ_IO_ERROR: return "io-error";
    case RITZ_OUT_OF_MEMORY: return "out-of-memory";
    case RITZ_NO_DEVICE: return "no-device";
    case RITZ_DEVICE_FAULT: return "device-fault";
    case RITZ_LAPACK_FAILED: return "lapack-failed";
    }
    return "unknown";
}

int ritz_status_has_answer(ritz_status status)
{
    return status < RITZ_INVALID_ARGUMENT;
}

const char *ritz_version(void)
{
    return RITZ_VERSION;
}
