#include "solver.h"

#include <cmath>

double positive_or_default(const char *name, std::optional<double> value)
{
    if (value && !(*value > 0)) throw std::invalid_argument(std::string(name) + " must be positive, or None");
    return value.value_or(0);
}

int64_t count_or_default(const char *name, Count value)
{
    const double count = positive_or_default(name, value);
    if (count != std::floor(count)) throw std::invalid_argument(std::string(name) + " must be a whole number");
    return (int64_t)std::min(count, 0x1p53);
}

int Solve::watch(void *user, const ritz_progress *now)
{
    Solve &s = *(Solve *)user;
    const double residual = now->count ? *std::max_element(now->residuals, now->residuals + now->count) : 0;
    s.history.insert(s.history.end(), {(double)now->iteration, residual});

    const auto time = std::chrono::steady_clock::now();
    const bool ticks = time - s.last_tick > std::chrono::milliseconds(100);
    if (!ticks && s.monitor.is_none()) return 0;
    if (ticks) s.last_tick = time;
    bool cancels = false;
    const int raised = s.context->call_back([&] {
        if (PyErr_CheckSignals()) throw nb::python_error();
        if (ticks && !s.progress.is_none()) s.progress(now->iteration, residual);
        if (s.monitor.is_none()) return;
        const size_t bytes = now->count * sizeof(double);
        const nb::object x = now->x.data ? nb::cast(s.operands->show(now->x)) : nb::none();
        cancels =
            (bool)nb::bool_(s.monitor(now->iteration, nb::bytes(now->residuals, bytes),
                                      nb::bytes(now->values, now->values ? bytes : 0), x, now->norm, now->condition));
    });
    return raised || cancels;
}

void Solve::keep_residuals(const std::vector<ritz_column_report> &columns)
{
    for (const ritz_column_report &column : columns) residuals.push_back(column.residual);
}

template <class T> static nb::bytes bytes_of(const std::vector<T> &items)
{
    return nb::bytes(items.data(), items.size() * sizeof(T));
}

static void prepare(Solve *self, std::optional<double> rtol, Count max_iterations, bool fixed_budget,
                    nb::object monitor, nb::object progress)
{
    new (self) Solve{positive_or_default("rtol", rtol), count_or_default("max_iterations", max_iterations),
                     fixed_budget, std::move(monitor), std::move(progress)};
}

static nb::object outcome_of(const Solve &s)
{
    const ritz_report &r = s.report;
    return nb::make_tuple(ritz_status_name(r.status), s.message, r.iterations, r.applications, r.restarts, r.converged,
                          r.residual, bytes_of(s.residuals), bytes_of(s.history));
}

void bind_solver(nb::module_ &m)
{
    nb::class_<Solve>(m, "Solve")
        .def("__init__", prepare, "rtol"_a.none(), "max_iterations"_a.none(), "fixed_budget"_a, "monitor"_a.none(),
             "progress"_a.none())
        .def_prop_ro("count", [](const Solve &s) { return s.residuals.size(); })
        .def("outcome", outcome_of,
             nb::sig("def outcome(self) -> tuple[str, str, int, int, int, int, float, bytes, bytes]"));
}
