# Dense and sparse matrices as the library's operators.

const Banded = Union{Diagonal,Bidiagonal,Tridiagonal,SymTridiagonal}
const StandardWrapper = Union{Adjoint,Transpose,Symmetric,Hermitian,UpperTriangular,LowerTriangular,UnitUpperTriangular,
                              UnitLowerTriangular,UpperHessenberg,SubArray,Base.ReshapedArray,PermutedDimsArray}

unwrapped(A) = A isa StandardWrapper ? unwrapped(parent(A)) : A

"Whether the entries are at hand. Any other matrix may be lazy, and is applied by `mul!`."
function has_entries(A::AbstractMatrix)
    eltype(A) <: Number || return false
    return device(A) == Host() ? unwrapped(A) isa Union{DenseArray,BitArray,SparseMatrixCSC,Banded} : A isa DenseArray
end

is_sparse(A::AbstractMatrix) = unwrapped(A) isa Union{SparseMatrixCSC,Banded}

"About how much memory the library's copy takes."
stored_bytes(A::AbstractMatrix) = Base.summarysize(storage(A)) + (device(A) == Host() ? 0 : sizeof(A))

"Room for the handle of an operator that is destroyed when the solve ends."
new_handle(ctx::Context) = last(push!(ctx.operators, Ref(C_NULL)))

"The library's operator for a matrix, in the precision of `T`. Unless it `lasts`, it may read the matrix in place."
function build(ctx::Context, entries::Entries, T::Type, lasts::Bool)
    A, result = entries.matrix, new_handle(ctx)
    device(A) in (Host(), ctx.device) || throw(ArgumentError("the matrix and the vector lie on different devices"))
    S = eltype(A) <: Real ? real(T) : T
    is_sparse(A) ? build_sparse(ctx, sparse_transpose(A), S, result) : build_dense(ctx, A, S, lasts, result)
    return result
end

function build(ctx::Context, M::Derived, T::Type, ::Bool)
    A, result = build(ctx, M.entries, T, true), new_handle(ctx)
    M.construct(ctx, A[], result)
    return result
end

"`A` itself if its columns are contiguous and of type `T`, else such a copy on the same device."
function by_columns(A::AbstractMatrix, ::Type{T}) where {T}
    A isa StridedMatrix{T} && stride(A, 1) == 1 && stride(A, 2) >= size(A, 1) && return A
    return copyto!(allocate(device(A), T, size(A)), A)
end

function build_dense(ctx::Context, A::AbstractMatrix, ::Type{T}, lasts::Bool, result) where {T}
    transposed = !lasts && device(A) == ctx.device && A isa Union{Transpose,Adjoint{<:Real}}
    columns = root(ctx, by_columns(transposed ? parent(A) : A, T))
    entries = Block(address(device(A), columns), size(columns)..., stride(columns, 2), ScalarType(T))
    if lasts || device(A) != ctx.device
        @call ctx ritz_operator_dense(ctx.handle::Handle, entries::Block, result::Ref{Handle})
    else
        @call ctx ritz_operator_dense_view(ctx.handle::Handle, entries::Block, transposed::Bool, result::Ref{Handle})
    end
end

"The transpose in compressed columns, which are the compressed rows of `A`."
sparse_transpose(A::SparseMatrixCSC) = issymmetric(A) ? A : permutedims(A)
sparse_transpose(A::AbstractMatrix) = sparse_transpose(sparse(A)::SparseMatrixCSC)
sparse_transpose(A::Union{Transpose{<:Any,<:SparseMatrixCSC},Adjoint{<:Real,<:SparseMatrixCSC}}) = parent(A)

function build_sparse(ctx::Context, Aᵀ::SparseMatrixCSC, ::Type{T}, result) where {T}
    Index = max(nnz(Aᵀ), size(Aᵀ, 1)) < typemax(Int32) ? Int32 : Int64
    row_start = root(ctx, from_zero(Index, SparseArrays.getcolptr(Aᵀ)))
    columns = root(ctx, from_zero(Index, view(rowvals(Aᵀ), 1:nnz(Aᵀ))))
    values = root(ctx, convert(Vector{T}, nonzeros(Aᵀ)))
    cols, rows = size(Aᵀ)
    entries = Csr(ScalarType(T), rows, cols, pointer(row_start), pointer(columns), pointer(values), Index == Int32)
    @call ctx ritz_operator_csr(ctx.handle::Handle, entries::Ref{Csr}, result::Ref{Handle})
end

from_zero(::Type{Index}, indices) where {Index} = map(i -> (i - 1) % Index, indices)
