#include "binding.h"

#include <unistd.h>
#include <utility>

void park_thread()
{
    for (;;) pause();
}

void take_gil(PyThreadState *thread) noexcept
{
    try {
        PyEval_RestoreThread(thread);
    } catch (const abi::__forced_unwind &) {
        park_thread();
    }
}

void raise_status(ritz_status status, const char *message)
{
    /* A message may quote a file, or end in the middle of a letter. */
    const nb::object text = nb::steal(PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "replace"));
    const nb::object error = nb::module_::import_("ritz.errors").attr("_error_for")(ritz_status_name(status), text);
    PyErr_SetObject(error.type().ptr(), error.ptr());
    throw nb::python_error();
}

Context::Context(const ritz_context_options &options)
{
    caller = PyEval_SaveThread();
    const ritz_status status = ritz_context_create(&options, &raw);
    take_gil(caller);
    is_gpu = ritz_context_info(raw).is_gpu;
    if (status == RITZ_OK) return;
    const std::string message = ritz_message(raw);
    ritz_context_destroy(raw);
    raise_status(status, message.c_str());
}

Context::~Context()
{
    ritz_context_destroy(raw);
}

Context::Busy::Busy(Context &c) : context(c)
{
    c.depth++;
    c.running = std::this_thread::get_id();
}

Context::Busy::~Busy()
{
    if (--context.depth || context.discarded.empty()) return;
    /* What these hold may discard more as it dies. */
    for (const auto &destroy : std::exchange(context.discarded, {})) destroy();
}

void Context::discard(std::function<void()> destroy)
{
    if (depth && running != std::this_thread::get_id())
        discarded.push_back(std::move(destroy));
    else
        destroy();
}

ritz_status Context::check(ritz_status status)
{
    if (raised) std::rethrow_exception(std::exchange(raised, nullptr));
    if (!ritz_status_has_answer(status)) raise_status(status, ritz_message(raw));
    return status;
}

static size_t bytes_in(const char *name, const std::optional<std::string> &text)
{
    size_t bytes = 0;
    if (text && !ritz_parse_bytes(text->c_str(), &bytes))
        throw std::invalid_argument(std::string(name) + " is " + *text + ", not a size such as 512M");
    return bytes;
}

static void open_context(Context *self, const char *device, const std::optional<std::string> &max_memory,
                         const std::optional<std::string> &max_idle_memory, int threads, int64_t max_rhs)
{
    ritz_context_options options = {};
    options.device = device;
    options.max_memory = bytes_in("max_memory", max_memory);
    options.max_idle_memory = bytes_in("max_idle_memory", max_idle_memory);
    options.threads = threads;
    options.max_rhs = max_rhs;
    new (self) Context(options);
}

static uintptr_t move_to_stream(Context &c, uintptr_t stream)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): Python knows a stream by its number */
    c.run_briefly([&] { return ritz_context_set_stream(c.raw, (void *)stream); });
    return (uintptr_t)ritz_context_info(c.raw).stream;
}

static nb::dict describe(const Context &c)
{
    const ritz_device_info info = ritz_context_info(c.raw);
    nb::dict facts;
    facts["device"] = info.device;
    facts["hardware"] = info.hardware;
    facts["kernels"] = info.kernels;
    facts["blas"] = info.blas;
    facts["threads"] = info.threads;
    facts["memory"] = info.memory;
    facts["max_memory"] = info.max_memory;
    return facts;
}

static nb::dict read_profile(const Context &c)
{
    const ritz_profile p = ritz_profile_read(c.raw);
    nb::dict facts, phases;
    for (int i = 0; i < p.phase_count; i++) phases[p.phases[i].name] = p.phases[i].seconds;
    facts["launches"] = p.launches;
    facts["graph_replays"] = p.graph_replays;
    facts["waits"] = p.waits;
    facts["allocations"] = p.allocations;
    facts["bytes_to_device"] = p.bytes_to_device;
    facts["bytes_to_host"] = p.bytes_to_host;
    facts["memory_in_use"] = p.memory_in_use;
    facts["peak_memory"] = p.peak_memory;
    facts["seconds"] = p.seconds;
    facts["phases"] = phases;
    return facts;
}

void bind_context(nb::module_ &m)
{
    nb::class_<Context>(m, "Context")
        .def("__init__", open_context, "device"_a, "max_memory"_a.none(), "max_idle_memory"_a.none(), "threads"_a,
             "max_rhs"_a)
        .def("move_to_stream", move_to_stream, "stream"_a,
             "Returns the stream in force, which a callback cannot change.")
        .def_rw("stream_owner", &Context::stream_owner, nb::arg().none())
        .def_prop_ro("is_busy", &Context::is_busy)
        .def(
            "set_threads",
            [](Context &c, int threads) { c.run_briefly([&] { return ritz_context_set_threads(c.raw, threads); }); },
            "threads"_a)
        .def("synchronize", [](Context &c) { c.run([&] { return ritz_synchronize(c.raw); }); })
        .def("trim", [](Context &c) { c.run([&] { return ritz_trim(c.raw); }); })
        .def("describe", describe, nb::sig("def describe(self) -> dict[str, typing.Any]"))
        .def("read_profile", read_profile, nb::sig("def read_profile(self) -> dict[str, typing.Any]"))
        .def(
            "reset_profile", [](Context &c, bool timing) { ritz_profile_reset(c.raw, timing); }, "timing"_a);
}
