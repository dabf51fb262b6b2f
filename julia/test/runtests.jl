using LinearAlgebra, Random, SparseArrays, Test
using Ritz

# The tests' own code runs once, so compiling it would take longer than interpreting it.
Base.Experimental.@compiler_options compile = min optimize = 0 infer = false

laplacian(n) = sparse(SymTridiagonal(fill(2.0, n), fill(-1.0, n - 1)))
hermitian(T, n) = (A = randn(T, n, n); A + A')

"A command that runs `code` in a new Julia with this package."
function julia(code; threads=1)
    script = "using Ritz, LinearAlgebra, SparseArrays\n$code"
    return `$(Base.julia_cmd()) --startup-file=no -O0 --threads=$threads --project=$(pkgdir(Ritz)) -e $script`
end

const FILES = ["library", "eigsolve", "svdsolve", "lobpcg", "linsolve", "exponentiate", "operators", "vectors",
               "safety", "devices"]

@testset "Ritz" begin
    @testset "$file" for file in (isempty(ARGS) ? FILES : ARGS)
        Random.seed!(1)
        include("$file.jl")
    end
end
