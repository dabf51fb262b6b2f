#include "solver.h"

static void describe(LinearOptions *self, int method, const Operator *preconditioner, bool positive_definite,
                     Number shift, Count restart, bool flexible, double damping, bool mixed_precision,
                     bool half_precision, std::optional<double> rtol, Count max_iterations)
{
    ritz_linsolve_options &o = (new (self) LinearOptions{{}, preconditioner})->options;
    o.method = (ritz_linsolve_method)method;
    o.positive_definite = positive_definite;
    o.shift = to_c(shift);
    o.restart = count_or_default("restart", restart);
    o.flexible = flexible;
    o.damping = damping;
    o.mixed_precision = mixed_precision;
    o.half_precision = half_precision;
    o.rtol = positive_or_default("rtol", rtol);
    o.max_iterations = count_or_default("max_iterations", max_iterations);
}

/* Returns the name of the method that ran. */
static const char *linsolve(Solve &s, const Operator &A, const Block &rhs, const Block &solution,
                            const LinearOptions &given, const Block *start, const Block *deflation, bool is_block_cg,
                            const std::vector<double> &shifts, bool monitor_x)
{
    Staging staging(A);
    const ritz_block b = staging.input(&rhs), x = staging.output(&solution, start);
    std::vector<ritz_column_report> columns(x.cols);
    ritz_linsolve_options o = given.staged(staging);
    o.fixed_budget = s.fixed_budget;
    o.monitor = Solve::watch;
    o.monitor_user = &s;
    o.sampled_monitor = s.monitor.is_none();
    o.monitor_x = monitor_x;
    o.initial_guess = start != nullptr;
    o.deflation = staging.input(deflation);
    o.columns = columns.data();
    s.run(*A.context, staging, [&] {
        if (!shifts.empty())
            return ritz_multishift_cg(A.raw, shifts.data(), (int64_t)shifts.size(), b, x, &o, &s.report);
        return (is_block_cg ? ritz_block_cg : ritz_linsolve)(A.raw, b, x, &o, &s.report);
    });
    s.keep_residuals(columns);
    if (!shifts.empty()) return "multishift-cg";
    return is_block_cg ? "block-cg" : ritz_linsolve_method_name(ritz_linsolve_choice(A.raw, &o));
}

void bind_linear(nb::module_ &m)
{
    nb::class_<LinearOptions>(m, "LinearOptions")
        .def("__init__", describe, "method"_a = 0, "preconditioner"_a = nb::none(), "positive_definite"_a = false,
             "shift"_a = Number(0), "restart"_a = nb::none(), "flexible"_a = false, "damping"_a = 0.0,
             "mixed_precision"_a = false, "half_precision"_a = false, "rtol"_a = nb::none(),
             "max_iterations"_a = nb::none());
    m.def("linsolve", linsolve, "solve"_a, "A"_a, "b"_a, "x"_a, "options"_a, "start"_a.none(), "deflation"_a.none(),
          "is_block_cg"_a, "shifts"_a, "monitor_x"_a);
}
