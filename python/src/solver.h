/* What the bindings of the solvers share. */
#ifndef PYTHON_SOLVER_H
#define PYTHON_SOLVER_H

#include "binding.h"

#include <chrono>

/* Zero, which the library reads as its default, stands for None. */
double positive_or_default(const char *name, std::optional<double> value);

/* A count may be written as 1e5. */
using Count = std::optional<double>;
int64_t count_or_default(const char *name, Count value);

/* One solve: the options that all solvers have, then its monitor, and in the end its outcome. */
struct Solve {
    double rtol;
    int64_t max_iterations;
    bool fixed_budget;
    nb::object monitor, progress; /* functions, or None */

    ritz_report report = {};
    std::string message;
    std::vector<double> history; /* pairs of an iteration and its largest residual */
    std::vector<double> residuals;

    template <class Options> Options options()
    {
        Options o = {};
        o.rtol = rtol;
        o.max_iterations = max_iterations;
        o.fixed_budget = fixed_budget;
        o.monitor = watch;
        o.monitor_user = this;
        return o;
    }

    template <class Body> void run(Context &c, Staging &staging, Body body)
    {
        context = &c;
        operands = &staging;
        last_tick = std::chrono::steady_clock::now();
        if (c.run(body) != RITZ_OK) message = ritz_message(c.raw);
        staging.deliver();
    }

    void keep_residuals(const std::vector<ritz_column_report> &columns);

    /* The library's monitor. Ten times a second it takes the GIL, for signals and the progress bar. */
    static int watch(void *user, const ritz_progress *now);
    Context *context = nullptr;
    Staging *operands = nullptr;
    std::chrono::steady_clock::time_point last_tick;
};

/* The options of a linear solve, whether it is called for or lies inside an eigensolver. */
struct LinearOptions {
    ritz_linsolve_options options;
    const Operator *preconditioner;

    ritz_linsolve_options staged(Staging &staging) const
    {
        ritz_linsolve_options o = options;
        o.preconditioner = staging.operand(preconditioner);
        return o;
    }
};

#endif
