/* What the files of ritz._core share. The Python layer holds a context's lock around every call into here. */
#ifndef PYTHON_BINDING_H
#define PYTHON_BINDING_H

#include <ritz/ritz.h>

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cxxabi.h>
#include <functional>
#include <thread>

namespace nb = nanobind;
using namespace nb::literals;
using Number = std::complex<double>;

inline ritz_complex to_c(Number z)
{
    return {z.real(), z.imag()};
}

/* Scalar types go by NumPy's letters: d, D, f and F. */
ritz_type type_named(char letter);
char letter_of(ritz_type type);

/* Columns in an array's memory or in Ritz's. As an array, a block has one row for each column. */
struct Block {
    ritz_block view;
    bool on_gpu;
    nb::ndarray<nb::ro> owner;
};

/* At exit Python ends a daemon thread by unwinding it, which would abort here. From 3.14 it parks the thread instead.
 */
[[noreturn]] void park_thread();
void take_gil(PyThreadState *thread) noexcept;

/* Raises the package's exception for this status. */
[[noreturn]] void raise_status(ritz_status status, const char *message);

class Context
{
  public:
    ritz_context *raw = nullptr;
    bool is_gpu = false;
    nb::object stream_owner; /* the last stream must outlive the move to the next, or the context */

    explicit Context(const ritz_context_options &options);
    Context(const Context &) = delete;
    ~Context();

    /* Runs C code without the GIL, and raises unless its status comes with an answer. */
    template <class Body> ritz_status run(Body body)
    {
        return run_briefly([&] {
            caller = PyEval_SaveThread();
            const ritz_status status = body();
            take_gil(caller);
            return status;
        });
    }

    /* The same with the GIL, which can take another thread's whole time slice to get back. */
    template <class Body> ritz_status run_briefly(Body body)
    {
        const Busy busy(*this);
        return check(body());
    }

    /* Runs Python code for the library, and returns nonzero if it raised. run then raises the same exception. */
    template <class Body> int call_back(Body body) noexcept
    {
        if (raised) return 1;
        take_gil(caller);
        try {
            body();
        } catch (const abi::__forced_unwind &) {
            park_thread();
        } catch (...) {
            raised = std::current_exception();
        }
        PyEval_SaveThread();
        return raised != nullptr;
    }

    bool is_busy() const
    {
        return depth > 0;
    }

    /* The collector may drop a handle on any thread, while another is inside the library. */
    void discard(std::function<void()> destroy);

  private:
    PyThreadState *caller = nullptr;

    /* The GIL guards these. */
    int depth = 0;
    std::thread::id running;
    std::vector<std::function<void()>> discarded;
    std::exception_ptr raised;

    struct Busy {
        Context &context;
        explicit Busy(Context &c);
        ~Busy();
    };

    ritz_status check(ritz_status status);
};

/* The order within the columns of an operator, where that is not the caller's: a Dirac operator's suits the device.
 * Vectors are turned once on their way in and out of a call, so a solver runs on the bare operator. */
struct Order {
    virtual ~Order() = default;
    virtual int64_t rows() const = 0;
    virtual bool equals(const Order &other) const = 0;

    /* The caller's block may lie on the host. */
    virtual ritz_status inward(ritz_block callers, ritz_block own) const = 0;
    virtual ritz_status outward(ritz_block own, ritz_block callers) const = 0;
};

/* NULL stands for the caller's. */
bool same_order(const Order *a, const Order *b);

struct Function;

struct Operator {
    std::shared_ptr<Context> context;
    ritz_operator *raw = nullptr;
    std::shared_ptr<Function> function;
    std::shared_ptr<const Order> order; /* of both its sides */

    explicit Operator(std::shared_ptr<Context> c) : context(std::move(c))
    {
    }
    Operator(const Operator &) = delete;
    ~Operator()
    {
        context->discard([A = raw] { ritz_operator_destroy(A); });
    }
};

/* Puts the operands of one call where its context needs them, and in its operator's order. Host arrays go through a
 * GPU's pool. */
class Staging
{
  public:
    explicit Staging(Context &c, const Order *o = nullptr) : context(c), order(o)
    {
    }
    explicit Staging(const Operator &A) : Staging(*A.context, A.order.get())
    {
    }
    Staging(const Staging &) = delete;
    ~Staging();

    /* NULL gives an empty block. These raise, so they come before the call. */
    ritz_block input(const Block *x);
    ritz_block output(const Block *x, const Block *initially = nullptr);
    ritz_operator *operand(const Operator *A);

    /* The same, in another order than that of the call. */
    ritz_block input(const Block *x, const Order *wanted);
    ritz_operator *operand(const Operator *A, const Order *wanted);
    ritz_block output(const Block *x, const Order &wanted);

    /* A solver's block in the caller's order, until the next one is shown. */
    Block show(ritz_block x);

    /* Brings the outputs home, once the call has returned. */
    void deliver();

  private:
    struct Copy {
        ritz_block callers, device;
        const Order *order;
        bool is_output;
    };
    Context &context;
    const Order *order;
    std::vector<Copy> copies;
    std::vector<ritz_operator *> conjugates;
    ritz_block shown = {};

    ritz_block stage(const Block *x, const Order *wanted, bool is_output);
};

inline ritz_operator *raw_of(const Operator *A)
{
    return A ? A->raw : nullptr;
}

/* Raises if the block is on a GPU that the context cannot reach. */
void require_reach(const Context &c, const Block &x);

void bind_context(nb::module_ &m);
void bind_block(nb::module_ &m);
void bind_operator(nb::module_ &m);
void bind_solver(nb::module_ &m);
void bind_linear(nb::module_ &m);
void bind_eigen(nb::module_ &m);
void bind_exponential(nb::module_ &m);
void bind_qubits(nb::module_ &m);
void bind_lattice(nb::module_ &m);
void bind_planewave(nb::module_ &m);

#endif
