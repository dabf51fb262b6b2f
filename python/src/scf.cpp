/* Self-consistency. */
#include "planewave.h"

struct Scf : Handle<ritz_scf, ritz_scf_destroy> {
    using Handle::Handle;
    int atoms = 0;
    Solve *watcher = nullptr; /* the library keeps one monitor, but each run has its own */

    static int watch(void *user, const ritz_progress *now)
    {
        Solve *s = ((Scf *)user)->watcher;
        return s ? Solve::watch(s, now) : 0;
    }

    template <class Body> void run(Solve &s, Body body)
    {
        if (watcher) throw std::invalid_argument("a monitor cannot start a solve of the state that it watches");
        const std::unique_ptr<Scf, void (*)(Scf *)> done(this, [](Scf *self) { self->watcher = nullptr; });
        Staging staging(*context);
        watcher = &s;
        s.run(*context, staging, body);
    }
};

static std::unique_ptr<Scf> create(const Shared &c, const Crystal &crystal, double cutoff,
                                   std::optional<double> density_cutoff, const Grid &grid, const nb::bytes &functional,
                                   const Grid &kgrid, const std::array<bool, 3> &kshift, const Given &kpoints,
                                   bool symmetry, Count bands, double charge, int smearing, double width,
                                   bool spin_polarized, std::optional<double> magnetization,
                                   std::optional<double> tolerance, Count max_iterations, std::optional<double> mixing,
                                   Count history, bool single_precision, uint64_t seed)
{
    const auto count = [](const char *name, Count n) {
        return (int)std::min<int64_t>(count_or_default(name, n), INT_MAX);
    };
    auto scf = std::make_unique<Scf>(c);
    ritz_scf_options o = {};
    o.cutoff = cutoff;
    o.density_cutoff = positive_or_default("density_cutoff", density_cutoff);
    o.functional = functional.size() ? functional.c_str() : nullptr;
    std::copy(grid.begin(), grid.end(), o.grid);
    std::copy(kgrid.begin(), kgrid.end(), o.kgrid);
    std::copy(kshift.begin(), kshift.end(), o.kshift);
    o.kpoint_count = (int)kpoints.shape(0);
    o.kpoints = kpoints_in(kpoints);
    o.no_symmetry = !symmetry;
    o.bands = count("bands", bands);
    o.charge = charge;
    o.smearing = (ritz_smearing)smearing;
    o.width = width;
    o.spin_polarized = spin_polarized;
    o.fixed_magnetization = magnetization.has_value();
    o.magnetization = magnetization.value_or(0);
    o.tolerance = positive_or_default("tolerance", tolerance);
    o.max_iterations = count("max_iterations", max_iterations);
    o.mixing = positive_or_default("mixing", mixing);
    o.history = count("history", history);
    o.single_precision = single_precision;
    o.seed = seed;
    o.monitor = Scf::watch;
    o.monitor_user = scf.get();
    scf->atoms = crystal.raw.atom_count;
    c->run([&] { return ritz_scf_create(c->raw, &crystal.raw, &o, &scf->raw); });
    return scf;
}

static nb::dict state_of(const Scf &scf)
{
    const ritz_scf_info i = ritz_scf_describe(scf.raw);
    const int64_t levels = (int64_t)i.spins * i.kpoint_count * i.bands;
    nb::dict d;
    d["grid"] = grid_at(i.grid);
    d["spins"] = i.spins;
    d["symmetries"] = i.symmetries;
    d["kpoints"] = bytes_at(i.kpoints, i.kpoint_count);
    d["plane_waves"] = bytes_at(i.plane_waves, i.kpoint_count);
    d["functional"] = i.functional;
    d["electrons"] = i.electrons;
    if (!i.iterations) return d;
    d["energy"] = bytes_at(&i.energy, 1);
    d["fermi_levels"] = bytes_at(i.fermi_level, i.spins);
    d["magnetization"] = std::pair(i.magnetization, i.absolute_magnetization);
    d["eigenvalues"] = bytes_at(i.eigenvalues, levels);
    d["occupations"] = bytes_at(i.occupations, levels);
    d["forces"] = bytes_at(i.forces, 3 * scf.atoms);
    return d;
}

template <auto exchange, class Array> static void exchange_field(const Scf &scf, const Array &field)
{
    scf.context->run([&] { return exchange(scf.raw, field.data()); });
}

static void run(Scf &scf, Solve &s)
{
    scf.run(s, [&] { return ritz_scf_run(scf.raw, &s.report); });
}

static void find_bands(Scf &scf, Solve &s, const Given &kpoints, int bands, const Room &values)
{
    const int count = (int)kpoints.shape(0);
    scf.run(s, [&] { return ritz_scf_bands(scf.raw, count, kpoints_in(kpoints), bands, values.data(), &s.report); });
}

void bind_scf(nb::module_ &m)
{
    nb::class_<Scf>(m, "Scf")
        .def("run", run, "solve"_a)
        .def("state", state_of, nb::sig("def state(self) -> dict[str, typing.Any]"))
        .def("get_density", exchange_field<ritz_scf_get_density, Room>, "density"_a.noconvert())
        .def("get_potential", exchange_field<ritz_scf_get_potential, Room>, "potential"_a.noconvert())
        .def("set_density", exchange_field<ritz_scf_set_density, Given>, "density"_a)
        .def("bands", find_bands, "solve"_a, "kpoints"_a, "bands"_a, "values"_a.noconvert());
    m.def("scf", create, "context"_a, "crystal"_a, "cutoff"_a, "density_cutoff"_a.none(), "grid"_a, "functional"_a,
          "kgrid"_a, "kshift"_a, "kpoints"_a, "symmetry"_a, "bands"_a.none(), "charge"_a, "smearing"_a, "width"_a,
          "spin_polarized"_a, "magnetization"_a.none(), "tolerance"_a.none(), "max_iterations"_a.none(),
          "mixing"_a.none(), "history"_a.none(), "single_precision"_a, "seed"_a);
}
