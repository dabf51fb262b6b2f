const ORDERS = (LM=(-) ∘ abs, SM=abs, LR=(-) ∘ real, SR=real, LI=(-) ∘ imag, SI=imag)

@testset "Hermitian $T" for T in (Float64, ComplexF64, Float32, ComplexF32)
    A = hermitian(T, 60)
    vals, vecs, info = eigsolve(A, 3, :SR)
    @test vals isa Vector{real(T)} && vecs isa Vector{Vector{T}} && info.normres isa Vector{real(T)}
    @test vals ≈ eigvals(A)[1:3]
    @test stack(vecs)' * stack(vecs) ≈ I
    @test (info.converged, info.status) == (3, :ok)
end

@testset "a general matrix, by $which" for (which, by) in pairs(ORDERS)
    A = randn(ComplexF64, 40, 40)
    @test eigsolve(A, 2, which)[1] ≈ sort(eigvals(A); by)[1:2]
end

@testset "call forms" begin
    A, x₀ = laplacian(50), randn(50)
    exact, f = eigvals(Matrix(A)), x -> A * x
    @test eigsolve(A)[1] ≈ exact[end:end]
    @test eigsolve(A, 2)[1] ≈ exact[[50, 49]]
    @test eigsolve(A, x₀)[1] ≈ exact[end:end]
    @test eigsolve(A, 2, :SR, ComplexF64)[2] isa Vector{Vector{ComplexF64}}
    @test eigsolve(f, 50)[1] ≈ exact[end:end]
    @test eigsolve(f, 50, 2, :SR, ComplexF64; ishermitian=true)[1] ≈ exact[1:2]
    @test eigsolve(f, x₀, 2, :SR; issymmetric=true)[1] isa Vector{Float64}
    @test eigsolve(f, x₀, 2, :SR, Lanczos(; krylovdim=20, tol=1e-9, eager=true))[1] ≈ exact[1:2]
    @test eigsolve(A, x₀, 2, :SR, Arnoldi())[1] isa Vector{ComplexF64}
    @test eigsolve(A, 2, :SR, Lanczos())[1] ≈ exact[1:2]
    @test eigsolve(A, 1, EigSorter(real; rev=true))[1] ≈ exact[end:end]
    @test eigsolve(A, 1, Ritz.Nearest(exact[20] + 1e-3))[1] ≈ exact[20:20]
    @test eigsolve(fill(3, 1, 1); tol=1e-9)[1] ≈ [3]
end

@testset "a conjugate pair is not split" begin
    @test sort(eigsolve(blockdiag(sparse([0 9.0; -9 0]), laplacian(30)), 1)[1]; by=imag) ≈ [-9im, 9im]
end

@testset "repeated values are all found from a start that hides them" begin
    A = Diagonal([1.0; 1; 1; 2:40])
    @test eigsolve(A, [1; 0; 0; ones(39)], 4, :SR)[1] ≈ [1, 1, 1, 2]
end

@testset "without the search, a solve stays in the sector of its start" begin
    A, x₀ = Diagonal(1.0:200), [0; ones(199)]
    @test eigsolve(A, x₀, 1, :SR)[1] ≈ [1]
    for tol in (nothing, 1e-9, 1e-30)
        vals, _, info = @test_logs eigsolve(A, x₀, 1, :SR; search=false, tol)
        @test vals ≈ [2] && info.converged == 1
    end
    @test (@test_logs (:warn,) eigsolve(A, x₀, 1, :SR; search=false, krylovdim=3, maxiter=1))[3].converged == 0
end

@testset "a real start suits a complex function" begin
    A = hermitian(ComplexF64, 40)
    @test eigsolve(x -> A * x, ones(Int, 40), 2, :SR; ishermitian=true)[1] ≈ eigvals(A)[1:2]
    S = A + transpose(A) + im * Diagonal(1:40)
    @test eigsolve(x -> S * x, ones(40), 1, :LM; issymmetric=true)[1] ≈ [argmax(abs, eigvals(S))]
end

@testset "tol is absolute at the scale $scale" for scale in (1e-3, 1.0, 1e5)
    A = scale * laplacian(400)
    loose, tight = eigsolve(A, 1, :LR; tol=1e-6)[3], eigsolve(A, 1, :LR; tol=1e-13 * scale)[3]
    @test only(loose.normres) <= 1e-6
    @test loose.numops < tight.numops
end

@testset "tol holds for an outlier that a few steps miss" begin
    A = spdiagm([1e4; range(0, 1, 500)])
    calls = Ref(0)
    grows_after_trial = x -> (calls[] += 1) <= Ritz.TRIAL_STEPS + 1 ? 1e-9 * (A * x) : A * x
    @test only(eigsolve(grows_after_trial, 501, 1, :LR; ishermitian=true, tol=1e-7)[3].normres) <= 1e-7
end

@testset "the report is true when a solve stops short" begin
    A, calls = laplacian(500), Ref(0)
    f = x -> (calls[] += 1; A * x)
    vals, vecs, info = @test_logs (:warn,) eigsolve(f, ones(500), 2, :SR, Lanczos(krylovdim=3, maxiter=2, tol=1e-9))
    @test (info.converged, info.status, info.numops) == (0, :iteration_limit, calls[])
    @test info.residual ≈ Ref(A) .* vecs .- vals .* vecs
    @test info.normres ≈ norm.(info.residual)
    @test_logs eigsolve(A, 1, :SR; maxiter=1, verbosity=0)
    @test_logs (:info,) eigsolve(A, 1, :SR; verbosity=2, maxiter=typemax(Int))
    @test occursin("iteration_limit", repr(info))
end

@testset "bad arguments are named" begin
    A = laplacian(10)
    @test_throws "howmany is 11" eigsolve(A, 11)
    @test_throws "which is :XX" eigsolve(A, 1, :XX)
    @test_throws "expected howmany and which" eigsolve(A, 1, "SR")
    @test_throws "no imaginary part" eigsolve(A, 1, :LI)
    @test_throws "abs, real or imag" eigsolve(A, 1, EigSorter(sin))
    @test_throws "tolerance is -1" eigsolve(A; tol=-1)
    @test_throws "maxiter is 0" eigsolve(A; maxiter=0)
    @test_throws "start vector or a length" eigsolve(identity)
    @test_throws "BigFloat" eigsolve(A, ones(BigFloat, 10))
    @test_throws DimensionMismatch eigsolve(A, ones(9))
    @test_throws ArgumentError eigsolve(ones(4, 3))
    @test_throws Ritz.RitzError eigsolve(x -> NaN * x, 10)
end
