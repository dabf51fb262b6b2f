#include "binding.h"

#include <nanobind/stl/unique_ptr.h>

using Shared = std::shared_ptr<Context>;
using Result = std::unique_ptr<Operator>;

struct Indices {
    nb::ndarray<nb::ro, nb::ndim<1>, nb::c_contig> array;
};

static std::optional<Indices> borrow_indices(nb::handle array)
{
    Indices i;
    if (!nb::try_cast(array, i.array, false) || (uintptr_t)i.array.data() % i.array.itemsize()) return {};
    if (i.array.dtype() != nb::dtype<int32_t>() && i.array.dtype() != nb::dtype<int64_t>()) return {};
    return i;
}

/* The Python layer owns the two callables, so that the collector sees any cycle through them. */
struct Function {
    Context &context;
    nb::handle apply, adjoint;
    bool takes_blocks;

    int call(nb::handle python, ritz_block in, ritz_block out, const ritz_apply_info *info) const
    {
        const bool gpu = context.is_gpu;
        const int64_t width = takes_blocks ? in.cols : 1;
        return context.call_back([&] {
            for (int64_t j = 0; j < in.cols; j += width) {
                if (width == 1 && !gpu && info->finished && info->finished[j]) continue;
                python(Block{ritz_columns(in, j, width), gpu}, Block{ritz_columns(out, j, width), gpu},
                       (uintptr_t)info->stream);
            }
        });
    }
};

template <nb::handle Function::*which>
static int call_python(void *user, ritz_block in, ritz_block out, const ritz_apply_info *info)
{
    const Function *f = (const Function *)user;
    return f->call(f->*which, in, out, info);
}

template <class Constructor> static Result make(const Shared &c, Constructor construct)
{
    Result A = std::make_unique<Operator>(c);
    c->run([&] { return construct(&A->raw); });
    return A;
}

static Result from_function(const Shared &c, nb::handle apply, nb::handle adjoint, char type, int64_t rows,
                            int64_t cols, bool hermitian, bool capturable, bool takes_blocks)
{
    const auto f = std::make_shared<Function>(Function{*c, apply, adjoint, takes_blocks});
    ritz_callback callback = {
        call_python<&Function::apply>, f.get(), type_named(type), rows, cols, hermitian, capturable};
    if (!adjoint.is_none()) callback.apply_adjoint = call_python<&Function::adjoint>;
    callback.apply_single = callback.apply;
    Result A = make(c, [&](ritz_operator **made) { return ritz_operator_callback(c->raw, &callback, made); });
    A->function = f;
    return A;
}

static Result dense(const Shared &c, const Block &entries)
{
    return make(c, [&](ritz_operator **made) { return ritz_operator_dense(c->raw, entries.view, made); });
}

static Result dense_view(const Shared &c, const Block &entries, bool transposed)
{
    return make(c,
                [&](ritz_operator **made) { return ritz_operator_dense_view(c->raw, entries.view, transposed, made); });
}

static Result csr(const Shared &c, int64_t cols, const Indices &row_start, const Indices &columns, const Block &values,
                  bool is_view)
{
    const ritz_csr entries = {
        values.view.type, (int64_t)row_start.array.size() - 1, cols, row_start.array.data(), columns.array.data(),
        values.view.data, row_start.array.itemsize() == 4};
    const auto construct = is_view ? ritz_operator_csr_view : ritz_operator_csr;
    return make(c, [&](ritz_operator **made) { return construct(c->raw, &entries, made); });
}

static Result read_file(const Shared &c, const nb::bytes &path, bool single)
{
    const char *name = path.c_str();
    return make(c, [&](ritz_operator **made) {
        ritz_matrix matrix = {};
        ritz_status status = ritz_matrix_read(c->raw, name, &matrix);
        if (status == RITZ_OK && single)
            status = ritz_matrix_convert(c->raw, &matrix, ritz_type_is_complex(matrix.type) ? RITZ_C64 : RITZ_F32);
        if (status == RITZ_OK) status = ritz_operator_matrix(c->raw, &matrix, made);
        ritz_matrix_destroy(c->raw, &matrix);
        return status;
    });
}

static Result block_diagonal(const std::vector<const Operator *> &parts)
{
    Staging staging(*parts.at(0)->context);
    std::vector<ritz_operator *> raw(parts.size());
    std::transform(parts.begin(), parts.end(), raw.begin(), [&](const Operator *A) { return staging.operand(A); });
    return make(parts[0]->context, [&](ritz_operator **made) {
        return ritz_operator_block_diagonal(raw.data(), (int64_t)raw.size(), made);
    });
}

/* A method for a constructor of the form construct(A, arguments..., &result). */
template <auto construct, class... Arguments> static Result derived(const Operator &A, Arguments... arguments)
{
    Result B = make(A.context, [&](ritz_operator **made) { return construct(A.raw, arguments..., made); });
    B->order = A.order;
    return B;
}

/* Two operators keep their order if they share it, and otherwise meet in the caller's. */
template <class Constructor> static Result combined(const Operator &A, const Operator &B, Constructor construct)
{
    const auto order = same_order(A.order.get(), B.order.get()) ? A.order : nullptr;
    Staging staging(*A.context, order.get());
    ritz_operator *a = staging.operand(&A), *b = staging.operand(&B);
    Result C = make(A.context, [&](ritz_operator **made) { return construct(a, b, made); });
    C->order = order;
    return C;
}

static Result shift(const Operator &A, Number sigma)
{
    return derived<ritz_operator_shift>(A, to_c(sigma));
}

static Result scaled(const Operator &A, Number alpha)
{
    return derived<ritz_operator_scale>(A, to_c(alpha));
}

static Result product(const Operator &A, const Operator &B)
{
    return combined(A, B, ritz_operator_product);
}

static Result sum(const Operator &A, Number alpha, const Operator &B, Number beta)
{
    return combined(A, B, [&](ritz_operator *a, ritz_operator *b, ritz_operator **made) {
        return ritz_operator_sum(to_c(alpha), a, to_c(beta), b, made);
    });
}

static Result ilu(const Operator &A, int order)
{
    return derived<ritz_operator_ilu>(A, (ritz_ilu_order)order);
}

static void set_hermitian(const Operator &A, bool hermitian)
{
    A.context->run_briefly([&] { return ritz_operator_set_hermitian(A.raw, hermitian); });
}

static void apply(const Operator &A, const Block &x, const Block &y)
{
    Staging staging(A);
    const ritz_block in = staging.input(&x), out = staging.output(&y);
    A.context->run([&] { return ritz_apply(A.raw, in, out); });
    staging.deliver();
}

static std::pair<int64_t, int64_t> shape_of(const Operator &A)
{
    const ritz_operator_info info = ritz_operator_describe(A.raw);
    return {info.rows, info.cols};
}

void bind_operator(nb::module_ &m)
{
    nb::class_<Indices>(m, "Indices").def_prop_ro("bytes", [](const Indices &i) { return i.array.itemsize(); });
    m.def("borrow_indices", borrow_indices, "array"_a);
    nb::class_<Operator>(m, "Operator")
        .def_prop_ro("shape", shape_of)
        .def_prop_ro("type", [](const Operator &A) { return letter_of(ritz_operator_describe(A.raw).type); })
        .def_prop_rw(
            "hermitian", [](const Operator &A) { return ritz_operator_describe(A.raw).hermitian; }, set_hermitian)
        .def("changed", [](const Operator &A) { ritz_operator_changed(A.raw); })
        .def("apply", apply, "x"_a, "y"_a)
        .def("shift", shift, "sigma"_a)
        .def("scaled", scaled, "alpha"_a)
        .def("sum", sum, "alpha"_a, "other"_a, "beta"_a)
        .def("product", product, "other"_a)
        .def("adjoint", derived<ritz_operator_adjoint>)
        .def("inverse", derived<ritz_operator_inverse>)
        .def("jacobi", derived<ritz_operator_jacobi>)
        .def("block_jacobi", derived<ritz_operator_block_jacobi, int64_t>, "block_size"_a)
        .def("chebyshev", derived<ritz_operator_chebyshev, int64_t, double, double>, "degree"_a, "low"_a, "high"_a)
        .def("ilu", ilu, "order"_a);
    m.def("function", from_function, "context"_a, "apply"_a, "adjoint"_a.none(), "type"_a, "rows"_a, "cols"_a,
          "hermitian"_a, "capturable"_a, "takes_blocks"_a);
    m.def("dense", dense, "context"_a, "entries"_a);
    m.def("dense_view", dense_view, "context"_a, "entries"_a, "transposed"_a);
    m.def("csr", csr, "context"_a, "cols"_a, "row_start"_a, "columns"_a, "values"_a, "is_view"_a);
    m.def("read", read_file, "context"_a, "path"_a, "single"_a);
    m.def("block_diagonal", block_diagonal, "parts"_a);
}
