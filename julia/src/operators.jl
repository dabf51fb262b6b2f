# Everything that can stand for a linear map, sorted by how the library gets at it.

"A matrix whose entries the library takes."
struct Entries
    matrix::AbstractMatrix
end

"Functions `y = forward(x)` and `x = adjoint(y)`, of which the second may be `nothing`."
struct Calls
    forward::Any
    adjoint::Any
end

"Functions `forward(y, x)` and `adjoint(x, y)` that overwrite their first argument, with the object behind them."
struct Products
    forward::Any
    adjoint::Any
    object::Any
end

"A preconditioner that `construct(ctx, handle, result)` makes from a matrix."
struct Derived
    construct::Function
    entries::Entries
end

"""
    Ritz.Operator(A; ishermitian)
    Ritz.Operator(f, x₀; ishermitian, inplace = false)

A linear map for many solves. A matrix is converted to the library's format on first use, and must not change
afterwards. A function is stored with a vector `x₀` of the kind that it takes; with `inplace` it is `f(y, x)`, and
overwrites `y`.

Every solver accepts an `Operator` where it accepts a matrix, on any number of tasks at once. `A * x` applies it.
"""
mutable struct Operator
    const action::Union{Entries,Calls,Products,Derived}
    const like::Any
    const ishermitian::Union{Nothing,Bool}
    const is_reused::Bool
end

Operator(A; ishermitian=nothing) = Operator(action(A), nothing, ishermitian, true)
Operator(A::Operator; ishermitian=A.ishermitian) = Operator(A.action, A.like, ishermitian, true)
Operator(f, x₀; ishermitian=nothing, inplace=false) = Operator(inplace ? in_place(f) : action(f), x₀, ishermitian, true)

as_operator(A::Operator) = A
as_operator(::Nothing) = nothing
as_operator(@nospecialize(A)) = Operator(action(A), nothing, nothing, false)

action(A::Operator) = A.action
action(A::AbstractMatrix) = has_entries(A) ? Entries(A) : products(A)
action(A::UniformScaling) = products(A)
action(pair::Tuple{Any,Any}) = Calls(pair...)
action(A) = A isa Function || !isempty(methods(A)) ? Calls(A, nothing) : products(A)

products(A) = Products((y, x) -> mul!(y, A, x), (x, y) -> mul!(x, A', y), A)
in_place(f) = Products(f, nothing, nothing)
in_place(pair::Tuple{Any,Any}) = Products(pair..., nothing)

as_preconditioner(M) = as_operator(M)
as_preconditioner(F::Factorization) = as_operator(x -> F \ x)

"The matrix or other object that may know an operator's size and type."
source(a::Entries) = a.matrix
source(a::Derived) = a.entries.matrix
source(a::Products) = a.object
source(::Calls) = nothing

known_size(A::Operator) = applicable(size, source(A.action)) ? size(source(A.action))::Dims{2} : nothing

Base.size(A::Operator) = @something known_size(A) throw(ArgumentError("a function has no size until it gets a vector"))
Base.size(A::Operator, dimension::Integer) = get(size(A), dimension, 1)

"The type of an operator's entries, or of a function's `x₀`. `Bool`, which promotes to anything, stands for no type."
function entry_type(A::Operator)
    object = source(A.action)
    isnothing(object) && return isnothing(A.like) ? Bool : number_type(layout(A.like))
    return eltype(object) <: Number ? eltype(object) : Bool
end

"The declaration for a method that needs a Hermitian operator: entries are checked, and functions trusted."
hermitian_unless_stored(A::Operator) = A.action isa Union{Calls,Products} && isnothing(A.ishermitian) ? true : nothing
hermitian_unless_stored(::Nothing) = nothing

function Base.show(io::IO, A::Operator)
    object = source(A.action)
    kind = A.action isa Derived ? "a preconditioner for " : ""
    print(io, "Ritz.Operator(", kind, isnothing(object) ? "a function" : summary(object), ")")
end

derive(construct, A) = Operator(Derived(construct, entries_of(action(A))), nothing, nothing, true)
entries_of(entries::Entries) = entries
entries_of(_) = throw(ArgumentError("this preconditioner needs the entries of a dense or sparse matrix"))

"""
    Ritz.jacobi(A)

The preconditioner that divides by the diagonal of a matrix.
"""
jacobi(A) = derive((ctx, handle, M) -> @call(ctx, ritz_operator_jacobi(handle::Handle, M::Ref{Handle})), A)

"""
    Ritz.ilu(A)

Incomplete factors of a matrix as a preconditioner: IC(0) if it is Hermitian with a positive diagonal, else ILU(0).
"""
ilu(A) = derive((ctx, handle, M) -> @call(ctx, ritz_operator_ilu(handle::Handle, 0::Cint, M::Ref{Handle})), A)
