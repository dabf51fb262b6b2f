/* The gate methods of registers and circuits. Users call these directly, since a Python frame would double their cost.
 * So, unlike the rest of ritz._core, they check their arguments and see to the context's lock themselves. */
#include "qubits.h"

#include <cstring>
#include <utility>

namespace
{

struct Gates {
    std::shared_ptr<Target> target;
};

using Self = nb::pointer_and_handle<Gates>;

enum { MOST_ARGUMENTS = 4 };

struct Method {
    const char *name;
    ritz_gate_kind kind;
    /* A letter for each argument: angle, probability, string, matrix, control or target. C and T are lists. */
    const char *roles;
    const char *arguments[MOST_ARGUMENTS];
    const char *doc;
};

/* The names are Qiskit's, for arguments too. */
const Method methods[] = {
    {"id", RITZ_GATE_I, "t", {"qubit"}, "The identity."},
    {"x", RITZ_GATE_X, "t", {"qubit"}, "Pauli X."},
    {"y", RITZ_GATE_Y, "t", {"qubit"}, "Pauli Y."},
    {"z", RITZ_GATE_Z, "t", {"qubit"}, "Pauli Z."},
    {"h", RITZ_GATE_H, "t", {"qubit"}, "Hadamard."},
    {"s", RITZ_GATE_S, "t", {"qubit"}, "diag(1, i)."},
    {"sdg", RITZ_GATE_SDG, "t", {"qubit"}, "diag(1, -i)."},
    {"t", RITZ_GATE_T, "t", {"qubit"}, "diag(1, exp(i pi / 4))."},
    {"tdg", RITZ_GATE_TDG, "t", {"qubit"}, "diag(1, exp(-i pi / 4))."},
    {"sx", RITZ_GATE_SX, "t", {"qubit"}, "The square root of X."},
    {"sxdg", RITZ_GATE_SXDG, "t", {"qubit"}, "The inverse of SX."},
    {"rx", RITZ_GATE_RX, "at", {"theta", "qubit"}, "exp(-i theta X / 2)."},
    {"ry", RITZ_GATE_RY, "at", {"theta", "qubit"}, "exp(-i theta Y / 2)."},
    {"rz", RITZ_GATE_RZ, "at", {"phi", "qubit"}, "exp(-i phi Z / 2)."},
    {"p", RITZ_GATE_P, "at", {"theta", "qubit"}, "diag(1, exp(i theta))."},
    {"u", RITZ_GATE_U, "aaat", {"theta", "phi", "lam", "qubit"}, "P(phi) RY(theta) P(lam)."},
    {"swap", RITZ_GATE_SWAP, "tt", {"qubit1", "qubit2"}, "Exchanges two qubits."},
    {"iswap", RITZ_GATE_ISWAP, "tt", {"qubit1", "qubit2"}, "Exchanges two qubits, with a factor i if they differ."},
    {"rxx", RITZ_GATE_RXX, "att", {"theta", "qubit1", "qubit2"}, "exp(-i theta X X / 2)."},
    {"ryy", RITZ_GATE_RYY, "att", {"theta", "qubit1", "qubit2"}, "exp(-i theta Y Y / 2)."},
    {"rzz", RITZ_GATE_RZZ, "att", {"theta", "qubit1", "qubit2"}, "exp(-i theta Z Z / 2)."},
    {"rzx", RITZ_GATE_RZX, "att", {"theta", "qubit1", "qubit2"}, "exp(-i theta Z X / 2), with Z on the first."},
    {"cx", RITZ_GATE_X, "ct", {"control_qubit", "target_qubit"}, "Controlled X, or CNOT."},
    {"cy", RITZ_GATE_Y, "ct", {"control_qubit", "target_qubit"}, "Controlled Y."},
    {"cz", RITZ_GATE_Z, "ct", {"control_qubit", "target_qubit"}, "Controlled Z."},
    {"ch", RITZ_GATE_H, "ct", {"control_qubit", "target_qubit"}, "Controlled H."},
    {"cs", RITZ_GATE_S, "ct", {"control_qubit", "target_qubit"}, "Controlled S."},
    {"csdg", RITZ_GATE_SDG, "ct", {"control_qubit", "target_qubit"}, "The inverse of CS."},
    {"csx", RITZ_GATE_SX, "ct", {"control_qubit", "target_qubit"}, "Controlled SX."},
    {"crx", RITZ_GATE_RX, "act", {"theta", "control_qubit", "target_qubit"}, "Controlled RX."},
    {"cry", RITZ_GATE_RY, "act", {"theta", "control_qubit", "target_qubit"}, "Controlled RY."},
    {"crz", RITZ_GATE_RZ, "act", {"theta", "control_qubit", "target_qubit"}, "Controlled RZ."},
    {"cp", RITZ_GATE_P, "act", {"theta", "control_qubit", "target_qubit"}, "Controlled P."},
    {"ccx", RITZ_GATE_X, "cct", {"control_qubit1", "control_qubit2", "target_qubit"}, "Toffoli."},
    {"ccz", RITZ_GATE_Z, "cct", {"control_qubit1", "control_qubit2", "target_qubit"}, "Z with two controls."},
    {"cswap", RITZ_GATE_SWAP, "ctt", {"control_qubit", "target_qubit1", "target_qubit2"}, "Fredkin."},
    {"mcx", RITZ_GATE_X, "Ct", {"control_qubits", "target_qubit"}, "X with any number of controls."},
    {"mcp", RITZ_GATE_P, "aCt", {"lam", "control_qubits", "target_qubit"}, "P with any number of controls."},
    {"mcrx", RITZ_GATE_RX, "aCt", {"theta", "q_controls", "q_target"}, "RX with any number of controls."},
    {"mcry", RITZ_GATE_RY, "aCt", {"theta", "q_controls", "q_target"}, "RY with any number of controls."},
    {"mcrz", RITZ_GATE_RZ, "aCt", {"lam", "q_controls", "q_target"}, "RZ with any number of controls."},
    {"global_phase", RITZ_GATE_PHASE, "a", {"theta"}, "exp(i theta)."},
    {"pauli_rotation", RITZ_GATE_ROTATION, "as", {"theta", "pauli"}, "exp(-i theta P / 2), for P such as 'X0 Z2'."},
    {"_unitary", RITZ_GATE_MATRIX, "mT", {"matrix", "qubits"}, ""},
    {"_diagonal", RITZ_GATE_DIAGONAL, "mT", {"entries", "qubits"}, ""},
    {"dephase", RITZ_CHANNEL_DEPHASING, "pt", {"probability", "qubit"}, "Z, with this probability."},
    {"damp", RITZ_CHANNEL_DAMPING, "pt", {"probability", "qubit"}, "|1> decays to |0> with this probability."},
    {"depolarize",
     RITZ_CHANNEL_DEPOLARIZING,
     "pT",
     {"probability", "qubits"},
     "With this probability, any Pauli string on these qubits but the identity."},
    {"_kraus", RITZ_CHANNEL_KRAUS, "mT", {"operators", "qubits"}, ""},
};

template <class... Parts> [[noreturn]] void refuse(const char *name, const char *form, Parts... parts)
{
    const nb::str message = nb::str("{}: {}").format(name + (*name == '_'), nb::str(form).format(parts...));
    raise_status(RITZ_INVALID_ARGUMENT, message.c_str());
}

/* A library's scalar, which may pass for iterable, and in CuPy is no index. */
bool has_no_axes(nb::handle given)
{
    return nb::getattr(given, "ndim", nb::none()).equal(nb::int_(0));
}

int64_t whole_number(nb::handle given)
{
    const nb::object plain =
        !PyIndex_Check(given.ptr()) && has_no_axes(given) ? given.attr("item")() : nb::borrow(given);
    const Py_ssize_t number = PyNumber_AsSsize_t(plain.ptr(), nullptr); /* clipped */
    if (number == -1 && PyErr_Occurred()) throw nb::python_error();
    return number;
}

bool is_several(nb::handle given)
{
    return !PyLong_Check(given.ptr()) && nb::isinstance<nb::iterable>(given) && !has_no_axes(given);
}

/* Distinct qubits in the caller's order. */
struct List {
    const char *name;
    int limit;
    uint64_t taken = 0; /* by this list or another of the call */
    int count = 0;
    int qubits[64];

    List(const char *of, int qubit_count) : name(of), limit(std::min(qubit_count, 64))
    {
    }

    int take(nb::handle given)
    {
        const int64_t qubit = whole_number(given);
        if (qubit < 0 || qubit >= limit) refuse(name, "qubit {} is out of range, 0 to {}", given, limit - 1);
        if (taken & RITZ_QUBIT(qubit)) refuse(name, "qubit {} is repeated", qubit);
        taken |= RITZ_QUBIT(qubit);
        return (int)qubit;
    }

    void add(nb::handle given)
    {
        const int qubit = take(given);
        qubits[count++] = qubit;
    }

    void add_all(nb::handle given)
    {
        if (!is_several(given)) return add(given);
        for (const nb::handle qubit : given) add(qubit);
    }

    /* Moves bit i to the place of the i-th qubit. */
    uint64_t spread(uint64_t bits) const
    {
        uint64_t mask = 0;
        for (int i = 0; i < count; i++) mask |= (bits >> i & 1) << qubits[i];
        return mask;
    }

    /* Those that are 1 in a number, a string of bits or a list of them. */
    uint64_t ones_in(nb::handle given) const
    {
        const int64_t number = PyLong_Check(given.ptr()) ? whole_number(given) : -1;
        if (number >= 0 && count < 63 && !(number >> count)) return spread(number);
        const nb::object read = nb::module_::import_("ritz.qubits._bits").attr("bits_from");
        return spread(nb::cast<uint64_t>(read(name + (*name == '_'), given, count)));
    }
};

double read_real(nb::handle given)
{
    const double number = PyFloat_AsDouble(given.ptr());
    if (number == -1 && PyErr_Occurred()) throw nb::python_error();
    return number;
}

/* Whatever is no plain number is left to the Python layer, which knows the parameters. */
void read_angle(nb::handle self, nb::handle given, int i, ritz_gate &gate)
{
    if (PyLong_Check(given.ptr()) || PyFloat_Check(given.ptr())) {
        gate.angles[i] = read_real(given);
        return;
    }
    const nb::object parts = self.attr("_linear")(given);
    gate.angles[i] = nb::cast<double>(parts[0]);
    gate.factors[i] = nb::cast<double>(parts[1]);
    gate.parameters[i] = nb::cast<int>(parts[2]);
}

const char *read_text(const char *name, nb::handle given)
{
    if (!nb::isinstance<nb::str>(given)) throw nb::type_error("a Pauli string is a str, such as 'X0 Z2'");
    Py_ssize_t length;
    const char *text = PyUnicode_AsUTF8AndSize(given.ptr(), &length);
    if (!text) throw nb::python_error();
    if (strlen(text) != (size_t)length) refuse(name, "the string holds a null character");
    return text;
}

void read_matrix(nb::handle given, ritz_gate &gate)
{
    const auto matrix = nb::cast<nb::ndarray<nb::ro>>(given, false);
    gate.matrix = (const ritz_complex *)matrix.data();
    gate.operators = matrix.ndim() == 3 ? (int)matrix.shape(0) : 0;
}

void read_targets(List &list, nb::handle given, ritz_gate &gate)
{
    List targets = list;
    targets.add_all(given);
    if (!targets.count || targets.count > RITZ_MAX_TARGETS)
        refuse(list.name, "it has {} qubits, but takes 1 to {}", targets.count, (int)RITZ_MAX_TARGETS);
    gate.count = targets.count;
    std::copy_n(targets.qubits, targets.count, gate.targets);
    list.taken = targets.taken;
}

struct Arguments {
    nb::handle given[MOST_ARGUMENTS], controls, ctrl_state;
};

/* A gate whose Pauli string is still text, since only the holder of the context may parse it. */
struct Request {
    ritz_gate gate = {};
    const char *pauli = nullptr;

    Request(Self self, const Method &m, const Arguments &a)
    {
        gate.kind = m.kind;
        List controls(m.name, self.p->target->qubits);
        for (int i = 0, targets = 0; m.roles[i]; i++) {
            const nb::handle given = a.given[i];
            switch (m.roles[i]) {
            case 'a': read_angle(self.h, given, i, gate); break;
            case 'p': gate.probability = read_real(given); break;
            case 's': pauli = read_text(m.name, given); break;
            case 'm': read_matrix(given, gate); break;
            case 't': gate.targets[targets++] = controls.take(given); break;
            case 'T': read_targets(controls, given, gate); break;
            case 'c': controls.add(given); break;
            default: controls.add_all(given);
            }
        }
        if (!a.controls.is_none()) controls.add_all(a.controls);
        const uint64_t all = controls.spread(UINT64_MAX);
        gate.controls = a.ctrl_state.is_none() ? all : controls.ones_in(a.ctrl_state);
        gate.zero_controls = all ^ gate.controls;
    }

    ritz_status add_to(Target &target)
    {
        const ritz_status status = pauli ? parse_pauli(target.context->raw, pauli, &gate.pauli) : RITZ_OK;
        return status == RITZ_OK ? target.add(gate) : status;
    }
};

/* While no thread is inside the library, the GIL keeps all others out, and a short call needs no lock. */
template <class Body> void in_turn(Self self, Body body)
{
    const Target &target = *self.p->target;
    Context &context = *target.context;
    if (target.is_light && !target.is_watched && !context.is_busy()) {
        context.run_briefly(body);
        return;
    }
    const nb::object turn = self.h.attr("_turn")(), leave = turn.attr("__exit__"), none = nb::none();
    turn.attr("__enter__")();
    try {
        target.is_light ? context.run_briefly(body) : context.run(body);
    } catch (...) {
        leave(none, none, none);
        throw;
    }
    leave(none, none, none);
}

void submit(Self self, Request *requests, size_t count)
{
    in_turn(self, [&] {
        ritz_status status = RITZ_OK;
        for (size_t k = 0; k < count && status == RITZ_OK; k++) status = requests[k].add_to(*self.p->target);
        return status;
    });
}

bool is_broadcast(const Method &m, const Arguments &a, int i)
{
    return (m.roles[i] == 't' || m.roles[i] == 'c') && is_several(a.given[i]);
}

/* Checks each as it comes, since a mistaken range may be huge. */
nb::list collected(Self self, const Method &m, nb::handle given)
{
    nb::list qubits;
    for (const nb::handle qubit : given) qubits.append(List(m.name, self.p->target->qubits).take(qubit));
    return qubits;
}

/* Lists in place of single qubits make a gate for each entry. All are checked before the first is added. */
void broadcast(Self self, const Method &m, const Arguments &a)
{
    std::vector<std::pair<int, nb::list>> lists;
    for (int i = 0; m.roles[i]; i++)
        if (is_broadcast(m, a, i)) lists.emplace_back(i, collected(self, m, a.given[i]));
    size_t count = 1;
    for (const auto &[i, list] : lists) {
        if (list.size() == 1) continue;
        if (count != 1 && list.size() != count) refuse(m.name, "it has lists of {} and {} qubits", count, list.size());
        count = list.size();
    }
    Arguments each = a;
    const nb::object controls = is_several(a.controls) ? collected(self, m, a.controls) : nb::borrow(a.controls);
    each.controls = controls;
    std::vector<Request> requests;
    for (size_t k = 0; k < count; k++) {
        for (const auto &[i, list] : lists) each.given[i] = list[list.size() == 1 ? 0 : k].ptr();
        requests.emplace_back(self, m, each);
    }
    submit(self, requests.data(), count);
}

nb::handle call(Self self, const Method &m, const Arguments &a)
{
    for (int i = 0; m.roles[i]; i++) {
        if (!is_broadcast(m, a, i)) continue;
        broadcast(self, m, a);
        return self.h;
    }
    Request request(self, m, a);
    submit(self, &request, 1);
    return self.h;
}

#define QUBITS "int | Iterable[int]"
#define BITS "int | str | Iterable[int]"

std::string signature(const Method &m, bool takes_controls)
{
    std::string text = std::string("def ") + m.name + "(self";
    for (int i = 0; m.roles[i]; i++) {
        const char role = m.roles[i];
        const char *type = role == 'a'   ? "float | Parameter"
                           : role == 'p' ? "float"
                           : role == 's' ? "str"
                           : role == 'm' ? "object"
                                         : QUBITS;
        text.append(", ").append(m.arguments[i]).append(": ").append(type);
    }
    if (takes_controls) text += ", *, controls: " QUBITS " | None = None, ctrl_state: " BITS " | None = None";
    return text + ") -> Self";
}

template <size_t> using Handle = nb::handle;

template <size_t... i> void define_gate(nb::class_<Gates> &gates, const Method &m, std::index_sequence<i...>)
{
    const auto method = [&m](Self self, Handle<i>... given, nb::handle controls, nb::handle ctrl_state) {
        return call(self, m, {{given...}, controls, ctrl_state});
    };
    gates.def(m.name, method, nb::arg(m.arguments[i])..., nb::kw_only(), "controls"_a = nb::none(),
              "ctrl_state"_a = nb::none(), nb::sig(signature(m, true).c_str()), m.doc);
}

void define_channel(nb::class_<Gates> &gates, const Method &m)
{
    const auto method = [&m](Self self, nb::handle first, nb::handle qubits) {
        return call(self, m, {{first, qubits}, nb::none(), nb::none()});
    };
    gates.def(m.name, method, nb::arg(m.arguments[0]), nb::arg(m.arguments[1]), nb::sig(signature(m, false).c_str()),
              m.doc);
}

void define(nb::class_<Gates> &gates, const Method &m)
{
    if (m.kind >= RITZ_CHANNEL_DEPHASING) return define_channel(gates, m);
    switch (strlen(m.roles)) {
    case 1: return define_gate(gates, m, std::make_index_sequence<1>());
    case 2: return define_gate(gates, m, std::make_index_sequence<2>());
    case 3: return define_gate(gates, m, std::make_index_sequence<3>());
    default: return define_gate(gates, m, std::make_index_sequence<MOST_ARGUMENTS>());
    }
}

List list_of(const Gates &gates, const char *name, nb::handle qubits)
{
    List list(name, gates.target->qubits);
    list.add_all(qubits);
    return list;
}

std::pair<std::vector<int>, uint64_t> listed(const Gates &gates, const char *name, nb::handle qubits)
{
    const List list = list_of(gates, name, qubits);
    return {{list.qubits, list.qubits + list.count}, list.taken};
}

std::pair<uint64_t, uint64_t> masks(const Gates &gates, const char *name, nb::handle qubits, nb::handle outcome)
{
    const List list = list_of(gates, name, qubits);
    return {list.taken, list.ones_in(outcome)};
}

/* For registers alone. */
void project(Self self, nb::handle qubits, nb::handle outcome)
{
    const auto bits = masks(*self.p, "project", qubits, outcome);
    ritz_qubits *q = dynamic_cast<Qubits &>(*self.p->target).raw;
    in_turn(self, [&] { return ritz_qubits_project(q, bits.first, bits.second); });
}

} // namespace

void bind_gates(nb::module_ &m)
{
    nb::class_<Gates> gates(m, "Gates");
    gates.def(nb::init<std::shared_ptr<Target>>(), "target"_a)
        .def("_listed", listed, "name"_a, "qubits"_a)
        .def("_masks", masks, "name"_a, "qubits"_a, "outcome"_a)
        .def("_project", project, "qubits"_a, "outcome"_a);
    for (const Method &method : methods) define(gates, method);
}
