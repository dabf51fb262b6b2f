# An operator and the caller's kind of vector, brought together in a context for one solve.

"The spaces between which an operator maps, and the type of their numbers."
struct Spaces
    domain::Layout
    range::Layout
    T::DataType
    trials::Int # calls of the operator that it took to find these
end

function working_type(types...)
    T = float(promote_type(types...))
    real(T) in (Float16, Float32, Float64) || throw(ArgumentError("Ritz works in Float32 and Float64, not in $T"))
    return promote_type(T, Float32)
end

"The spaces of `A`, from a vector `y` in its range and the types of any other numbers in the problem."
function Spaces(A::Operator, @nospecialize(y), types::Type...)
    range = layout(y)
    T = working_type(entry_type(A), number_type(range), types...)
    A.action isa Calls && return spaces_by_trial(A.action, y, range, T)
    rows, cols = something(known_size(A), (range.rows, range.rows))
    rows == range.rows || throw(DimensionMismatch("the operator has $rows rows, but the vector has $(range.rows)"))
    return Spaces(rows == cols ? range : vector_layout(device(range), cols), range, T, 0)
end

"Only a call tells whether a function widens the type of its argument, and what the domain of a rectangular one is."
function spaces_by_trial(f::Calls, @nospecialize(y), range::Layout, T::Type)
    isnothing(f.adjoint) && T == ComplexF64 && return Spaces(range, range, T, 0)
    image = layout(something(f.adjoint, f.forward)(converted(y, range, T)))
    return Spaces(isnothing(f.adjoint) ? range : image, range, working_type(T, number_type(image)), 1)
end

"The type that a companion, such as a preconditioner, needs for vectors like `x`."
type_for(M::Operator, @nospecialize(x), T::Type) = Spaces(M, x, T).T
type_for(::Nothing, _, T::Type) = T

"The library's operator for `A`. `hermitian` is the solve's word on that, or `nothing`."
function bind(ctx::Context, A::Operator, s::Spaces, hermitian, calls=Ref(0))
    declared = isnothing(hermitian) ? A.ishermitian : hermitian
    A.action isa Union{Entries,Derived} && return bind_entries(ctx, root(ctx, A), s.T, declared)
    is_hermitian = @something(declared, claims_hermitian(source(A.action)))
    return build(ctx, A.action, s.T, s.domain, s.range, is_hermitian, calls)[]
end

bind(::Context, ::Nothing, ::Spaces, _) = C_NULL

function bind_entries(ctx::Context, A::Operator, T::Type, declared)
    variant = (ScalarType(entry_type(A) <: Real ? real(T) : T), declared)
    for kept in ctx.kept
        kept.owner.value === A && kept.variant == variant && return kept.handle
    end
    make_room(ctx)
    result = build(ctx, A.action, T, A.is_reused)
    handle = result[]
    isnothing(declared) || @call ctx ritz_operator_set_hermitian(handle::Handle, declared::Bool)
    A.is_reused && disable_sigint() do
        push!(ctx.kept, Kept(WeakRef(A), variant, handle, stored_bytes(source(A.action))))
        result[] = C_NULL
    end
    return handle
end

struct Problem
    ctx::Context
    A::Handle
    spaces::Spaces
    hermitian::Bool
    calls_back::Bool
    applications::Base.RefValue{Int}
end

"Calls `solve` with a `Problem` that is valid until it returns."
function with_problem(solve, A::Operator, s::Spaces, hermitian::Union{Nothing,Bool})
    return with_context(device(s.range)) do ctx
        applications = Ref(s.trials)
        handle = bind(ctx, A, s, hermitian, applications)
        info = @ccall libritz.ritz_operator_describe(handle::Handle)::OperatorInfo
        solve(Problem(ctx, handle, s, info.hermitian, A.action isa Union{Calls,Products}, applications))
    end
end

"Notes that the library applied the operator to so many columns. A function counts its own."
count!(p::Problem, columns) = p.calls_back || (p.applications[] += columns)

"A dense array on the device, with the library's view of it and the layout of the vectors in it."
struct Columns
    array::DenseMatrix
    block::Block
    layout::Layout
end

"Uninitialised room for `count` vectors."
function Columns(p::Problem, l::Layout, T::Type, count::Integer)
    array = allocate(p.ctx.device, T, (l.rows, Int(count)))
    return Columns(array, Block(p.ctx, array), l)
end

"A copy of some vectors, followed by zeros up to `count` columns."
function gather(p::Problem, l::Layout, T::Type, vectors::Vector{Any}, count::Integer=length(vectors))
    X = Columns(p, l, T, count)
    count > length(vectors) && fill!(X.array, 0)
    for (j, x) in enumerate(vectors)
        store!(X.array, (j - 1) * l.rows, l, x)
    end
    return X
end

Base.first(X::Columns, count::Integer) = Columns(X.array, first_columns(X.block, count), X.layout)

"The columns as vectors of the caller's kind."
scatter(X::Columns) = scatter(X.layout, X.array, X.block.cols)
scatter(l::Layout, array, count) = [load(l, array, (j - 1) * l.rows) for j in 1:count]

"`operator` times `X`, by default the problem's own."
function product(p::Problem, X::Columns, operator::Handle=p.A)
    Y = Columns(p, p.spaces.range, eltype(X.array), X.block.cols)
    apply!(p.ctx, operator, X.block, Y.block)
    operator == p.A && count!(p, X.block.cols)
    return Y
end

"The vectors `A x - value y` for the columns of `X` and `Y`, and their norms."
function residuals(p::Problem, values, X::Columns, Y::Columns=X)
    R = product(p, X)
    norms = combine!(p.ctx, -values, Y.block, 1, R.block)
    return scatter(R), real_vector(p, norms)
end

real_vector(p::Problem, values) = convert(Vector{real(p.spaces.T)}, values)

# A matrix that is multiplied by a matrix acts on each column, and the library takes them all at once.
function is_batch(A::Operator, B::AbstractMatrix{<:Number})
    return A.action isa Entries && !isempty(B) && size(B, 1) == known_size(A)[1]
end
is_batch(::Operator, @nospecialize(_)) = false
members(B, batch::Bool) = batch ? collect(Any, eachcol(B)) : Any[B]
members(::Nothing, ::Bool) = []
assemble(X::Columns, batch::Bool) = batch ? X.array : only(scatter(X))

function Base.:*(A::Operator, @nospecialize(x))
    A.action isa Calls && return A.action.forward(x)
    batch = A.action isa Entries && x isa AbstractMatrix{<:Number} && size(x, 1) == size(A, 2)
    vectors = members(x, batch)::Vector{Any}
    l, (rows, cols) = layout(first(vectors)), something(known_size(A), (0, 0))
    s = Spaces(A, rows == cols ? first(vectors) : allocate(device(l), number_type(l), (rows,)))
    return with_problem(p -> assemble(product(p, gather(p, s.domain, s.T, vectors)), batch), A, s, nothing)
end
