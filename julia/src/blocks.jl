# Dense arrays on a context's device, as the library's blocks.

"A view of a matrix whose columns are contiguous, valid until the solve ends."
function Block(ctx::Context, X::AbstractMatrix{T}) where {T}
    return Block(address(ctx.device, root(ctx, X)), size(X)..., stride(X, 2), ScalarType(T))
end

first_columns(X::Block, count) = Block(X.data, X.rows, count, X.stride, X.type)

function column_norms(ctx::Context, X::Block)
    norms = zeros(X.cols)
    @call ctx ritz_norms(ctx.handle::Handle, X::Block, norms::Ptr{Float64})
    return norms
end

each_column(α, X::Block) = zeros(ComplexF64, X.cols) .= α

"Y = X α + Y β, where α and β are numbers, or hold one for each column. Returns the norms of the new columns."
function combine!(ctx::Context, α, X::Block, β, Y::Block)
    αs, βs, norms = each_column(α, X), each_column(β, X), zeros(X.cols)
    @call ctx ritz_update(ctx.handle::Handle, αs::Ptr{ComplexF64}, X::Block, βs::Ptr{ComplexF64}, Y::Block,
                          norms::Ptr{Float64})
    return norms
end

apply!(ctx::Context, A::Handle, X::Block, Y::Block) = @call ctx ritz_apply(A::Handle, X::Block, Y::Block)
