# The caller's vectors, which the library sees as single columns.

"""
    Ritz.pack(x)

The numbers in a vector of your own type, as an array, or as a tuple or vector of arrays. Ritz only reads the result, so
it may share memory with `x`. The inner product is the plain one of those numbers. See also [`Ritz.unpack`](@ref).
"""
pack(x) = x

"""
    Ritz.unpack(like, packed)

A vector with the structure of `like` and the numbers of `packed`, which is shaped as `Ritz.pack(like)` and is yours to
keep. Its numbers may be complex though those of `like` are real.
"""
function unpack end

"How a vector is laid out in a column, of which it takes `rows` entries."
abstract type Layout end

struct ArrayLayout{A} <: Layout
    like::A
    rows::Int
end

struct NumberLayout <: Layout
    type::Type
    rows::Int
end

struct NestedLayout{P} <: Layout
    parts::P
    rows::Int
end

struct PackedLayout{X,L} <: Layout
    like::X
    packed::L
    rows::Int
end

function layout(x)
    packed = pack(x)
    packed === x && return plain_layout(x)
    inner = layout(packed)
    return PackedLayout(x, inner, inner.rows)
end

function plain_layout(x::AbstractArray{<:Number})
    # A Krylov vector is neither sparse nor triangular because the start was.
    is_structured = issparse(x) || parentmodule(typeof(x)) === LinearAlgebra
    return ArrayLayout(is_structured ? allocate(device(x), eltype(x), size(x)) : x, length(x))
end

plain_layout(x::Number) = NumberLayout(typeof(x), 1)

function plain_layout(x::Union{Tuple,NamedTuple,AbstractArray})
    isempty(x) && throw(ArgumentError("a vector cannot be, or hold, an empty $(typeof(x))"))
    parts = map(layout, x)
    return NestedLayout(parts, sum(part -> part.rows, parts))
end

plain_layout(x) = throw(ArgumentError("to use a $(typeof(x)) as a vector, define Ritz.pack and Ritz.unpack for it"))

number_type(l::ArrayLayout) = isconcretetype(eltype(l.like)) ? eltype(l.like) : mapreduce(typeof, promote_type, l.like)
number_type(l::NumberLayout) = l.type
number_type(l::NestedLayout) = mapreduce(number_type, promote_type, l.parts)
number_type(l::PackedLayout) = number_type(l.packed)

common_type(vectors::Vector{Any}) = mapreduce(number_type ∘ layout, promote_type, vectors; init=Bool)

device(l::ArrayLayout) = device(l.like)
device(::NumberLayout) = Host()
device(l::PackedLayout) = device(l.packed)
function device(l::NestedLayout)
    allequal(map(device, l.parts)) || throw(ArgumentError("the parts of a vector lie on different devices"))
    return device(first(l.parts))
end

"A new vector, with a copy of the entries of `flat` that follow `offset`."
load(l::ArrayLayout, flat, offset) = load!(similar(l.like, eltype(flat)), flat, offset)
load(::NumberLayout, flat, offset) = flat[offset+1]
load(l::PackedLayout, flat, offset) = unpack(l.like, load(l.packed, flat, offset))
function load(l::NestedLayout, flat, offset)
    past = Ref(offset)
    return map(part -> load(part, flat, (past[] += part.rows) - part.rows), l.parts)
end

load!(x::AbstractArray, flat, offset) = copyto!(x, firstindex(x), flat, offset + 1, length(x))

"Copies the vector `x` to the entries of `flat` that follow `offset`."
function store!(flat, offset, l::ArrayLayout, x::AbstractArray)
    size(x) == size(l.like) || mismatch(l, x)
    copyto!(flat, offset + 1, x, firstindex(x), l.rows)
end

function store!(flat, offset, l::NestedLayout, x::Union{Tuple,NamedTuple,AbstractArray})
    keys(x) == keys(l.parts) || mismatch(l, x)
    for (part, value) in zip(l.parts, x)
        store!(flat, offset, part, value)
        offset += part.rows
    end
end

store!(flat, offset, ::NumberLayout, x::Number) = flat[offset+1] = x
store!(flat, offset, l::PackedLayout, x) = store!(flat, offset, l.packed, pack(x))
store!(_, _, l::Layout, x) = mismatch(l, x)

mismatch(l::Layout, x) = throw(DimensionMismatch("expected $(describe(l)), but got $(summary(x))"))
describe(l::ArrayLayout) = "an array of size $(size(l.like))"
describe(::NumberLayout) = "a number"
describe(l::NestedLayout) = "a vector with the parts $(keys(l.parts))"

vector_layout(device::Device, rows) = ArrayLayout(allocate(device, Float64, (rows,)), rows)

"A copy of `x` with numbers of type `T`."
function converted(x, l::Layout, T::Type)
    flat = allocate(device(l), T, (l.rows,))
    store!(flat, 0, l, x)
    return load(l, flat, 0)
end

"A vector whose numbers all equal `value`."
filled(l::Layout, value::Number) = load(l, fill!(allocate(device(l), typeof(value), (l.rows,)), value), 0)
