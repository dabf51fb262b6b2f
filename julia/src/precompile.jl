# Small solves while the package is precompiled, so that a session's first solve need not wait for the compiler.

function warm_up()
    A = sparse(SymTridiagonal(fill(2.0, 8), fill(-1.0, 7)))
    for T in (Float64, ComplexF64), f in (T.(A), Matrix{T}(A), x -> A * x)
        x = ones(T, 8)
        eigsolve(f, x, 1, :SR; tol=1e-8)
        linsolve(f, x)
        exponentiate(f, 0.1im, x)
    end
    eigsolve(Operator(A), 1, :SR)
    svdsolve(A, 1)
    lobpcg(A, 1)
end

if ccall(:jl_generating_output, Cint, ()) == 1
    try
        warm_up()
    catch exception # a missing or broken library is reported by the first real solve
        @debug "Ritz was precompiled without its library" exception
    finally
        trim()
        global libritz = ""
    end
end
