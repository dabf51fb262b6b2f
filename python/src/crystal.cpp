/* Pseudopotentials, crystals, and the files that hold them. */
#include "planewave.h"

#include <cstring>

using Input = Handle<ritz_pw_input, ritz_pw_input_destroy>;

template <class Made, auto construct> static std::shared_ptr<Made> from_text(const Shared &c, const nb::bytes &text)
{
    const char *characters = text.c_str();
    auto made = std::make_shared<Made>(c);
    c->run([&] { return construct(c->raw, characters, &made->raw); });
    return made;
}

static std::tuple<std::string, int, double, int, bool, nb::bytes> facts_of(const Pseudo &p)
{
    const ritz_pseudo_info i = ritz_pseudo_describe(p.raw);
    return {i.element,    i.atomic_number,   i.valence,
            i.projectors, i.core_correction, nb::bytes(i.functional ? i.functional : "")};
}

using Atom = std::tuple<int, Vector, double>; /* its species, position and magnetization */

static void make_crystal(Crystal *self, const std::array<Vector, 3> &cell, std::vector<std::shared_ptr<Pseudo>> species,
                         const std::vector<Atom> &atoms)
{
    Crystal &c = *new (self) Crystal{std::move(species)};
    for (const auto &pseudo : c.owners) c.species.push_back(pseudo->raw);
    for (const auto &[kind, x, magnetization] : atoms) c.atoms.push_back({kind, {x[0], x[1], x[2]}, magnetization});
    c.raw = {{}, (int)c.atoms.size(), (int)c.species.size(), c.atoms.data(), c.species.data()};
    memcpy(c.raw.cell, cell.data(), sizeof c.raw.cell);
}

static void write_cube(Context &c, const nb::bytes &path, const Crystal &crystal, const Grid &grid, const Given &field)
{
    const char *name = path.c_str();
    c.run([&] { return ritz_cube_write(c.raw, name, &crystal.raw, grid.data(), field.data()); });
}

using Species = std::pair<nb::bytes, nb::bytes>; /* its label and its file */

static std::tuple<nb::bytes, std::vector<Species>, std::vector<Atom>> crystal_in(const Input &input)
{
    const ritz_crystal &c = input.raw->crystal;
    std::vector<Species> species;
    std::vector<Atom> atoms;
    species.reserve(c.species_count);
    for (int s = 0; s < c.species_count; s++)
        species.emplace_back(nb::bytes(input.raw->labels[s]), nb::bytes(input.raw->pseudo_paths[s]));
    for (const ritz_atom *a = c.atoms; a < c.atoms + c.atom_count; a++)
        atoms.emplace_back(a->species, Vector{a->position[0], a->position[1], a->position[2]}, a->magnetization);
    return {bytes_at(c.cell, 3), species, atoms};
}

static nb::dict options_in(const Input &input)
{
    const ritz_scf_options &o = input.raw->options;
    nb::dict d;
    d["cutoff"] = o.cutoff;
    d["density_cutoff"] = o.density_cutoff;
    d["grid"] = grid_at(o.grid);
    d["functional"] = nb::bytes(o.functional ? o.functional : "");
    d["kgrid"] = grid_at(o.kgrid);
    d["kshift"] = std::array<bool, 3>{o.kshift[0], o.kshift[1], o.kshift[2]};
    d["kpoints"] = bytes_at(o.kpoints, o.kpoint_count);
    d["symmetry"] = !o.no_symmetry;
    d["bands"] = o.bands;
    d["charge"] = o.charge;
    d["smearing"] = (int)o.smearing;
    d["width"] = o.width;
    d["spin_polarized"] = o.spin_polarized;
    d["magnetization"] = o.fixed_magnetization ? std::optional(o.magnetization) : std::nullopt;
    d["tolerance"] = o.tolerance;
    d["max_iterations"] = o.max_iterations;
    d["mixing"] = o.mixing;
    d["history"] = o.history;
    return d;
}

static std::tuple<nb::bytes, nb::bytes, std::vector<std::pair<int, nb::bytes>>> path_in(const Input &input)
{
    const ritz_band_path &p = input.raw->path;
    std::vector<std::pair<int, nb::bytes>> corners;
    corners.reserve(p.corner_count);
    for (int i = 0; i < p.corner_count; i++) corners.emplace_back(p.corners[i].point, nb::bytes(p.corners[i].label));
    return {bytes_at(p.kpoints, p.kpoint_count), bytes_at(p.distances, p.kpoint_count), corners};
}

void bind_planewave(nb::module_ &m)
{
    nb::class_<Pseudo>(m, "Pseudo").def("facts", facts_of);
    m.def("read_pseudo", from_text<Pseudo, ritz_pseudo_read>, "context"_a, "path"_a);
    m.def("parse_pseudo", from_text<Pseudo, ritz_pseudo_parse>, "context"_a, "text"_a);
    nb::class_<Crystal>(m, "Crystal").def("__init__", make_crystal, "cell"_a, "species"_a, "atoms"_a);
    m.def("write_cube", write_cube, "context"_a, "path"_a, "crystal"_a, "grid"_a, "field"_a);
    nb::class_<Input>(m, "PwInput")
        .def_prop_ro("wants_bands", [](const Input &input) { return input.raw->wants_bands; })
        .def("crystal", crystal_in)
        .def("options", options_in, nb::sig("def options(self) -> dict[str, typing.Any]"))
        .def("path", path_in);
    m.def("read_pw_input", from_text<Input, ritz_pw_input_read>, "context"_a, "path"_a);
    bind_kohn_sham(m);
    bind_scf(m);
}
