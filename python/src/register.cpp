/* Registers, what can be read of them, and Pauli sums. */
#include "qubits.h"

#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>

#include <cstring>

using Shared = std::shared_ptr<Context>;

/* A gate may run the whole queue, which on the CPU takes milliseconds at this many amplitudes. A GPU only launches it,
 * but makes the host wait once that is far ahead. */
static int64_t most_light_amplitudes(const Context &c)
{
    return c.is_gpu ? 1 << 22 : 1 << 15;
}

static std::shared_ptr<Qubits> make_register(const Shared &c, int qubits, const Block *wrapped, bool single,
                                             bool density, int64_t batch, uint64_t seed)
{
    const ritz_qubits_options options = {single, density, batch, seed};
    auto q = std::make_shared<Qubits>(c);
    if (wrapped) q->wrapped = *wrapped;
    c->run([&] {
        return wrapped ? ritz_qubits_wrap(c->raw, wrapped->view, &options, &q->raw)
                       : ritz_qubits_create(c->raw, qubits, &options, &q->raw);
    });
    const ritz_qubits_info info = ritz_qubits_describe(q->raw);
    q->qubits = info.qubits;
    q->views = wrapped != nullptr;
    q->is_light = info.batch <= most_light_amplitudes(*c) >> (info.qubits << info.density);
    return q;
}

/* The owner of every array that shares the amplitudes. */
static nb::capsule view_owner(const std::shared_ptr<Qubits> &q)
{
    q->views++;
    return {new std::shared_ptr<Qubits>(q), [](void *pointer) noexcept {
                const std::unique_ptr<std::shared_ptr<Qubits>> held((std::shared_ptr<Qubits> *)pointer);
                (*held)->context->discard([owner = *held] {
                    ritz_qubits_release(owner->raw);
                    owner->views--;
                });
            }};
}

/* A DLPack array of the amplitudes, with an axis for the batch if asked, and then one or [row, column]. */
static nb::object lend(const std::shared_ptr<Qubits> &q, int ordinal, bool as_batch, bool as_matrix)
{
    ritz_block x;
    q->context->run([&] { return ritz_qubits_view(q->raw, &x); });
    const int64_t side = (int64_t)1 << q->qubits, strides[] = {x.stride ? x.stride : x.rows, 1, side};
    const size_t shape[] = {(size_t)x.cols, (size_t)(as_matrix ? side : x.rows), (size_t)side};
    const auto type = x.type == RITZ_C64 ? nb::dtype<std::complex<float>>() : nb::dtype<Number>();
    const int device = q->context->is_gpu ? nb::device::cuda::value : nb::device::cpu::value, first = !as_batch;
    return nb::ndarray<nb::array_api>(x.data, 1 + as_batch + as_matrix, shape + first, view_owner(q), strides + first,
                                      type, device, ordinal)
        .cast();
}

template <class T> static T to_library(T number)
{
    return number;
}

static ritz_qubits *to_library(Qubits *q)
{
    return q->raw;
}

static ritz_pauli_sum *to_library(PauliSum *sum)
{
    return sum->raw;
}

static ritz_pauli to_library(std::pair<uint64_t, uint64_t> masks)
{
    return {masks.first, masks.second};
}

static double *to_library(Reals array)
{
    return array.data();
}

static ritz_complex *to_library(Numbers array)
{
    return (ritz_complex *)array.data();
}

static uint64_t *to_library(Outcomes array)
{
    return (uint64_t *)array.data();
}

/* A method for a function of the form f(q, arguments...). */
template <auto f, class... Arguments> static void method(Qubits &q, Arguments... arguments)
{
    q.context->run([&] { return f(q.raw, to_library(arguments)...); });
}

ritz_status parse_pauli(ritz_context *ctx, const char *text, ritz_pauli *string)
{
    const size_t letters = strspn(text, "IXYZ");
    if (text[letters] || letters > 64) return ritz_pauli_parse(ctx, text, string);
    *string = {};
    for (; *text; text++) {
        string->x = string->x << 1 | (*text == 'X' || *text == 'Y');
        string->z = string->z << 1 | (*text == 'Z' || *text == 'Y');
    }
    return RITZ_OK;
}

static std::pair<uint64_t, uint64_t> pauli_masks(Context &c, const nb::bytes &text)
{
    ritz_pauli string;
    c.run_briefly([&] { return parse_pauli(c.raw, text.c_str(), &string); });
    return {string.x, string.z};
}

static std::unique_ptr<PauliSum> make_sum(const Shared &c, int qubits, const nb::bytes &terms)
{
    auto sum = std::make_unique<PauliSum>(c);
    const auto *first = (const ritz_pauli_term *)terms.data();
    const int64_t count = terms.size() / sizeof *first;
    c->run([&] { return ritz_pauli_sum_create(c->raw, qubits, first, count, &sum->raw); });
    return sum;
}

static std::unique_ptr<PauliSum> read_sum(const Shared &c, const nb::bytes &source, bool is_path)
{
    auto sum = std::make_unique<PauliSum>(c);
    const char *text = source.c_str();
    c->run([&] { return (is_path ? ritz_pauli_sum_read : ritz_pauli_sum_parse)(c->raw, text, &sum->raw); });
    return sum;
}

static std::tuple<int, bool, nb::bytes> describe_sum(const PauliSum &sum)
{
    const ritz_pauli_sum_info info = ritz_pauli_sum_describe(sum.raw);
    return {info.qubits, info.real, nb::bytes(info.terms, info.count * sizeof *info.terms)};
}

static std::unique_ptr<Operator> operator_of(const PauliSum &sum, char letter)
{
    const ritz_type type = type_named(letter);
    auto H = std::make_unique<Operator>(sum.context);
    sum.context->run([&] { return ritz_pauli_sum_operator(sum.raw, type, &H->raw); });
    return H;
}

static void bind_pauli(nb::module_ &m)
{
    nb::class_<PauliSum>(m, "PauliSum").def("describe", describe_sum).def("operator", operator_of, "type"_a);
    m.def("pauli_masks", pauli_masks, "context"_a, "text"_a);
    m.def("pauli_sum", make_sum, "context"_a, "qubits"_a, "terms"_a);
    m.def("read_pauli_sum", read_sum, "context"_a, "source"_a, "is_path"_a);
}

void bind_qubits(nb::module_ &m)
{
    using Mask = uint64_t;
    bind_pauli(m);
    nb::class_<Target>(m, "Target").def_ro("qubits", &Target::qubits).def_rw("is_watched", &Target::is_watched);
    nb::class_<Qubits, Target>(m, "Qubits")
        .def_ro("views", &Qubits::views)
        .def("lend", lend, "ordinal"_a, "as_batch"_a, "as_matrix"_a)
        .def("seed", [](Qubits &q, uint64_t seed) { ritz_qubits_seed(q.raw, seed); })
        .def("synchronize", method<ritz_qubits_synchronize>)
        .def("set_basis", method<ritz_qubits_set_basis, uint64_t>)
        .def("set_plus", method<ritz_qubits_set_plus>)
        .def("set_random", method<ritz_qubits_set_random, uint64_t>)
        .def("copy_to", method<ritz_qubits_copy, Qubits *>)
        .def("read", method<ritz_qubits_read, int64_t, int64_t, int64_t, Numbers>)
        .def("write", method<ritz_qubits_write, int64_t, int64_t, int64_t, Numbers>)
        .def("measure", method<ritz_qubits_measure, Mask, Outcomes>)
        .def("reset", method<ritz_qubits_reset, Mask>)
        .def("probability", method<ritz_qubits_probability, Mask, Mask, Reals>)
        .def("probabilities", method<ritz_qubits_probabilities, Mask, Reals>)
        .def("likeliest", method<ritz_qubits_likeliest, Mask, int64_t, Outcomes, Reals>)
        .def("sample", method<ritz_qubits_sample, Mask, int64_t, uint64_t, Outcomes>)
        .def("inner_product", method<ritz_qubits_inner_product, Qubits *, Numbers>)
        .def("reduced_density", method<ritz_qubits_reduced_density, Mask, Numbers>)
        .def("expect_pauli", method<ritz_qubits_expect_pauli, std::pair<Mask, Mask>, Reals>)
        .def("expect", method<ritz_qubits_expect, PauliSum *, Reals>);
    m.def("register", make_register, "context"_a, "qubits"_a, "wrapped"_a.none(), "single"_a, "density"_a, "batch"_a,
          "seed"_a);
    bind_gates(m);
    bind_circuit(m);
}
