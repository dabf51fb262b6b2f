/* Dirac operators, their solves, propagators and modes. Every block holds fields in natural order. */
#include "lattice.h"
#include "solver.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/unique_ptr.h>

using Site = std::array<int64_t, 4>;

struct Dirac {
    std::shared_ptr<Gauge> gauge;
    Context &context;
    ritz_gamma_basis basis;
    ritz_dirac *raw = nullptr;

    Dirac(std::shared_ptr<Gauge> U, int b) : gauge(std::move(U)), context(*gauge->context), basis((ritz_gamma_basis)b)
    {
    }
    Dirac(const Dirac &) = delete;
    ~Dirac()
    {
        context.discard([D = raw] { ritz_dirac_destroy(D); });
    }

    Field described(ritz_field field) const
    {
        return {gauge, field, basis};
    }

    Field on(int sites) const
    {
        return described(ritz_dirac_field(raw, (ritz_sites)sites));
    }

    Field quark() const
    {
        return described(ritz_quark_field(raw));
    }

    /* For a preconditioner or deflation, whose size tells where it lies. */
    Field of_size(int64_t rows) const
    {
        return on(rows == on(RITZ_ALL_SITES).rows() ? RITZ_ALL_SITES : RITZ_EVEN_SITES);
    }
};

static std::unique_ptr<Dirac> create(std::shared_ptr<Gauge> U, int action, int basis, bool periodic_time, double kappa,
                                     double csw, double mu, double epsilon, double mass, double naik, double m5,
                                     double b, double c, int64_t ls, bool spatial, int spins, int slices)
{
    ritz_dirac_parameters p = {(ritz_action)action, kappa, csw, mu, epsilon, mass, naik, m5, b, c, ls, periodic_time};
    p.spatial = spatial;
    p.spins = spins;
    p.slices = slices;
    auto D = std::make_unique<Dirac>(std::move(U), basis);
    D->context.run([&] { return ritz_dirac_create(D->gauge->raw, &p, &D->raw); });
    return D;
}

template <class Constructor> static std::unique_ptr<Operator> operator_on(const Field &field, Constructor construct)
{
    auto A = std::make_unique<Operator>(field.gauge->context);
    A->context->run([&] { return construct(&A->raw); });
    A->order = std::make_shared<Field>(field);
    return A;
}

static std::unique_ptr<Operator> form_of(const Dirac &D, int form, int sites, char type)
{
    return operator_on(D.on(sites), [&](ritz_operator **made) {
        return ritz_dirac_operator(D.raw, (ritz_dirac_form)form, (ritz_sites)sites, type_named(type), made);
    });
}

static std::unique_ptr<Operator> kahler_dirac(const Dirac &D, char type)
{
    return operator_on(D.on(RITZ_ALL_SITES),
                       [&](ritz_operator **made) { return ritz_kahler_dirac(D.raw, type_named(type), made); });
}

static std::unique_ptr<Operator> covariant_shift(const Field &field, int axis, bool backward, bool periodic_time,
                                                 char type)
{
    return operator_on(field, [&](ritz_operator **made) {
        return ritz_covariant_shift(field.field, {axis, backward, periodic_time}, type_named(type), made);
    });
}

static ritz_block half_of(ritz_block x, int sites)
{
    return ritz_rows(x, sites == RITZ_ODD_SITES ? x.rows / 2 : 0, x.rows / 2);
}

static void split(const Dirac &D, const Block &whole, const Block &even, const Block &odd)
{
    const Field all = D.on(RITZ_ALL_SITES);
    Staging staging(D.context, &all);
    const ritz_block x = staging.input(&whole);
    for (const int sites : {RITZ_EVEN_SITES, RITZ_ODD_SITES})
        D.context.run(
            [&] { return D.on(sites).outward(half_of(x, sites), (sites == RITZ_ODD_SITES ? odd : even).view); });
}

static void fill_half(const Dirac &D, int sites, const Block &half, ritz_block x)
{
    require_reach(D.context, half);
    D.context.run([&] { return D.on(sites).inward(half.view, half_of(x, sites)); });
}

static void join(const Dirac &D, const Block &even, const Block &odd, const Block &whole)
{
    const Field all = D.on(RITZ_ALL_SITES);
    Staging staging(D.context, &all);
    const ritz_block x = staging.output(&whole);
    fill_half(D, RITZ_EVEN_SITES, even, x);
    fill_half(D, RITZ_ODD_SITES, odd, x);
    staging.deliver();
}

static void reduce(const Dirac &D, int sites, const Block &rhs, const Block &reduced)
{
    const Field all = D.on(RITZ_ALL_SITES), half = D.on(sites);
    Staging staging(D.context, &all);
    const ritz_block b = staging.input(&rhs), r = staging.output(&reduced, half);
    D.context.run([&] { return ritz_dirac_reduce(D.raw, (ritz_sites)sites, b, r); });
    staging.deliver();
}

static void complete(const Dirac &D, int sites, const Block &rhs, const Block &half, const Block &solution)
{
    const Field all = D.on(RITZ_ALL_SITES);
    Staging staging(D.context, &all);
    const ritz_block b = staging.input(&rhs), x = staging.output(&solution);
    fill_half(D, sites, half, x);
    D.context.run([&] { return ritz_dirac_complete(D.raw, (ritz_sites)sites, b, x); });
    staging.deliver();
}

/* The options that solves and propagators share. */
struct DiracOptions {
    int method, inner_precision;
    const Operator *preconditioner;
    const Block *deflation;
};

/* Runs body(options) for this many right-hand sides, and brings the outputs of the staging home. */
template <class Body>
static void run_solve(Solve &s, const Dirac &D, const DiracOptions &given, Staging &staging, int64_t count, Body body)
{
    const Field preconditioned = D.of_size(ritz_operator_describe(raw_of(given.preconditioner)).rows);
    const Field deflated = D.of_size(given.deflation ? given.deflation->view.rows : 0);
    std::vector<ritz_column_report> columns(count);
    ritz_dirac_solve_options o = {s.rtol, s.max_iterations, (ritz_dirac_method)given.method,
                                  (ritz_inner_precision)given.inner_precision};
    o.preconditioner = staging.operand(given.preconditioner, &preconditioned);
    o.deflation = staging.input(given.deflation, &deflated);
    o.monitor = Solve::watch;
    o.monitor_user = &s;
    o.columns = columns.data();
    s.run(D.context, staging, [&] { return body(o); });
    s.keep_residuals(columns);
}

static void solve(const Dirac &D, Solve &s, const DiracOptions &given, const Block &rhs, const Block &solution,
                  const Block *start, bool propagates)
{
    const Field field = propagates ? D.quark() : D.on(RITZ_ALL_SITES);
    Staging staging(D.context, &field);
    const ritz_block b = staging.input(&rhs), x = staging.output(&solution, start);
    run_solve(s, D, given, staging, b.cols, [&](ritz_dirac_solve_options o) {
        o.initial_guess = start != nullptr;
        return (propagates ? ritz_propagate : ritz_dirac_solve)(D.raw, b, x, &o, &s.report);
    });
}

static std::vector<double> room_for_pion(const Field &field)
{
    return std::vector<double>(std::max(field.field.slices, 1) * ritz_gauge_describe(field.gauge->raw).extents[3]);
}

/* Returns the pion correlator. */
static std::vector<double> point_propagator(const Dirac &D, Solve &s, const DiracOptions &given, const Site &site,
                                            char type, const Block *G)
{
    const Field field = D.quark();
    std::vector<double> pion = room_for_pion(field);
    ritz_propagator p = {{site[0], site[1], site[2], site[3]}, type_named(type) == RITZ_C64, pion.data()};
    p.G = {G ? G->view.data : nullptr, type_named(type), false, false, D.basis};
    Staging staging(D.context);
    run_solve(s, D, given, staging, (int64_t)3 * field.field.spins,
              [&](const ritz_dirac_solve_options &o) { return ritz_point_propagator(D.raw, &p, &o, &s.report); });
    return pion;
}

static void point_sources(const Dirac &D, const Site &site, const Block &sources)
{
    const Field field = D.quark();
    Staging staging(D.context, &field);
    const ritz_block b = staging.output(&sources);
    D.context.run([&] { return ritz_point_sources(field.field, site.data(), D.basis, 0, b); });
    staging.deliver();
}

static std::vector<double> pion_of(const Dirac &D, const Block &propagator)
{
    const Field field = D.quark();
    std::vector<double> pion = room_for_pion(field);
    Staging staging(D.context, &field);
    const ritz_block G = staging.input(&propagator);
    D.context.run([&] { return ritz_pion_correlator(field.field, G, pion.data()); });
    return pion;
}

static Field modes_field(const Dirac &D, bool even_odd)
{
    const ritz_modes_options o = {even_odd};
    return D.described(ritz_modes_field(D.raw, &o));
}

static std::vector<double> modes(const Dirac &D, Solve &s, int64_t k, const Block *vectors, bool even_odd, char type,
                                 uint64_t seed, Count basis_size, Count block_size, Count chebyshev_degree)
{
    const Field field = modes_field(D, even_odd);
    Staging staging(D.context, &field);
    ritz_modes_options o = {even_odd, type_named(type) == RITZ_C64, s.options<ritz_eigsolve_options>()};
    o.solver.seed = seed;
    o.solver.basis_size = count_or_default("basis_size", basis_size);
    o.solver.block_size = count_or_default("block_size", block_size);
    o.solver.chebyshev_degree = count_or_default("chebyshev_degree", chebyshev_degree);
    std::vector<ritz_complex> values(k);
    s.residuals.resize(k);
    ritz_eigenpairs pairs = {values.data(), s.residuals.data(), staging.output(vectors)};
    s.run(D.context, staging, [&] { return ritz_dirac_modes(D.raw, k, &pairs, &o, &s.report); });
    s.residuals.resize(pairs.count);
    std::vector<double> real_values(pairs.count);
    for (int64_t i = 0; i < pairs.count; i++) real_values[i] = values[i].re;
    return real_values;
}

void bind_dirac(nb::module_ &m)
{
    nb::class_<Field>(m, "Field")
        .def("shift", covariant_shift, "axis"_a, "backward"_a, "periodic_time"_a, "type"_a)
        .def_prop_ro("spins", [](const Field &f) { return f.field.spins; })
        .def_prop_ro("slices", [](const Field &f) { return std::max(f.field.slices, 1); })
        .def_prop_ro("is_half", [](const Field &f) { return f.field.sites != RITZ_ALL_SITES; });
    nb::class_<DiracOptions>(m, "DiracOptions")
        .def(nb::init<int, int, const Operator *, const Block *>(), "method"_a, "inner_precision"_a,
             "preconditioner"_a.none(), "deflation"_a.none(), nb::keep_alive<1, 4>(), nb::keep_alive<1, 5>());
    nb::class_<Dirac>(m, "Dirac")
        .def("field", &Dirac::on, "sites"_a)
        .def("quark_field", &Dirac::quark)
        .def("modes_field", modes_field, "even_odd"_a)
        .def("operator", form_of, "form"_a, "sites"_a, "type"_a)
        .def("kahler_dirac", kahler_dirac, "type"_a)
        .def("split", split, "x"_a, "even"_a, "odd"_a)
        .def("join", join, "even"_a, "odd"_a, "x"_a)
        .def("reduce", reduce, "sites"_a, "b"_a, "reduced"_a)
        .def("complete", complete, "sites"_a, "b"_a, "half"_a, "x"_a)
        .def("solve", solve, "solve"_a, "options"_a, "b"_a, "x"_a, "start"_a.none(), "propagates"_a)
        .def("point_propagator", point_propagator, "solve"_a, "options"_a, "site"_a, "type"_a, "G"_a.none())
        .def("point_sources", point_sources, "site"_a, "sources"_a)
        .def("pion", pion_of, "G"_a)
        .def("modes", modes, "solve"_a, "k"_a, "vectors"_a.none(), "even_odd"_a, "type"_a, "seed"_a,
             "basis_size"_a.none(), "block_size"_a.none(), "chebyshev_degree"_a.none());
    m.def("dirac", create, "gauge"_a, "action"_a, "basis"_a, "periodic_time"_a, "kappa"_a = 0.0, "csw"_a = 0.0,
          "mu"_a = 0.0, "epsilon"_a = 0.0, "mass"_a = 0.0, "naik"_a = 0.0, "m5"_a = 0.0, "b5"_a = 0.0, "c5"_a = 0.0,
          "ls"_a = 0, "spatial"_a = false, "spins"_a = 0, "slices"_a = 0);
}
