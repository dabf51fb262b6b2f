"""
    lobpcg(A::AbstractMatrix, [howmany = 1, which = :SR, T = eltype(A)]; keywords...)
    lobpcg(f, n::Int, [howmany = 1, which = :SR, T = Float64]; keywords...)
    lobpcg(f, x₀, [howmany = 1, which = :SR]; keywords...)

Return `vals, vecs, info`, as [`eigsolve`](@ref) does, for the smallest (`:SR`) or largest (`:LR`) eigenvalues of `A*x =
λ*B*x`. `A` must be Hermitian, and a function is taken to be. The vectors are orthonormal in the inner product of `B`.

# Keywords
- `B`: Hermitian and positive definite. Default: the identity
- `preconditioner`: multiplies by something near the inverse of `A`; a `Factorization` divides
- `start`: a vector, a list of them or the columns of a matrix, in place of `x₀`. Any beyond `howmany` speed up the rest
- `constraints`: likewise, vectors to which the results stay orthogonal, such as earlier eigenvectors
- `tol`: a bound on `norm(A*x - λ*B*x) / norm(B*x)`; or `atol` and `rtol`. Default: `rtol = eps(T)^(2/3)`, or rounding
- `maxiter`: the most iterations
- `verbosity`, `seed`: as for `eigsolve`
"""
function lobpcg(f, arguments...; B=nothing, preconditioner=nothing, start=nothing, constraints=nothing, tol=nothing,
                atol=nothing, rtol=nothing, maxiter=nothing, verbosity=1, seed=0)
    @nospecialize
    A, mass, M = as_operator(f), as_operator(B), as_preconditioner(preconditioner)
    (; x₀) = request = read_request(A, :SR, arguments)
    guesses, fixed = listed(something(start, request.is_start ? Any[x₀] : []), x₀), listed(constraints, x₀)
    T = working_type(entry_type(A), common_type(Any[x₀, guesses..., fixed...]))
    s = Spaces(A, x₀, type_for(mass, x₀, T), type_for(M, x₀, T))
    settings = Settings(Tolerance(s.T, tol, atol, rtol), nothing, step_limit(maxiter, 1), verbosity, seed)
    return block_eigenpairs(Pencil(A, mass, M, guesses, fixed, all(isnothing, (tol, atol, rtol))), s, request, settings)
end

listed(vectors, _) = collect(Any, something(vectors, ()))
listed(X::AbstractArray{<:Number}, x₀) = members(X, X isa AbstractMatrix && x₀ isa AbstractVector)

struct Pencil
    A::Operator
    B::Union{Nothing,Operator}
    preconditioner::Union{Nothing,Operator}
    guesses::Vector{Any}
    constraints::Vector{Any}
    accepts_rounding::Bool
end

function block_eigenpairs(pencil::Pencil, s::Spaces, request::Request, settings::Settings)
    return with_problem(pencil.A, s, hermitian_unless_stored(pencil.A)) do p
        X = gather(p, s.range, s.T, pencil.guesses, max(request.howmany, length(pencil.guesses)))
        options = lobpcg_options(p, pencil, request, settings)
        answer, found = run_lobpcg(p, X.block, options), first(X, request.howmany)
        values, converged = real_vector(p, real(answer.values)), count_converged(settings.tolerance, answer)
        residual, normres = residuals(p, values, found, isnothing(pencil.B) ? found : product(p, found, options.B))
        info = conclude(p, answer.ending, converged, residual, normres, settings.verbosity;
                        numiter=answer.ending.iterations)
        return values, scatter(found), info
    end
end

function lobpcg_options(p::Problem, pencil::Pencil, request::Request, settings::Settings)
    s, (; tolerance, max_iterations, seed) = p.spaces, settings
    companion(M) = bind(p.ctx, M, s, hermitian_unless_stored(M))
    constraints = isempty(pencil.constraints) ? Block() : gather(p, s.range, s.T, pencil.constraints).block
    # Only the library's own default has a floor at the level of rounding.
    rtol = pencil.accepts_rounding ? 0.0 : relative(tolerance, 0)
    return LobpcgOptions(; which=real_end(request.which), wanted=request.howmany, warm_start=!isempty(pencil.guesses),
                         B=companion(pencil.B), preconditioner=companion(pencil.preconditioner), constraints, rtol,
                         atol=tolerance.absolute, max_iterations, seed, monitoring(p.ctx)...)
end

function run_lobpcg(p::Problem, X::Block, options::LobpcgOptions)
    values, errors, report = zeros(X.cols), zeros(X.cols), Ref{Report}()
    @call p.ctx ritz_lobpcg(p.A::Handle, X::Block, values::Ptr{Float64}, errors::Ptr{Float64},
                            options::Ref{LobpcgOptions}, report::Ref{Report})
    wanted = 1:options.wanted
    return Answer(values[wanted], errors[wanted], abs.(values[wanted]), Ending(p, report[]))
end
