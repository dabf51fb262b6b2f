/* The Kohn-Sham Hamiltonian. */
#include "planewave.h"

using KohnSham = Handle<ritz_kohn_sham, ritz_kohn_sham_destroy>;

static std::unique_ptr<KohnSham> create(const Shared &c, const Crystal &crystal, double cutoff, const Grid &grid,
                                        const Given &kpoints, int spins, bool single_precision, bool complex_orbitals)
{
    const ritz_kohn_sham_options o = {cutoff,
                                      {grid[0], grid[1], grid[2]},
                                      (int)kpoints.shape(0),
                                      kpoints_in(kpoints),
                                      spins,
                                      single_precision,
                                      complex_orbitals};
    auto H = std::make_unique<KohnSham>(c);
    c->run([&] { return ritz_kohn_sham_create(c->raw, &crystal.raw, &o, &H->raw); });
    return H;
}

static std::tuple<Grid, char, std::vector<int64_t>> facts_of(const KohnSham &H)
{
    const ritz_kohn_sham_info i = ritz_kohn_sham_describe(H.raw);
    return {grid_at(i.grid), letter_of(i.type), {i.plane_waves, i.plane_waves + i.kpoint_count}};
}

static void set_potential(const KohnSham &H, const Given &potential)
{
    H.context->run([&] { return ritz_kohn_sham_set_potential(H.raw, potential.data()); });
}

static std::unique_ptr<Operator> operator_of(const KohnSham &H, int problem)
{
    auto A = std::make_unique<Operator>(H.context);
    H.context->run([&] { return ritz_kohn_sham_operator(H.raw, problem, &A->raw); });
    return A;
}

static void solve(const KohnSham &H, Solve &s, const Block &orbitals, const Room &values, const Block *start,
                  bool trust_start, std::optional<double> atol, uint64_t seed)
{
    Staging staging(*H.context);
    auto o = s.options<ritz_lobpcg_options>();
    o.sampled_monitor = s.monitor.is_none();
    o.warm_start = start != nullptr;
    o.trust_start = trust_start;
    o.atol = positive_or_default("atol", atol);
    o.seed = seed;
    const ritz_block x = staging.output(&orbitals, start);
    s.run(*H.context, staging, [&] { return ritz_kohn_sham_solve(H.raw, x, values.data(), &o, &s.report); });
}

static void find_density(const KohnSham &H, const Block &orbitals, const Given &weights, const Room &density)
{
    Staging staging(*H.context);
    const ritz_block x = staging.input(&orbitals);
    H.context->run([&] { return ritz_kohn_sham_density(H.raw, x, weights.data(), density.data()); });
}

void bind_kohn_sham(nb::module_ &m)
{
    nb::class_<KohnSham>(m, "KohnSham")
        .def("facts", facts_of)
        .def("set_potential", set_potential, "potential"_a)
        .def("operator", operator_of, "problem"_a)
        .def("solve", solve, "solve"_a, "orbitals"_a, "values"_a.noconvert(), "start"_a.none(), "trust_start"_a,
             "atol"_a.none(), "seed"_a)
        .def("density", find_density, "orbitals"_a, "weights"_a, "density"_a.noconvert());
    m.def("kohn_sham", create, "context"_a, "crystal"_a, "cutoff"_a, "grid"_a, "kpoints"_a, "spins"_a,
          "single_precision"_a, "complex_orbitals"_a);
}
