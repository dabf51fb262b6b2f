# KrylovKit's positional arguments, selectors and algorithm objects.

"""
    Lanczos(; keywords...)    Arnoldi(; keywords...)    GKL(; keywords...)
    CG(; keywords...)    MINRES(; keywords...)    GMRES(; keywords...)    BiCGStab(; keywords...)    LSMR(; keywords...)

A method, with keywords for the solver that gets it. `Lanczos`, `CG` and `MINRES` declare the operator Hermitian.
"""
struct Algorithm{name}
    keywords::NamedTuple
    Algorithm{name}(; keywords...) where {name} = new{name}(NamedTuple(keywords))
end

for name in (:Lanczos, :Arnoldi, :GKL, :CG, :MINRES, :GMRES, :BiCGStab, :LSMR)
    @eval const $name = Algorithm{$(QuoteNode(name))}
    @eval @doc (@doc Algorithm) $name
end

function Base.show(io::IO, algorithm::Algorithm{name}) where {name}
    print(io, name, "(", join(("$key=$(repr(value))" for (key, value) in pairs(algorithm.keywords)), ", "), ")")
end

keywords(algorithm::Union{Lanczos,Arnoldi}) = (; algorithm.keywords..., ishermitian=algorithm isa Lanczos)

"What a solve's keywords say of its operator being Hermitian, or `nothing`."
function declared_hermitian(T::Type, issymmetric, ishermitian)
    T <: Real || return ishermitian
    return issymmetric === true || isnothing(ishermitian) ? issymmetric : ishermitian
end

"""
    EigSorter(by; rev = false)

The eigenvalues that come first when sorted by `abs`, `real` or `imag`.
"""
struct EigSorter
    by::Any
    rev::Bool
end

EigSorter(by; rev=false) = EigSorter(by, rev)

"""
    Ritz.Nearest(target)

The eigenvalues nearest to a number, which `eigsolve` finds by shift-invert.
"""
struct Nearest
    target::Number
end

const Selector = Union{Symbol,EigSorter,Nearest}
const SELECTORS = (LM=LARGEST_MAGNITUDE, SM=SMALLEST_MAGNITUDE, LR=LARGEST, SR=SMALLEST, LI=LARGEST_IMAGINARY,
                   SI=SMALLEST_IMAGINARY)

Which(::Nearest) = NEAREST

function Which(name::Symbol)
    haskey(SELECTORS, name) || throw(ArgumentError("which is :$name, but must be one of $(keys(SELECTORS))"))
    return SELECTORS[name]
end

function Which(sorter::EigSorter)
    sorter.by in (abs, abs2) && return sorter.rev ? LARGEST_MAGNITUDE : SMALLEST_MAGNITUDE
    sorter.by === real && return sorter.rev ? LARGEST : SMALLEST
    sorter.by === imag && return sorter.rev ? LARGEST_IMAGINARY : SMALLEST_IMAGINARY
    throw(ArgumentError("an EigSorter must sort by abs, real or imag; for values near a number, use Ritz.Nearest"))
end

"The end of a real spectrum that a selector names."
function real_end(which::Selector)
    Which(which) in (SMALLEST, LARGEST) || throw(ArgumentError("which is $(repr(which)), but must be :SR or :LR"))
    return Which(which)
end

"Which values are sought. Unless `is_start`, `x₀` only shows what a vector looks like."
struct Request
    x₀::Any
    is_start::Bool
    howmany::Int
    which::Selector
end

function new_request(x₀, is_start::Bool, default::Symbol, howmany::Integer=1, which::Selector=default)
    rows = layout(x₀).rows
    1 <= howmany <= rows || throw(ArgumentError("howmany is $howmany, but must be from 1 to $rows"))
    return Request(x₀, is_start, Int(howmany), which)
end

new_request(_, ::Bool, ::Symbol, rest...) = throw(ArgumentError("expected howmany and which, not $(typeof.(rest))"))

"Reads `(x₀, howmany, which)`, `(n, howmany, which, T)` or, if `A` knows its vectors, `(howmany, which, T)`."
function read_request(A::Operator, default::Symbol, @nospecialize(arguments::Tuple))
    has_start = !isempty(arguments) && !(first(arguments) isa Integer)
    has_start && return new_request(first(arguments), true, default, Base.tail(arguments)...)
    T = !isempty(arguments) && last(arguments) isa Type ? last(arguments) : nothing
    rest = isnothing(T) ? arguments : Base.front(arguments)
    knows_vectors = !isnothing(A.like) || !isnothing(known_size(A))
    if count(a -> a isa Integer, rest) == 2 || (!knows_vectors && length(rest) == 1)
        return new_request(example(A, Int(first(rest)), T), false, default, Base.tail(rest)...)
    end
    knows_vectors || throw(ArgumentError("a function needs a start vector or a length: (f, x₀ or n, howmany, which)"))
    isnothing(A.like) && return new_request(example(A, known_size(A)[1], T), false, default, rest...)
    like = isnothing(T) ? A.like : converted(A.like, layout(A.like), working_type(T, number_type(layout(A.like))))
    return new_request(like, false, default, rest...)
end

function example(A::Operator, rows::Int, T)
    rows > 0 || throw(ArgumentError("the length is $rows, but must be positive"))
    object = source(A.action)
    place = object isa AbstractArray ? device(object) : Host()
    return fill!(allocate(place, working_type(something(T, entry_type(A))), (rows,)), 1)
end

function positive(name, value)
    value > 0 || throw(ArgumentError("$name is $value, but must be positive"))
    return Int(min(value, 2^30))
end

"The most Krylov steps in `maxiter` bases, or zero for the library's limit."
step_limit(maxiter, krylovdim) = positive("maxiter", maxiter) * positive("krylovdim", something(krylovdim, 30))
step_limit(::Nothing, _) = 0

"The size of a basis, raised to the `least` that the method needs, or zero for the library's choice."
basis_size(krylovdim, least) = max(positive("krylovdim", krylovdim), least)
basis_size(::Nothing, _) = 0
