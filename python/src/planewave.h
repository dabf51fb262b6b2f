/* What the bindings of plane waves share. */
#ifndef PYTHON_PLANEWAVE_H
#define PYTHON_PLANEWAVE_H

#include "solver.h"

#include <ritz/planewave.h>

#include <nanobind/stl/array.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/unique_ptr.h>

using Shared = std::shared_ptr<Context>;
using Vector = std::array<double, 3>;
using Grid = std::array<int, 3>;

/* Packed arrays on the host, whose sizes the package has checked. */
using Given = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;
using Room = nb::ndarray<double, nb::c_contig, nb::device::cpu>;

/* A handle of the library, with the context that must outlive it. */
template <class Raw, void destroy(Raw *)> struct Handle {
    Shared context;
    Raw *raw = nullptr;

    explicit Handle(Shared c) : context(std::move(c))
    {
    }
    Handle(const Handle &) = delete;
    ~Handle()
    {
        context->discard([handle = raw] { destroy(handle); });
    }
};

using Pseudo = Handle<ritz_pseudo, ritz_pseudo_destroy>;

struct Crystal {
    std::vector<std::shared_ptr<Pseudo>> owners;
    std::vector<ritz_pseudo *> species;
    std::vector<ritz_atom> atoms;
    ritz_crystal raw;
};

/* An array of k-points has a row for each, with its weight last. */
static_assert(sizeof(ritz_kpoint) == 4 * sizeof(double));

inline const ritz_kpoint *kpoints_in(const Given &rows)
{
    return rows.size() ? (const ritz_kpoint *)rows.data() : nullptr;
}

template <class T> nb::bytes bytes_at(const T *items, int64_t count)
{
    return nb::bytes(items, count * sizeof(T));
}

inline Grid grid_at(const int grid[3])
{
    return {grid[0], grid[1], grid[2]};
}

void bind_kohn_sham(nb::module_ &m);
void bind_scf(nb::module_ &m);

#endif
