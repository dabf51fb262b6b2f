"""
    svdsolve(A::AbstractMatrix, [howmany = 1, which = :LR, T = eltype(A)]; keywords...)
    svdsolve(f, m::Int, [howmany = 1, which = :LR, T = Float64]; keywords...)
    svdsolve(f, x₀, [howmany = 1, which = :LR]; keywords...)
    svdsolve(f, x₀, howmany, which, algorithm::GKL)

Return `vals, lvecs, rvecs, info`: the largest (`:LR`) or smallest (`:SR`) singular values, `Vector`s of their left and
right vectors, and a [`Ritz.ConvergenceInfo`](@ref).

`f` is a tuple of the map and its adjoint, or a function `f(x, flag)` that applies the map for `Val(false)` and the
adjoint for `Val(true)`. `x₀` shows what a left vector looks like, and `m` is its length; the start is always random.

The keywords are `tol`, `atol`, `rtol`, `krylovdim`, `maxiter`, `verbosity` and `seed`, as for [`eigsolve`](@ref).
"""
function svdsolve(f, arguments...; tol=nothing, atol=nothing, rtol=nothing, krylovdim=nothing, maxiter=nothing,
                  verbosity=1, seed=0, orth=nothing, eager=false)
    @nospecialize
    A = with_adjoint(as_operator(f))
    request = read_request(A, :LR, arguments)
    s = Spaces(A, request.x₀)
    settings = Settings(Tolerance(s.T, tol, atol, rtol), krylovdim, step_limit(maxiter, krylovdim), verbosity, seed)
    return singular_triplets(A, s, request, settings)
end

function svdsolve(f, x₀, howmany::Integer, which::Selector, algorithm::GKL)
    return svdsolve(f, x₀, howmany, which; algorithm.keywords...)
end

"Splits a lone function, which takes a flag, into the map and its adjoint."
function with_adjoint(A::Operator)
    A.action isa Calls && isnothing(A.action.adjoint) && !A.is_reused || return A
    f = A.action.forward
    return as_operator((x -> f(x, Val(false)), y -> f(y, Val(true))))
end

function singular_triplets(A::Operator, s::Spaces, request::Request, settings::Settings)
    k, smallest, (; tolerance, max_iterations, seed) = request.howmany, real_end(request.which) == SMALLEST, settings
    basis = basis_size(settings.krylovdim, k + 4)
    T = A.action isa Entries && entry_type(A) <: Real ? real(s.T) : s.T
    return with_problem(A, s, A.action isa Entries ? nothing : A.ishermitian === true) do p
        U, V = Columns(p, s.range, T, k), Columns(p, s.domain, T, k)
        answer = solve_to(tolerance, () -> is_short(settings) ? Inf : operator_norm(p)) do rtol
            options = SvdsolveOptions(; smallest, rtol, max_iterations, basis_size=basis, seed, monitoring(p.ctx)...)
            run_svdsolve(p, k, U.block, V.block, options)
        end
        values = real_vector(p, answer.scales)
        left, right, converged = first(U, length(values)), first(V, length(values)), count_converged(tolerance, answer)
        info = conclude(p, answer.ending, converged, residuals(p, values, right, left)..., settings.verbosity)
        return values, scatter(left), scatter(right), info
    end
end

function run_svdsolve(p::Problem, k::Int, left::Block, right::Block, options::SvdsolveOptions)
    values, errors, report = root(p.ctx, zeros(k)), root(p.ctx, zeros(k)), Ref{Report}()
    triplets = Ref(SingularTriplets(pointer(values), pointer(errors), left, right, 0))
    @call p.ctx ritz_svdsolve(p.A::Handle, k::Int64, triplets::Ref{SingularTriplets}, options::Ref{SvdsolveOptions},
                              report::Ref{Report})
    resize!(values, triplets[].count)
    return Answer(values, resize!(errors, length(values)), values, Ending(p, report[]))
end

"A generous guess from a few steps."
function operator_norm(p::Problem)
    options = SvdsolveOptions(; max_iterations=TRIAL_STEPS, basis_size=8, fixed_budget=true, monitoring(p.ctx)...)
    return guess_of_scale(run_svdsolve(p, 1, Block(), Block(), options))
end
