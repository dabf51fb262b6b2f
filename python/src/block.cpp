/* Arrays as blocks and blocks as arrays, by DLPack; and copies between the two. */
#include "binding.h"

#include <nanobind/stl/tuple.h>

#include <cstring>
#include <utility>

static const char letters[] = "dDfF"; /* in the order of ritz_type */

ritz_type type_named(char letter)
{
    const char *found = letter ? strchr(letters, letter) : nullptr;
    if (!found) throw nb::type_error("Ritz has no such scalar type");
    return (ritz_type)(found - letters);
}

char letter_of(ritz_type type)
{
    return letters[type];
}

static nb::dlpack::dtype dlpack_type(ritz_type type)
{
    using code = nb::dlpack::dtype_code;
    return {(uint8_t)(ritz_type_is_complex(type) ? code::Complex : code::Float), (uint8_t)(8 * ritz_type_size(type)),
            1};
}

/* Whether the axes from this one on are packed in C order. */
static bool is_packed_from(const nb::ndarray<nb::ro> &a, size_t first)
{
    int64_t step = 1;
    for (size_t axis = a.ndim(); axis-- > first; step *= (int64_t)a.shape(axis))
        if (a.shape(axis) > 1 && a.stride(axis) != step) return false;
    return true;
}

/* Empty if the array's type or layout does not allow it. Several columns lie along the first axis. */
static std::optional<Block> borrow(nb::handle array, char letter, int64_t cols)
{
    const ritz_type type = type_named(letter);
    nb::ndarray<nb::ro> a;
    if (!nb::try_cast(array, a, false) || a.dtype() != dlpack_type(type)) return {};
    const bool on_gpu =
        a.device_type() == nb::device::cuda::value || a.device_type() == nb::device::cuda_managed::value;
    const int64_t rows = cols ? (int64_t)a.size() / cols : 0, stride = cols > 1 ? a.stride(0) : rows;
    const size_t alignment = ritz_type_size(on_gpu ? type : ritz_type_real(type));
    if (a.size() && (!is_packed_from(a, cols > 1) || stride < rows || (uintptr_t)a.data() % alignment)) return {};
    return Block{{const_cast<void *>(a.data()), rows, cols, stride, type}, on_gpu, a};
}

template <class... Access> static nb::object lend_as(nb::handle context, const Block &x, int ordinal)
{
    const ritz_block v = x.view;
    const int device = x.on_gpu ? nb::device::cuda::value : nb::device::cpu::value;
    return nb::ndarray<nb::array_api, Access...>(v.data, {(size_t)v.cols, (size_t)v.rows}, context, {v.stride, 1},
                                                 dlpack_type(v.type), device, ordinal)
        .cast();
}

static nb::object lend(nb::handle context, const Block &x, int ordinal, bool read_only)
{
    return read_only ? lend_as<nb::ro>(context, x, ordinal) : lend_as<>(context, x, ordinal);
}

void require_reach(const Context &c, const Block &x)
{
    if (x.on_gpu && !c.is_gpu) throw nb::value_error("an array is on a GPU, but the work runs on the CPU");
}

/* The library's transfers take packed host arrays. */
static ritz_status transfer(Context &c, ritz_block host, ritz_block device, bool to_device)
{
    const int64_t width = host.stride == host.rows ? host.cols : 1;
    ritz_status status = RITZ_OK;
    for (int64_t j = 0; j < host.cols && status == RITZ_OK; j += width) {
        void *data = ritz_columns(host, j, width).data;
        const ritz_block part = ritz_columns(device, j, width);
        status = to_device ? ritz_upload(c.raw, data, part) : ritz_download(c.raw, part, data);
    }
    return status;
}

static void require_fit(const Context &c, const Block &from, const Block &to)
{
    if (from.view.type != to.view.type || from.view.rows != to.view.rows || from.view.cols != to.view.cols)
        throw nb::value_error("the arrays differ in type or shape");
    require_reach(c, from);
    require_reach(c, to);
}

static void copy(Context &c, const Block &from, const Block &to)
{
    require_fit(c, from, to);
    if (from.on_gpu == to.on_gpu)
        c.run_briefly([&] { return ritz_copy(c.raw, from.view, to.view); });
    else
        c.run(
            [&] { return to.on_gpu ? transfer(c, from.view, to.view, true) : transfer(c, to.view, from.view, false); });
}

/* Copies arrays, one under another, into the column y. False if one of them cannot be borrowed as y's type. */
static bool gather(Context &c, const nb::typed<nb::list, nb::object> &arrays, const Block &y)
{
    std::vector<Block> parts;
    std::vector<ritz_block> views;
    for (const nb::handle array : arrays) {
        std::optional<Block> part = borrow(array, letter_of(y.view.type), 1);
        if (!part) return false;
        if (part->on_gpu == c.is_gpu) views.push_back(part->view);
        parts.push_back(std::move(*part));
    }
    if (views.size() == parts.size()) {
        c.run_briefly([&] { return ritz_concatenate(c.raw, views.data(), (int64_t)views.size(), y.view); });
        return true;
    }
    int64_t row = 0;
    for (const Block &part : parts) {
        copy(c, part, {ritz_rows(y.view, row, part.view.rows), y.on_gpu});
        row += part.view.rows;
    }
    return true;
}

ritz_block Staging::stage(const Block *x, const Order *wanted, bool is_output)
{
    if (!x) return {};
    require_reach(context, *x);
    if (!wanted && x->on_gpu == context.is_gpu) return x->view;
    Copy &c = copies.emplace_back(Copy{x->view, {}, wanted, is_output});
    context.run([&] {
        const ritz_block v = c.callers;
        const ritz_status status = ritz_block_create(context.raw, v.type, v.rows, v.cols, &c.device);
        if (status != RITZ_OK || is_output) return status;
        return wanted ? wanted->inward(v, c.device) : transfer(context, v, c.device, true);
    });
    return c.device;
}

ritz_block Staging::input(const Block *x)
{
    return stage(x, order, false);
}

ritz_block Staging::input(const Block *x, const Order *wanted)
{
    return stage(x, wanted, false);
}

ritz_block Staging::output(const Block *x, const Order &wanted)
{
    return stage(x, &wanted, true);
}

ritz_block Staging::output(const Block *x, const Block *initially)
{
    const ritz_block staged = stage(x, order, true);
    if (initially && order) {
        require_fit(context, *initially, {staged, context.is_gpu});
        context.run([&] { return order->inward(initially->view, staged); });
    } else if (initially) {
        copy(context, *initially, {staged, context.is_gpu});
    }
    return staged;
}

Block Staging::show(ritz_block x)
{
    if (!order) return {x, context.is_gpu};
    context.run_briefly([&] {
        ritz_block_destroy(context.raw, std::exchange(shown, {}));
        const ritz_status status = ritz_block_create(context.raw, x.type, x.rows, x.cols, &shown);
        return status == RITZ_OK ? order->outward(x, shown) : status;
    });
    return {shown, context.is_gpu};
}

void Staging::deliver()
{
    for (const Copy &c : copies)
        if (c.is_output)
            context.run([&] {
                return c.order ? c.order->outward(c.device, c.callers) : transfer(context, c.callers, c.device, false);
            });
}

Staging::~Staging()
{
    for (const Copy &c : copies) ritz_block_destroy(context.raw, c.device);
    for (ritz_operator *A : conjugates) ritz_operator_destroy(A);
    if (shown.data) ritz_block_destroy(context.raw, shown);
}

void bind_block(nb::module_ &m)
{
    nb::class_<Block>(m, "Block")
        .def_prop_ro("cols", [](const Block &x) { return x.view.cols; })
        .def_prop_ro("type", [](const Block &x) { return letter_of(x.view.type); })
        .def_prop_ro("place", [](const Block &x) {
            return std::make_tuple((uintptr_t)x.view.data, x.view.rows, x.view.cols, x.view.stride, (int)x.view.type);
        });
    m.def("borrow", borrow, "array"_a, "type"_a, "cols"_a);
    m.def("lend", lend, "context"_a, "x"_a, "ordinal"_a, "read_only"_a);
    m.def("copy", copy, "context"_a, "source"_a, "target"_a);
    m.def("gather", gather, "context"_a, "arrays"_a, "target"_a);
}
