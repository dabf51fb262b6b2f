H, G, v = hermitian(Float64, 40), randn(40, 40), randn(40)

@testset "t = $t" for t in (0, 0.1, -0.3im, 0.1 + 0.2im)
    for A in (H, G), f in (A, x -> A * x)
        y, info = exponentiate(f, t, v)
        @test y ≈ exp(t * A) * v rtol = 1e-10
        @test info.converged == 1 && eltype(y) == typeof(float(t))
    end
end

@testset "call forms" begin
    @test exponentiate(x -> H * x, -1im, v, Lanczos(; krylovdim=12, tol=1e-10))[1] ≈ cis(-H) * v
    @test exponentiate(x -> -im * (H * x), 1, v, Arnoldi())[1] ≈ cis(-H) * v
    @test exponentiate(H, 0.1, G)[1] ≈ exp(0.1H) * G
    @test exponentiate(Float32.(H), 0.1im, Float32.(v))[1] isa Vector{ComplexF32}
    @test exponentiate(H, 1, zero(v); tol=1e-9)[1] == zero(v)
    @test (@test_logs (:warn,) exponentiate(H, 50im, v; krylovdim=4, maxiter=2))[2].converged == 0
end

@testset "tol is absolute" begin
    @test norm(exponentiate(H, 1im, 1e6 * v; tol=1e-4)[1] - cis(H) * 1e6 * v) <= 1e-4
    @test norm(exponentiate(H, 0.8, v; tol=1e-4)[1] - exp(0.8H) * v) <= 1e-4
end
