struct Shift
    n::Int
end
Base.size(S::Shift) = (S.n, S.n)
Base.eltype(::Shift) = ComplexF64
LinearAlgebra.mul!(y, ::Shift, x) = y .= 3 .* x .+ im .* circshift(x, 1)

struct Lazy <: AbstractMatrix{Float64}
    matrix::Matrix{Float64}
end
Base.size(L::Lazy) = size(L.matrix)
Base.adjoint(L::Lazy) = Lazy(L.matrix')
LinearAlgebra.ishermitian(L::Lazy) = ishermitian(L.matrix)
LinearAlgebra.mul!(y::AbstractVector, L::Lazy, x::AbstractVector) = mul!(y, L.matrix, x)

struct Opaque <: AbstractMatrix{Float64} end
Base.size(::Opaque) = (20, 20)
LinearAlgebra.mul!(y::AbstractVector, ::Opaque, x::AbstractVector) = y .= 2 .* x

struct Doubling end
(::Doubling)(x) = 2x

@testset "every kind of matrix is the map that it stands for" begin
    D, R, S = randn(ComplexF64, 12, 12), randn(12, 12), sprandn(ComplexF64, 12, 12, 0.3)
    wide, x = randn(30, 30), randn(12)
    matrices = Any[D, D', transpose(D), R', Hermitian(D, :L), Symmetric(D), UpperTriangular(R), view(wide, 2:13, 3:14),
                   view(wide, 1:2:24, 12:-1:1), rand(-2:2, 12, 12), R .> 0, Float32.(R), S, S', transpose(S), real(S)',
                   Hermitian(S), Symmetric(real(S), :L), view(S, :, 1:12), SparseMatrixCSC{Int,Int32}(laplacian(12)),
                   spzeros(12, 12), Diagonal(1:12), Tridiagonal(R)]
    for A in matrices
        dense = ComplexF64[A[i, j] for i in 1:12, j in 1:12]
        @test exponentiate(A, 0.1, x)[1] ≈ exp(0.1 * dense) * x
        @test Ritz.Operator(A) * x ≈ dense * x
    end
    tall = Ritz.Operator(sparse(wide[:, 1:12]))
    @test size(tall) == (30, 12) && tall * x ≈ wide[:, 1:12] * x && tall * R ≈ wide[:, 1:12] * R
    @test_throws "NaN" eigsolve([1 NaN; 0 1])
end

@testset "anything with mul!, or callable" begin
    b, R, H = randn(20), randn(20, 8), hermitian(Float64, 20)
    x, _ = linsolve(Shift(20), b)
    @test 3x + im * circshift(x, 1) ≈ b
    @test eigsolve(Shift(20), 1, :LR)[1] ≈ [4]
    @test svdsolve(Lazy(R), 2)[1] ≈ svdvals(R)[1:2]
    @test eigsolve(Lazy(H), 1, :SR)[1]::Vector{Float64} ≈ eigvals(H)[1:1]
    @test linsolve(Doubling(), b)[1] ≈ linsolve(2I, b)[1] ≈ linsolve(Opaque(), b)[1] ≈ b / 2
end

@testset "an Operator serves many solves" begin
    A, b = laplacian(30), randn(30)
    for op in (Ritz.Operator(A), Ritz.Operator(x -> A * x, b; ishermitian=true),
               Ritz.Operator((y, x) -> mul!(y, A, x), b; ishermitian=true, inplace=true))
        @test eigsolve(op, 2, :SR)[1]::Vector{Float64} ≈ eigvals(Matrix(A))[1:2]
        @test eigsolve(op, b, 1, :SR, Arnoldi())[1] isa Vector{ComplexF64}
        @test linsolve(op, im * b)[1] ≈ A \ (im * b)
        @test exponentiate(op, 1im, b)[1] ≈ cis(Matrix(A)) * b
        @test startswith(repr(op), "Ritz.Operator(")
    end
end

@testset "an Operator remembers its x₀" begin
    H, b = hermitian(ComplexF64, 20), randn(20)
    op = Ritz.Operator((y, x) -> mul!(y, H, x), complex(b); ishermitian=true, inplace=true)
    @test op * b ≈ H * b
    @test exponentiate(op, -im, b)[1] ≈ cis(-H) * b
    @test eigsolve(Ritz.Operator(op), 1, :SR)[1]::Vector{Float64} ≈ eigvals(H)[1:1]
end
