/* Gauge fields, their files, and the order of the quark fields on them. */
#include "lattice.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/tuple.h>

using Shared = std::shared_ptr<Context>;
using Extents = std::array<int64_t, 4>;

static Extents extents_of(const Gauge &U)
{
    const ritz_gauge_options o = ritz_gauge_describe(U.raw);
    return {o.extents[0], o.extents[1], o.extents[2], o.extents[3]};
}

int64_t Field::rows() const
{
    return ritz_field_rows(field);
}

/* Within a context the order follows from the extents, and is the same on both parities. */
bool Field::equals(const Order &other) const
{
    const auto key = [](const Field &f) {
        return std::make_tuple(extents_of(*f.gauge), f.field.spins, f.field.sites == RITZ_ALL_SITES, f.rows(),
                               f.field.spins == 1 ? RITZ_UKQCD : f.basis);
    };
    const Field *f = dynamic_cast<const Field *>(&other);
    return f && key(*f) == key(*this);
}

/* The library takes packed arrays, so others go a column at a time. */
template <class Exchange>
static ritz_status in_packed_parts(const Field &f, ritz_block callers, ritz_block own, Exchange exchange)
{
    const int64_t width = callers.stride == callers.rows ? callers.cols : 1;
    ritz_status status = RITZ_OK;
    for (int64_t j = 0; j < callers.cols && status == RITZ_OK; j += width) {
        const ritz_spinors theirs = {ritz_columns(callers, j, width).data, callers.type, false, false, f.basis};
        status = exchange(&theirs, ritz_columns(own, j, width));
    }
    return status;
}

ritz_status Field::inward(ritz_block callers, ritz_block own) const
{
    return in_packed_parts(*this, callers, own,
                           [&](const ritz_spinors *from, ritz_block x) { return ritz_field_import(field, from, x); });
}

ritz_status Field::outward(ritz_block own, ritz_block callers) const
{
    return in_packed_parts(*this, callers, own,
                           [&](const ritz_spinors *to, ritz_block x) { return ritz_field_export(field, x, to); });
}

template <class Constructor>
static std::shared_ptr<Gauge> make(const Shared &c, const Extents &L, int reals, Constructor construct)
{
    const ritz_gauge_options options = {{L[0], L[1], L[2], L[3]}, reals};
    auto U = std::make_shared<Gauge>(c);
    c->run([&] { return construct(&options, *U); });
    return U;
}

static std::shared_ptr<Gauge> random_gauge(const Shared &c, const Extents &L, int reals, double disorder, uint64_t seed)
{
    return make(c, L, reals, [&](const ritz_gauge_options *o, Gauge &U) {
        return ritz_gauge_random(c->raw, o, disorder, seed, &U.raw);
    });
}

static std::shared_ptr<Gauge> read_gauge(const Shared &c, const Extents &L, int reals, const nb::bytes &path)
{
    const char *name = path.c_str();
    return make(c, L, reals, [&](const ritz_gauge_options *o, Gauge &U) {
        return ritz_gauge_read(c->raw, name, o, &U.raw, &U.file);
    });
}

/* One column, in which QDP's four arrays follow each other. */
static ritz_links links_in(const Context &c, const Block &array, int order, bool antiperiodic)
{
    require_reach(c, array);
    ritz_links links = {{}, array.view.type, (ritz_link_order)order, antiperiodic};
    const int64_t quarter = array.view.rows / 4;
    for (int axis = 0; axis < 4; axis++) links.data[axis] = ritz_rows(array.view, axis * quarter, quarter).data;
    return links;
}

static std::shared_ptr<Gauge> import_gauge(const Shared &c, const Extents &L, int reals, const Block &array, int order,
                                           bool antiperiodic)
{
    const ritz_links links = links_in(*c, array, order, antiperiodic);
    return make(c, L, reals,
                [&](const ritz_gauge_options *o, Gauge &U) { return ritz_gauge_import(c->raw, o, &links, &U.raw); });
}

static void export_links(const Gauge &U, const Block &array, int order, bool antiperiodic)
{
    const ritz_links links = links_in(*U.context, array, order, antiperiodic);
    U.context->run([&] { return ritz_gauge_export(U.raw, &links); });
}

using FileFacts = std::tuple<std::string, int, int, bool, std::vector<uint32_t>>;

static std::optional<FileFacts> facts_of(const ritz_gauge_file &f)
{
    if (!f.storage.format) return {};
    return FileFacts{ritz_gauge_format_name(f.storage.format), f.storage.bits, f.storage.rows, f.little_endian,
                     std::vector<uint32_t>(f.checksum, f.checksum + f.checksums)};
}

static FileFacts write_gauge(const Gauge &U, const nb::bytes &path, int format, int bits, int rows)
{
    const char *name = path.c_str();
    const ritz_gauge_storage storage = {(ritz_gauge_format)format, bits, rows};
    ritz_gauge_file written;
    U.context->run([&] { return ritz_gauge_write(U.raw, name, &storage, &written); });
    return facts_of(written).value_or(FileFacts{});
}

static std::tuple<double, double, double, double> means_of(const Gauge &U)
{
    ritz_plaquette p;
    U.context->run([&] { return ritz_gauge_plaquette(U.raw, &p); });
    return {p.plaquette, p.spatial, p.temporal, p.link_trace};
}

void bind_lattice(nb::module_ &m)
{
    nb::class_<Gauge>(m, "Gauge")
        .def_prop_ro("extents", extents_of)
        .def_prop_ro("reals", [](const Gauge &U) { return ritz_gauge_describe(U.raw).reals; })
        .def_prop_ro("file", [](const Gauge &U) { return facts_of(U.file); })
        .def("means", means_of)
        .def("export", export_links, "links"_a, "order"_a, "antiperiodic"_a)
        .def("write", write_gauge, "path"_a, "format"_a, "bits"_a, "rows"_a);
    m.def("random_gauge", random_gauge, "context"_a, "extents"_a, "reals"_a, "disorder"_a, "seed"_a);
    m.def("read_gauge", read_gauge, "context"_a, "extents"_a, "reals"_a, "path"_a);
    m.def("import_gauge", import_gauge, "context"_a, "extents"_a, "reals"_a, "links"_a, "order"_a, "antiperiodic"_a);
    bind_dirac(m);
}
