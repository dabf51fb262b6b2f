@testset "$m x $n $T" for (m, n, T) in ((50, 30, Float64), (30, 50, ComplexF64))
    A = randn(T, m, n)
    exact, pair = svdvals(A), (x -> A * x, y -> A' * y)
    vals, lvecs, rvecs, info = svdsolve(A, 3)
    @test vals ≈ exact[1:3]
    @test A * stack(rvecs) ≈ stack(lvecs) * Diagonal(vals)
    @test info.converged == 3 && length.(info.residual) == fill(m, 3)
    @test svdsolve(sparse(A), 2, :SR)[1] ≈ exact[[30, 29]]
    @test svdsolve(pair, ones(m), 2)[1] ≈ exact[1:2]
    @test svdsolve(pair, ones(m), 1, :LR, GKL(; krylovdim=10, tol=1e-10))[1] ≈ exact[1:1]
    @test svdsolve((x, flag) -> flag === Val(true) ? A' * x : A * x, m, 2)[1] ≈ exact[1:2]
end

@testset "the two sides may have different structures" begin
    P, Q = randn(8, 6), randn(5, 6)
    pair = (x -> (P * vec(x), Q * vec(x)), y -> reshape(P' * y[1] + Q' * y[2], 2, 3))
    vals, lvecs, rvecs, _ = svdsolve(pair, (ones(8), ones(5)))
    @test vals ≈ [opnorm([P; Q])]
    @test size.(only(lvecs)) == ((8,), (5,)) && size(only(rvecs)) == (2, 3)
end

@testset "tol is absolute" begin
    @test only(svdsolve(1e5 * laplacian(300); tol=1e-5)[4].normres) <= 1e-5
    @test svdsolve(laplacian(300); maxiter=1, krylovdim=5, verbosity=0)[4].converged == 0
    @test_throws ":SR or :LR" svdsolve(laplacian(5), 1, :LI)
end
