# The hooks that the CUDA extension fills in, with an array that lies on the host but behaves as a GPU's does: it has no
# scalar indexing and no host pointer.

struct Remote{T,N} <: DenseArray{T,N}
    entries::Array{T,N}
end

Base.size(x::Remote) = size(x.entries)
Base.getindex(::Remote, ::Int...) = error("scalar indexing")
Base.similar(::Remote, ::Type{T}, dims::Dims) where {T} = Remote(Array{T}(undef, dims))
Base.fill!(x::Remote, value) = (fill!(x.entries, value); x)
Base.copyto!(y::Remote, x::Remote) = (copyto!(y.entries, x.entries); y)
Base.copyto!(y::Remote, i::Integer, x::Remote, j::Integer, n::Integer) = (copyto!(y.entries, i, x.entries, j, n); y)

struct Mock <: Ritz.Device end

Ritz.device(::Remote) = Mock()
Ritz.device_name(::Mock) = "cpu:reference" # follows a GPU's schedule
Ritz.current_stream(::Mock) = (current_task(), C_NULL)
Ritz.allocate(::Mock, ::Type{T}, dims::Dims) where {T} = Remote(Array{T}(undef, dims))
Ritz.address(::Mock, x) = Ptr{Cvoid}(pointer(x.entries))
Ritz.borrow(::Mock, ::Type{T}, address::Ptr{Cvoid}, n::Int) where {T} = Remote(unsafe_wrap(Array, Ptr{T}(address), n))

A, b = laplacian(30) + I, randn(30)
dense, f = Matrix(A), x -> Remote(A * x.entries)

@testset "vectors stay on their device" begin
    for operator in (f, A, dense, Remote(dense), Ritz.Operator(Remote(dense)))
        @test linsolve(operator, Remote(b), 1im, 2)[1].entries ≈ (im * I + 2A) \ b
    end
    @test eigsolve(Remote(dense), 2, :SR)[2] isa Vector{Remote{Float64,1}}
    @test svdsolve((f, f), Remote(b); tol=1e-9)[1] ≈ [opnorm(dense)]
    @test lobpcg(f, Remote(b), 2)[1] ≈ eigvals(dense)[1:2]
    @test exponentiate(x -> map(f, x), 1im, [Remote(b), Remote(2b)])[1][2].entries ≈ cis(dense) * 2b
end

@testset "a context follows the task's stream, and keeps it alive" begin
    task = @async linsolve(f, Remote(b))
    wait(task)
    @test only(filter(ctx -> ctx.device == Mock(), Ritz.IDLE_CONTEXTS)).stream === task
end

@testset "mixed devices are refused" begin
    @test_throws "different devices" linsolve(Remote(dense), b)
    @test_throws "different devices" linsolve(identity, (b, Remote(b)))
end
