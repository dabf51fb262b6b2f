/* What the bindings of the qubits share. */
#ifndef PYTHON_QUBITS_H
#define PYTHON_QUBITS_H

#include "binding.h"

#include <ritz/qubits.h>

/* Packed on the host, and of the size that their function takes. */
using Reals = const nb::ndarray<double> &;
using Numbers = const nb::ndarray<Number> &;
using Outcomes = const nb::ndarray<int64_t> &;

/* What takes gates: a register or a circuit. */
struct Target {
    std::shared_ptr<Context> context;
    int qubits = 0;
    bool is_light = true;    /* no gate takes long, so the GIL is kept */
    bool is_watched = false; /* by arrays on a GPU, whose streams the Python layer must follow */

    explicit Target(std::shared_ptr<Context> c) : context(std::move(c))
    {
    }
    Target(const Target &) = delete;
    virtual ~Target() = default;
    virtual ritz_status add(const ritz_gate &gate) = 0;
};

struct Qubits : Target {
    ritz_qubits *raw = nullptr;
    std::optional<Block> wrapped;
    int64_t views = 0;

    using Target::Target;
    ~Qubits() override
    {
        context->discard([q = raw, memory = wrapped] { ritz_qubits_destroy(q); });
    }
    ritz_status add(const ritz_gate &gate) override
    {
        return ritz_qubits_apply(raw, &gate);
    }
};

struct PauliSum {
    std::shared_ptr<Context> context;
    ritz_pauli_sum *raw = nullptr;

    explicit PauliSum(std::shared_ptr<Context> c) : context(std::move(c))
    {
    }
    PauliSum(const PauliSum &) = delete;
    ~PauliSum()
    {
        context->discard([sum = raw] { ritz_pauli_sum_destroy(sum); });
    }
};

/* Reads "X0 Z2", or a label such as "ZIX" whose last letter is qubit 0. */
ritz_status parse_pauli(ritz_context *ctx, const char *text, ritz_pauli *string);

void bind_gates(nb::module_ &m);
void bind_circuit(nb::module_ &m);

#endif
