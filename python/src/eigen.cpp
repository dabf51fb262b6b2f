/* Eigenpairs and singular triplets. */
#include "solver.h"

template <class Real, class Value>
static void write_parts(Context &c, const std::vector<Value> &values, const Block &to)
{
    std::vector<Real> parts;
    for (const Value value : values) {
        parts.push_back((Real)std::real(value));
        if (ritz_type_is_complex(to.view.type)) parts.push_back((Real)std::imag(value));
    }
    if (to.on_gpu)
        c.run_briefly([&] { return ritz_upload(c.raw, parts.data(), to.view); });
    else
        std::copy(parts.begin(), parts.end(), (Real *)to.view.data);
}

/* The library gives values in double precision on the host; the caller gets them like the vectors. */
template <class Value> static void write_values(Context &c, const std::vector<Value> &values, const Block &to)
{
    (ritz_type_real(to.view.type) == RITZ_F32 ? write_parts<float, Value> : write_parts<double, Value>)(c, values, to);
}

/* Returns the Schur form, with a stride of the number of Schur vectors given, and its order. */
static std::pair<nb::bytes, int64_t> eigsolve(Solve &s, const Operator &A, const Block &found, int which, Number target,
                                              const Block *start, uint64_t seed, Count basis_size, Count block_size,
                                              Count chebyshev_degree, const Operator *mass, const Operator *inverse,
                                              const LinearOptions *inner, const Block *vectors, const Block *left,
                                              const Block *schur)
{
    Staging staging(A);
    auto o = s.options<ritz_eigsolve_options>();
    o.which = (ritz_which)which;
    o.target = to_c(target);
    o.start = staging.input(start);
    o.seed = seed;
    o.basis_size = count_or_default("basis_size", basis_size);
    o.block_size = count_or_default("block_size", block_size);
    o.chebyshev_degree = count_or_default("chebyshev_degree", chebyshev_degree);
    o.mass = staging.operand(mass);
    o.inverse = staging.operand(inverse);
    const ritz_linsolve_options inner_options = inner ? inner->staged(staging) : ritz_linsolve_options{};
    o.inner = inner ? &inner_options : nullptr;

    const int64_t k = found.view.rows;
    std::vector<Number> values(k);
    s.residuals.resize(k);
    ritz_eigenpairs pairs = {(ritz_complex *)values.data(), s.residuals.data(), staging.output(vectors)};
    pairs.left_vectors = staging.output(left);
    pairs.schur_vectors = staging.output(schur);
    std::vector<ritz_complex> form(pairs.schur_vectors.cols * pairs.schur_vectors.cols);
    if (schur) pairs.schur_form = form.data();
    s.run(*A.context, staging, [&] { return ritz_eigsolve(A.raw, k, &pairs, &o, &s.report); });
    write_values(*A.context, values, found);
    s.residuals.resize(pairs.count);
    return {nb::bytes(form.data(), form.size() * sizeof form[0]), pairs.schur_count};
}

static void svdsolve(Solve &s, const Operator &A, const Block &found, bool smallest, const Block *start, uint64_t seed,
                     Count basis_size, const Block *left, const Block *right)
{
    Staging staging(A);
    auto o = s.options<ritz_svdsolve_options>();
    o.smallest = smallest;
    o.start = staging.input(start);
    o.seed = seed;
    o.basis_size = count_or_default("basis_size", basis_size);
    const int64_t k = found.view.rows;
    std::vector<double> values(k);
    s.residuals.resize(k);
    ritz_singular_triplets triplets = {values.data(), s.residuals.data(), staging.output(left), staging.output(right)};
    s.run(*A.context, staging, [&] { return ritz_svdsolve(A.raw, k, &triplets, &o, &s.report); });
    write_values(*A.context, values, found);
    s.residuals.resize(triplets.count);
}

static void lobpcg(Solve &s, const Operator &A, const Block &found, const Block &vectors, int which, const Block *start,
                   bool trust_start, uint64_t seed, std::optional<double> atol, Count wanted, const Operator *mass,
                   const Operator *preconditioner, const Block *constraints)
{
    Staging staging(A);
    auto o = s.options<ritz_lobpcg_options>();
    o.sampled_monitor = s.monitor.is_none();
    o.which = (ritz_which)which;
    o.warm_start = start != nullptr;
    o.trust_start = trust_start;
    o.seed = seed;
    o.atol = positive_or_default("atol", atol);
    o.wanted = count_or_default("wanted", wanted);
    o.B = staging.operand(mass);
    o.preconditioner = staging.operand(preconditioner);
    o.constraints = staging.input(constraints);
    const ritz_block x = staging.output(&vectors, start);
    std::vector<double> values(x.cols);
    s.residuals.resize(x.cols);
    s.run(*A.context, staging, [&] { return ritz_lobpcg(A.raw, x, values.data(), s.residuals.data(), &o, &s.report); });
    write_values(*A.context, values, found);
}

void bind_eigen(nb::module_ &m)
{
    m.def("eigsolve", eigsolve, "solve"_a, "A"_a, "values"_a, "which"_a, "target"_a, "start"_a.none(), "seed"_a,
          "basis_size"_a.none(), "block_size"_a.none(), "chebyshev_degree"_a.none(), "mass"_a.none(),
          "inverse"_a.none(), "inner"_a.none(), "vectors"_a.none(), "left"_a.none(), "schur"_a.none());
    m.def("svdsolve", svdsolve, "solve"_a, "A"_a, "values"_a, "smallest"_a, "start"_a.none(), "seed"_a,
          "basis_size"_a.none(), "left"_a.none(), "right"_a.none());
    m.def("lobpcg", lobpcg, "solve"_a, "A"_a, "values"_a, "x"_a, "which"_a, "start"_a.none(), "trust_start"_a, "seed"_a,
          "atol"_a.none(), "wanted"_a.none(), "mass"_a.none(), "preconditioner"_a.none(), "constraints"_a.none());
}
