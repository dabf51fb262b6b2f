A, b = laplacian(60) + I, randn(60)
f = x -> A * x

@testset "call forms" begin
    x, info = linsolve(A, b)
    @test x ≈ A \ b && x isa Vector{Float64}
    @test info.converged == 1 && info.normres <= 1e-12 * norm(b)
    @test linsolve(f, b)[1] ≈ x
    @test linsolve(f, b; issymmetric=true, isposdef=true)[1] ≈ x
    @test linsolve(f, b, x; tol=1e-8)[2].numops < linsolve(f, b; tol=1e-8)[2].numops / 3
    @test linsolve(A, zero(b), b)[1] == zero(b)
    @test linsolve(Float32.(A), Float32.(b), 0.5, 2.0)[1] isa Vector{Float32}
    @test_throws DimensionMismatch linsolve(A, b, ones(3))
end

@testset "$algorithm" for algorithm in (CG(tol=1e-10), MINRES(), GMRES(krylovdim=10), BiCGStab(maxiter=200), LSMR())
    @test linsolve(A, b, ones(60), algorithm, 1, 2)[1] ≈ (I + 2A) \ b
end

@testset "a₀ = $a₀, a₁ = $a₁" for (a₀, a₁) in ((0, 3), (2im, 1), (1, 0.5im), (9, -1), (4, 0))
    x, info = linsolve(f, b, ones(60), a₀, a₁)
    @test x ≈ (a₀ * I + a₁ * A) \ b && info.converged == 1
    @test linsolve(A, b, a₀, a₁)[1] ≈ x
end

@testset "isposdef is about the whole system" begin
    @test linsolve(A, b, 9, -1; isposdef=true)[1] ≈ (9I - A) \ b
    @test linsolve(f, b, CG(), 9, -1)[1] ≈ (9I - A) \ b
    @test linsolve(-A, b; isposdef=true, verbosity=0)[2].status == :indefinite
end

@testset "real and complex mix" begin
    C = A + im * Diagonal(1:60)
    @test linsolve(x -> C * x, b)[1] ≈ C \ b
    @test linsolve(A, (1 + im) * b)[1] ≈ (1 + im) * (A \ b)
    @test linsolve(A, b; preconditioner=x -> im * x)[1] ≈ A \ b
end

@testset "tolerances" begin
    @test 1e-6 < linsolve(A, 1e6 * b; tol=1e-3)[2].normres <= 1e-3
    @test 1 < linsolve(A, 1e6 * b; rtol=1e-3)[2].normres <= 1e3 * norm(b)
    @test linsolve(A, 1e-20 * b)[1] ≈ 1e-20 * (A \ b)
    @test linsolve(x -> laplacian(100) * x, ones(100))[2].converged == 1 # as in KrylovKit's 3000 steps
    stiff, smooth = laplacian(1000), rand(1000)
    @test (@test_logs linsolve(stiff, smooth; isposdef=true))[2].converged == 1
    @test (@test_logs (:warn,) linsolve(stiff, smooth; isposdef=true, rtol=1e-15))[2].converged == 0
end

@testset "the report is true when a solve stops short" begin
    x, info = @test_logs (:warn,) linsolve(f, b, 1im, 2; krylovdim=2, maxiter=2)
    @test (info.converged, info.status) == (0, :iteration_limit)
    @test info.residual ≈ b - im * x - 2A * x && info.normres ≈ norm(info.residual)
end

@testset "columns and least squares" begin
    B, tall = randn(60, 3), randn(60, 10)
    @test linsolve(A, B, ones(60, 3))[1] ≈ A \ B
    @test linsolve(tall, b)[1] ≈ tall \ b
    @test linsolve((x -> tall * x, y -> tall' * y), b)[1] ≈ tall \ b
end

@testset "preconditioners save steps" begin
    S = spdiagm(10 .^ range(0, 3, 60)) + A
    plain = linsolve(S, b; isposdef=true)[2].numops
    for preconditioner in (Ritz.jacobi(S), Ritz.ilu(S), inv(Diagonal(S)), lu(S), x -> x ./ diag(S))
        x, info = linsolve(S, b; isposdef=true, preconditioner)
        @test x ≈ S \ b && info.numops < plain / 2
    end
    @test_throws "needs the entries" Ritz.ilu(f)
end
