# Julia functions as the library's operators. They see only Julia's memory, so they may keep or change their argument.

"What the library's user pointer refers to. Each function maps one flat column to another."
mutable struct Dispatcher
    const ctx::Context
    const forward::Any
    const adjoint::Any
    const calls::Base.RefValue{Int}
end

function dispatch(d::Dispatcher, apply, X::Block, Y::Block)
    d.calls[] += X.cols
    return guarded(() -> apply(X, Y), d.ctx)
end

dispatch_forward(d::Dispatcher, X::Block, Y::Block, ::Ptr{Cvoid}) = dispatch(d, d.forward, X, Y)
dispatch_adjoint(d::Dispatcher, X::Block, Y::Block, ::Ptr{Cvoid}) = dispatch(d, d.adjoint, X, Y)

function column(device::Device, ::Type{T}, X::Block, j) where {T}
    return borrow(device, T, X.data + (j - 1) * X.stride * sizeof(T), X.rows)
end

"A function on blocks, from `image`, which takes a flat column and returns a vector laid out as `to`."
function on_blocks(image, device::Device, ::Type{T}, to::Layout) where {T}
    return function (X::Block, Y::Block)
        for j in 1:X.cols
            store!(column(device, T, Y, j), 0, to, image(column(device, T, X, j)))
        end
    end
end

function block_function(::Calls, @nospecialize(f), device, T, from::Layout, to::Layout)
    call = Ref{Any}(f) # one dynamic call a column is cheaper than compiling all this for each function
    return on_blocks(x -> call[](load(from, x, 0)), device, T, to)
end

function block_function(::Products, @nospecialize(f!), device, T, from::Layout, to::Layout)
    call, x, y = Ref{Any}(f!), Ref{Any}(nothing), Ref{Any}(nothing) # most solves never need the adjoint's x and y
    return on_blocks(device, T, to) do flat
        x[] = from isa ArrayLayout && !isnothing(x[]) ? load!(x[], flat, 0) : load(from, flat, 0)
        isnothing(y[]) && (y[] = filled(to, zero(T)))
        call[](y[], x[])
        return y[]
    end
end

"Asks an object that has its own `ishermitian`. The generic one would read all n² entries of a lazy matrix."
function claims_hermitian(@nospecialize(object))
    applicable(ishermitian, object) || return false
    return which(ishermitian, (typeof(object),)) !== which(ishermitian, (AbstractMatrix,)) && ishermitian(object)
end

"The library's operator for functions from `domain` to `range`, which adds the columns that they get to `calls`."
function build(ctx::Context, a::Union{Calls,Products}, T::Type, domain::Layout, range::Layout, hermitian::Bool, calls)
    forward = block_function(a, a.forward, ctx.device, T, domain, range)
    adjoint = isnothing(a.adjoint) ? nothing : block_function(a, a.adjoint, ctx.device, T, range, domain)
    user = pointer_from_objref(root(ctx, Dispatcher(ctx, forward, adjoint, calls)))
    apply = @cfunction(dispatch_forward, Cint, (Ref{Dispatcher}, Block, Block, Ptr{Cvoid}))
    apply_adjoint = @cfunction(dispatch_adjoint, Cint, (Ref{Dispatcher}, Block, Block, Ptr{Cvoid}))
    callback = Callback(; apply, user, type=ScalarType(T), range.rows, cols=domain.rows, hermitian,
                        apply_adjoint=isnothing(adjoint) ? C_NULL : apply_adjoint)
    result = new_handle(ctx)
    @call ctx ritz_operator_callback(ctx.handle::Handle, callback::Ref{Callback}, result::Ref{Handle})
    return result
end
