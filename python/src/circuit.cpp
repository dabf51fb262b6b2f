/* Circuits. One lies in a context of the CPU, and runs in that of any register. */
#include "qubits.h"
#include "solver.h"

#include <nanobind/stl/tuple.h>

using Shared = std::shared_ptr<Context>;

struct Circuit : Target {
    ritz_circuit *raw = nullptr;
    int readers = 0; /* calls that run it, under other contexts' locks; the GIL guards this */

    using Target::Target;
    ~Circuit() override
    {
        context->discard([circuit = raw] { ritz_circuit_destroy(circuit); });
    }

    ritz_circuit *to_change() const
    {
        if (readers) raise_status(RITZ_INVALID_ARGUMENT, "the circuit cannot change while another thread runs it");
        return raw;
    }

    ritz_status add(const ritz_gate &gate) override
    {
        return ritz_circuit_append(to_change(), &gate);
    }
};

/* Lasts as long as a call that runs the circuit with these values, which have a row for each register. */
struct Reading {
    Circuit &circuit;
    const double *values;

    Reading(Circuit &c, Reals table) : circuit(c), values(table.data())
    {
        if ((int)table.shape(1) != ritz_circuit_describe(c.raw).parameters)
            raise_status(RITZ_INVALID_ARGUMENT, "another thread has changed the circuit");
        circuit.readers++;
    }
    Reading(const Reading &) = delete;
    ~Reading()
    {
        circuit.readers--;
    }
};

template <class Constructor> static std::shared_ptr<Circuit> make(const Shared &c, Constructor construct)
{
    auto circuit = std::make_shared<Circuit>(c);
    c->run([&] { return construct(&circuit->raw); });
    circuit->qubits = ritz_circuit_describe(circuit->raw).qubits;
    return circuit;
}

static std::shared_ptr<Circuit> empty_circuit(const Shared &c, int qubits, int bits)
{
    return make(c, [&](ritz_circuit **made) { return ritz_circuit_create(c->raw, qubits, bits, made); });
}

static std::shared_ptr<Circuit> read_circuit(const Shared &c, const nb::bytes &source, bool is_path)
{
    const char *text = source.c_str();
    const auto read = is_path ? ritz_circuit_read : ritz_circuit_parse;
    return make(c, [&](ritz_circuit **made) { return read(c->raw, text, made); });
}

/* A method for a function of the form f(circuit, arguments...). */
template <auto f, class... Arguments> static void change(Circuit &c, Arguments... arguments)
{
    c.context->run_briefly([&] { return f(c.to_change(), arguments...); });
}

static void begin_if(Circuit &c, const std::vector<int> &bits, const nb::bytes &values)
{
    change<ritz_circuit_if>(c, (int)bits.size(), bits.data(), (const uint8_t *)values.data());
}

/* Bits, parameters, gates and channels. */
static std::tuple<int, int, int64_t, int64_t> describe(const Circuit &c)
{
    const ritz_circuit_info info = ritz_circuit_describe(c.raw);
    return {info.bits, info.parameters, info.gates, info.channels};
}

static std::string parameter_name(const Circuit &c, int parameter)
{
    const char *name = ritz_circuit_parameter_name(c.raw, parameter);
    return name ? name : "";
}

static void run(Circuit &c, Reals values, Qubits &q, const nb::ndarray<uint8_t> &bits)
{
    const Reading r(c, values);
    q.context->run([&] { return ritz_circuit_run(c.raw, r.values, q.raw, bits.data()); });
}

static void prepare(Circuit &c, Reals values, Qubits &q)
{
    const Reading r(c, values);
    q.context->run([&] { return ritz_circuit_prepare(c.raw, r.values, q.raw); });
}

static void gradient(Circuit &c, Reals values, Qubits &start, const PauliSum &H, Reals energies, Reals gradients)
{
    const Reading r(c, values);
    start.context->run(
        [&] { return ritz_circuit_gradient(c.raw, r.values, start.raw, H.raw, energies.data(), gradients.data()); });
}

/* The likeliest outcomes with their probabilities, or else those drawn with their counts. */
static nb::typed<nb::dict, nb::str, nb::any> distribution(Circuit &c, Reals values, Context &where, Solve &solve,
                                                          int64_t top, int64_t shots, uint64_t seed, bool single,
                                                          int64_t max_branches)
{
    const Reading r(c, values);
    const ritz_distribution_options options = {top, shots, seed, single, max_branches, Solve::watch, &solve};
    ritz_distribution d = {};
    const auto release = [&](ritz_distribution *lists) { ritz_distribution_free(where.raw, lists); };
    const std::unique_ptr<ritz_distribution, decltype(release)> held(&d, release);
    Staging nothing(where);
    solve.run(where, nothing, [&] { return ritz_circuit_distribution(where.raw, c.raw, r.values, &options, &d); });
    nb::dict weights;
    for (int64_t i = 0; i < d.likeliest; i++) weights[d.outcomes[i]] = d.probabilities[i];
    for (int64_t i = 0; i < d.drawn; i++) weights[d.drawn_outcomes[i]] = d.counts[i];
    return weights;
}

void bind_circuit(nb::module_ &m)
{
    nb::class_<Circuit, Target>(m, "Circuit")
        .def("describe", describe)
        .def("parameter_name", parameter_name)
        .def("measure", change<ritz_circuit_measure, int, int>)
        .def("reset", change<ritz_circuit_reset, int>)
        .def("begin_if", begin_if)
        .def("begin_else", change<ritz_circuit_else>)
        .def("end", change<ritz_circuit_end>)
        .def("run", run)
        .def("prepare", prepare)
        .def("gradient", gradient)
        .def("distribution", distribution);
    m.def("circuit", empty_circuit, "context"_a, "qubits"_a, "bits"_a);
    m.def("read_circuit", read_circuit, "context"_a, "source"_a, "is_path"_a);
}
