/* Choosing and opening a context's device. */
#ifndef RUNTIME_DEVICE_H
#define RUNTIME_DEVICE_H

#include "runtime/backend.h"

void open_device(ritz_context *ctx, const ritz_context_options *options);

#endif
