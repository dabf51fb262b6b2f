/* What the bindings of the lattice share. */
#ifndef PYTHON_LATTICE_H
#define PYTHON_LATTICE_H

#include "binding.h"

#include <ritz/lattice.h>

struct Gauge {
    std::shared_ptr<Context> context;
    ritz_gauge *raw = nullptr;
    ritz_gauge_file file = {}; /* that it was read from */

    explicit Gauge(std::shared_ptr<Context> c) : context(std::move(c))
    {
    }
    Gauge(const Gauge &) = delete;
    ~Gauge()
    {
        context->discard([U = raw] { ritz_gauge_destroy(U); });
    }
};

/* Quark fields, which the caller has in natural order and in this basis. */
struct Field : Order {
    std::shared_ptr<Gauge> gauge;
    ritz_field field;
    ritz_gamma_basis basis;

    Field(std::shared_ptr<Gauge> U, ritz_field f, ritz_gamma_basis b) : gauge(std::move(U)), field(f), basis(b)
    {
    }

    int64_t rows() const override;
    bool equals(const Order &other) const override;
    ritz_status inward(ritz_block callers, ritz_block own) const override;
    ritz_status outward(ritz_block own, ritz_block callers) const override;
};

void bind_dirac(nb::module_ &m);

#endif
