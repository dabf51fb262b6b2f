#include "solver.h"

static void exponentiate(Solve &s, const Operator &A, const std::vector<Number> &times, const Block &start,
                         const Block &result, int phi, bool sums, Count basis_size)
{
    Staging staging(A);
    const ritz_block v = staging.input(&start), y = staging.output(&result);
    std::vector<ritz_column_report> columns(v.cols);
    auto o = s.options<ritz_exponentiate_options>();
    o.phi = phi;
    o.basis_size = count_or_default("basis_size", basis_size);
    o.columns = columns.data();
    const auto *t = (const ritz_complex *)times.data();
    s.run(*A.context, staging, [&] {
        return sums ? ritz_exponentiate_sum(A.raw, *t, v, y, &o, &s.report)
                    : ritz_exponentiate_times(A.raw, t, (int64_t)times.size(), v, y, &o, &s.report);
    });
    s.keep_residuals(columns);
}

void bind_exponential(nb::module_ &m)
{
    m.def("exponentiate", exponentiate, "solve"_a, "A"_a, "times"_a, "v"_a, "y"_a, "phi"_a, "sums"_a,
          "basis_size"_a.none());
}
