"""
    exponentiate(f, t::Number, x; keywords...)
    exponentiate(f, t::Number, x, algorithm::Union{Lanczos,Arnoldi})

Return `y, info`, where `y = exp(t*f) * x`, and `info.normres` estimates its error. For a Schrödinger equation, pass a
Hermitian operator and an imaginary `t`. If `f` and `x` are matrices, all columns are evolved at once.

# Keywords
- `tol`: a bound on the error for each unit of time, and on the whole error; or `atol` and `rtol`, for a whole error of
  `max(atol, rtol * norm(y))`. Default: `rtol = 1e-12`
- `krylovdim`, `maxiter`, `ishermitian`, `issymmetric`, `verbosity`: as for [`eigsolve`](@ref)
"""
function exponentiate(f, t::Number, x; issymmetric=nothing, ishermitian=nothing, tol=nothing, atol=nothing,
                      rtol=nothing, krylovdim=nothing, maxiter=nothing, verbosity=1, orth=nothing, eager=false)
    @nospecialize
    A = as_operator(f)
    s = Spaces(A, first(members(x, is_batch(A, x))))
    tolerance = Tolerance(s.T, isnothing(tol) || abs(t) >= 1 ? tol : tol * abs(t), atol, rtol)
    settings = Settings(tolerance, krylovdim, step_limit(maxiter, krylovdim), verbosity, 0)
    return evolve(A, s, declared_hermitian(s.T, issymmetric, ishermitian), ComplexF64(t), widened(s.T, t), x, settings)
end

exponentiate(f, t::Number, x, algorithm::Union{Lanczos,Arnoldi}) = exponentiate(f, t, x; keywords(algorithm)...)

function evolve(A::Operator, s::Spaces, hermitian, t::ComplexF64, T::DataType, @nospecialize(x), settings::Settings)
    batch = is_batch(A, x)::Bool
    vectors = members(x, batch)::Vector{Any}
    return with_problem(A, s, hermitian) do p
        X, Y = gather(p, s.range, s.T, vectors), Columns(p, s.range, T, length(vectors))
        answer = solve_to(settings.tolerance, () -> 2 * norm(column_norms(p.ctx, X.block))) do rtol
            options = ExponentiateOptions(; rtol, settings.max_iterations, basis_size=basis_size(settings.krylovdim, 2),
                                          monitoring(p.ctx)...)
            run_exponentiate(p, t, X.block, Y.block, options)
        end
        error, converged = real(T)(only(answer.errors)), answer.ending.status == OK
        return assemble(Y, batch), conclude(p, answer.ending, converged, zero(error), error, settings.verbosity)
    end
end

function run_exponentiate(p::Problem, t::ComplexF64, X::Block, Y::Block, options::ExponentiateOptions)
    report = Ref{Report}()
    @call p.ctx ritz_exponentiate(p.A::Handle, t::ComplexF64, X::Block, Y::Block, options::Ref{ExponentiateOptions},
                                  report::Ref{Report})
    ending = Ending(p, report[])
    scale = norm(column_norms(p.ctx, Y))
    return Answer([], [ending.residual * scale], [scale], ending)
end
