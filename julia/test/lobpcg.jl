A, B = laplacian(100), spdiagm(1 .+ rand(100))
exact = eigvals(Matrix(A))

@testset "either end" begin
    vals, vecs, info = lobpcg(A, 4; preconditioner=Ritz.ilu(A))
    @test vals ≈ exact[1:4] && A * stack(vecs) ≈ stack(vecs) * Diagonal(vals)
    @test info.converged == 4 && info.numiter < 50
    @test lobpcg(x -> A * x, 100, 2, :LR)[1] ≈ exact[[100, 99]]
    @test lobpcg(x -> A * x, ones(100), 2)[1] ≈ exact[1:2]
end

@testset "a generalised problem" begin
    vals, vecs, info = lobpcg(A, 3; B, preconditioner=cholesky(A), tol=1e-9)
    @test vals ≈ eigvals(Matrix(A), Matrix(B))[1:3]
    @test stack(vecs)' * B * stack(vecs) ≈ I
    @test all(<=(2e-9), info.normres)
end

@testset "constraints and starts" begin
    _, lowest, _ = lobpcg(A, 2)
    @test lobpcg(A, 2; constraints=lowest)[1] ≈ lobpcg(A, 2; constraints=stack(lowest))[1] ≈ exact[3:4]
    @test lobpcg(A, 1; start=complex.(lowest))[1] ≈ exact[1:1]
    @test lobpcg(A, 1; start=ones(100), constraints=lowest[1])[1] ≈ exact[2:2]
    @test lobpcg(X -> A * X + X * A, ones(100, 100), 1; start=lowest[1] * lowest[1]')[1] ≈ 2 * exact[1:1]
    @test (@test_logs (:warn,) lobpcg(A, 2; maxiter=2))[3].converged == 0
    @test_throws "not Hermitian" lobpcg(triu(A), 1)
end
