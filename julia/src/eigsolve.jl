"""
    eigsolve(A::AbstractMatrix, [howmany = 1, which = :LM, T = eltype(A)]; keywords...)
    eigsolve(f, n::Int, [howmany = 1, which = :LM, T = Float64]; keywords...)
    eigsolve(f, x₀, [howmany = 1, which = :LM]; keywords...)
    eigsolve(f, x₀, howmany, which, algorithm::Union{Lanczos,Arnoldi})

Return `vals, vecs, info`: eigenvalues with their multiplicity, the wanted end first, a `Vector` of unit eigenvectors,
and a [`Ritz.ConvergenceInfo`](@ref). The values are real if the operator is Hermitian; otherwise values and vectors are
complex, and a real operator's conjugate pair is never split.

`which` is `:LM`, `:SM`, `:LR`, `:SR`, `:LI`, `:SI`, an [`EigSorter`](@ref) or [`Ritz.Nearest`](@ref).

# Keywords
- `tol`: a bound on `norm(A*x - λ*x)`; or `atol` and `rtol`, for `max(atol, rtol * abs(λ))`. Default: `rtol = 1e-12`
- `krylovdim`, `maxiter`: the size of the basis, and a limit of `krylovdim * maxiter` steps
- `ishermitian`, `issymmetric`: found from the entries of a matrix, and `false` for a function
- `search = true`: look for better values that `x₀` lacks, and for copies of repeated ones. Without that, the solve
  takes fewer steps and stays within the symmetry sector of `x₀`
- `verbosity = 1`: 0 is silent, 1 warns if the solve stops short, 2 always reports
- `seed = 0`: of the random vectors
"""
function eigsolve(f, arguments...; issymmetric=nothing, ishermitian=nothing, tol=nothing, atol=nothing, rtol=nothing,
                  krylovdim=nothing, maxiter=nothing, search=true, verbosity=1, seed=0, orth=nothing, eager=false)
    @nospecialize
    A = as_operator(f)
    request = read_request(A, :LM, arguments)
    s = Spaces(A, request.x₀)
    settings = Settings(Tolerance(s.T, tol, atol, rtol), krylovdim, step_limit(maxiter, krylovdim), verbosity, seed)
    return eigenpairs(A, s, declared_hermitian(s.T, issymmetric, ishermitian), request, settings, search)
end

function eigsolve(f, x₀, howmany::Integer, which::Selector, algorithm::Union{Lanczos,Arnoldi})
    return eigsolve(f, x₀, howmany, which; keywords(algorithm)...)
end

function eigsolve(A, howmany::Integer, which::Selector, algorithm::Union{Lanczos,Arnoldi})
    return eigsolve(A, howmany, which; keywords(algorithm)...)
end

function eigenpairs(A::Operator, s::Spaces, hermitian, request::Request, settings::Settings, search::Bool)
    k, which, (; tolerance, max_iterations, seed) = request.howmany, Which(request.which), settings
    target = ComplexF64(which == NEAREST ? request.which.target : 0)
    # A real basis holds conjugate pairs whole, and the library wants four spare columns.
    basis = basis_size(settings.krylovdim, (which in (LARGEST_IMAGINARY, SMALLEST_IMAGINARY) ? 2k : k + 1) + 4)
    return with_problem(A, s, hermitian) do p
        start = request.is_start ? gather(p, s.range, s.T, Any[request.x₀]).block : Block()
        X = p.hermitian ? Columns(p, s.range, s.T, k) : Columns(p, s.range, complex(s.T), k + 1)
        answer = solve_to(tolerance, () -> is_short(settings) ? Inf : spectral_radius(p)) do rtol
            options = EigsolveOptions(; which, target, rtol, max_iterations, basis_size=basis, start, seed,
                                      fixed_budget=!search, monitoring(p.ctx)...)
            pairs = run_eigsolve(p, k, X.block, options)
            search ? pairs : judged(pairs, k, tolerance)
        end
        found = first(X, length(answer.values))
        values = p.hermitian ? real_vector(p, real(answer.values)) : convert(Vector{complex(s.T)}, answer.values)
        converged = count_converged(tolerance, answer)
        info = conclude(p, answer.ending, converged, residuals(p, values, found)..., settings.verbosity)
        return values, scatter(found), info
    end
end

"The library skips its search only on a fixed budget, where it reports success however far it got."
function judged(a::Answer, k::Int, tolerance::Tolerance)
    max(a.ending.converged, count_allowed(tolerance, a)) >= max(k, length(a.values)) && return a
    cause = "eigsolve: not converged after $(a.ending.iterations) steps"
    return Answer(a.values, a.errors, a.scales, reclassified(a.ending, ITERATION_LIMIT, cause))
end

function run_eigsolve(p::Problem, k::Int, vectors::Block, options::EigsolveOptions)
    room = max(k, vectors.cols)
    values, errors, report = root(p.ctx, zeros(ComplexF64, room)), root(p.ctx, zeros(room)), Ref{Report}()
    pairs = Ref(Eigenpairs(; values=pointer(values), residuals=pointer(errors), vectors, room))
    @call p.ctx ritz_eigsolve(p.A::Handle, k::Int64, pairs::Ref{Eigenpairs}, options::Ref{EigsolveOptions},
                              report::Ref{Report})
    resize!(values, pairs[].count)
    return Answer(values, resize!(errors, length(values)), abs.(values), Ending(p, report[]))
end

"A generous guess from a few steps."
function spectral_radius(p::Problem)
    options = EigsolveOptions(; which=LARGEST_MAGNITUDE, max_iterations=TRIAL_STEPS, basis_size=8, fixed_budget=true,
                              monitoring(p.ctx)...)
    return guess_of_scale(run_eigsolve(p, 1, Block(), options))
end
