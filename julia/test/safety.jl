A, b = laplacian(50) + I, randn(50)
lowest = eigvals(Matrix(A))[1:1]

struct Trouble <: Exception
    identity::Base.RefValue{Int}
end

@testset "an exception comes out unchanged, and nothing is called after it" begin
    for solve in (f -> eigsolve(f, b), f -> linsolve(f, b), f -> exponentiate(f, 1, b), f -> svdsolve((f, f), b),
                  f -> lobpcg(f, b), f -> linsolve(A, b; preconditioner=f), f -> eigsolve(f, b, 1, Ritz.Nearest(0)))
        trouble = Trouble(Ref(0))
        @test_throws trouble solve(x -> (trouble.identity[] += 1) >= 5 ? throw(trouble) : A * x)
        @test trouble.identity[] == 5
    end
    @test linsolve(A, b)[1] ≈ A \ b
end

@testset "a function may keep or change its argument, or reuse its result" begin
    seen, copies, start, result = [], [], copy(b), similar(b)
    eigsolve(x -> (push!(seen, x); push!(copies, copy(x)); A * x), b, 1, :SR)
    @test seen == copies
    @test eigsolve(x -> x .= A * x, start, 1, :SR)[1] ≈ lowest
    @test linsolve(x -> (mul!(result, A, x); fill!(x, NaN); result), start)[1] ≈ A \ b
    @test start == b
end

@testset "solves nest, and survive the garbage collector" begin
    op, calls = Ritz.Operator(A), Ref(0)
    inverse = x -> ((calls[] += 1) == 3 && (GC.gc(); Ritz.trim()); linsolve(op, x)[1])
    @test eigsolve(inverse, b, 1, :LR; ishermitian=true, tol=1e-9)[1] ≈ inv.(lowest)
end

@testset "an Operator's copy lasts as long as it does" begin
    kept() = sum(ctx -> length(ctx.kept), Ritz.IDLE_CONTEXTS)
    use_once() = (linsolve(Ritz.Operator(A), b); nothing)
    Ritz.trim()
    op = Ritz.Operator(A)
    foreach(_ -> linsolve(op, b), 1:3)
    @test kept() == 1
    foreach(_ -> use_once(), 1:3)
    GC.gc()
    @test linsolve(op, b)[1] ≈ A \ b
    GC.@preserve op @test kept() == 1
end

@testset "threads share an Operator, and callbacks may wait for other solves" begin
    @test success(pipeline(julia("""
        A = sparse(SymTridiagonal(fill(3.0, 50), fill(-1.0, 49)))
        op = Ritz.Operator(A)
        inverse(x) = (yield(); fetch(Threads.@spawn linsolve(op, x)[1]))
        tasks = [Threads.@spawn linsolve(inverse, fill(1.0i, 50); tol=1e-9)[1] for i in 1:8]
        GC.gc()
        exit(all(fetch(tasks[i]) ≈ A * fill(i, 50) for i in 1:8) ? 0 : 1)
        """; threads=3); stderr))
end

@testset "Ctrl-C stops a solve that never calls Julia" begin
    @test success(pipeline(julia("""
        Base.exit_on_sigint(false)
        op, x = Ritz.Operator(sparse(SymTridiagonal(fill(2.0, 10^5), fill(-1.0, 10^5 - 1)))), rand(10^5)
        exponentiate(op, 1.0im, x)
        try
            run(`sh -c "sleep 0.5; kill -INT \$(getpid())"`; wait=false)
            exponentiate(op, 1e5im, x)
        catch exception
            exit(exception isa InterruptException && exponentiate(op, 1.0im, x)[2].converged == 1 ? 0 : 1)
        end
        exit(2)
        """); stderr))
end
