# Times some cases of ritz-bench through Julia, for each kind of operator: julia --project=julia julia/bench/run.jl
using LinearAlgebra, SparseArrays
using Ritz

"The spin ring on all 2^sites states."
function heisenberg(sites)
    entries = Tuple{Int,Int,Float64}[]
    for state in 0:2^sites-1, i in 0:sites-1
        bond = 1 << i | 1 << mod(i + 1, sites)
        opposed = count_ones(state & bond) == 1
        push!(entries, (state + 1, state + 1, opposed ? -0.25 : 0.25))
        opposed && push!(entries, (state + 1, (state ⊻ bond) + 1, 0.5))
    end
    return sparse((getindex.(entries, i) for i in 1:3)...)
end

function laplace(m)
    line = sparse(SymTridiagonal(fill(2.0, m), fill(-1.0, m - 1)))
    return kron(line, I(m)) + kron(I(m), line)
end

function median_seconds(call)
    call()
    times = [@elapsed call()]
    while length(times) < 5 || sum(times) < 1
        push!(times, @elapsed call())
    end
    return sort(times)[cld(end, 2)]
end

function run_case(solve, name, A)
    x = randn(size(A, 1))
    operators = ("Operator" => Ritz.Operator(A), "matrix" => A, "function" => v -> A' * v,
                 "in place" => Ritz.Operator((y, v) -> mul!(y, A', v), x; inplace=true))
    for (kind, operator) in operators
        seconds, calls = median_seconds(() -> solve(operator, x)), last(solve(operator, x)).numops
        println(rpad(name, 20), rpad(kind, 10), round(1e3 * seconds; sigdigits=3), " ms, ", calls, " products")
    end
    y = similar(x)
    println(rpad(name, 20), rpad("one mul!", 10), round(1e3 * median_seconds(() -> mul!(y, A', x)); sigdigits=3), " ms")
end

for sites in (12, 16)
    run_case("eigs/heisenberg-$sites", heisenberg(sites)) do A, x
        eigsolve(A, length(x), 1, :SR; ishermitian=true, rtol=1e-10)
    end
end
for m in (32, 512)
    run_case((A, b) -> linsolve(A, b, CG(; rtol=eps(), maxiter=60, verbosity=0)), "cg/laplace-$m", laplace(m))
end
