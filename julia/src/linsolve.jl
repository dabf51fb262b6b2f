"""
    linsolve(f, b, [x₀], [a₀ = 0, a₁ = 1]; keywords...)
    linsolve(f, b, [x₀], algorithm::Union{CG,MINRES,GMRES,BiCGStab,LSMR}, [a₀ = 0, a₁ = 1])

Return `x, info`: the solution of `a₀*x + a₁*f(x) = b`, from the guess `x₀` if there is one, and a
[`Ritz.ConvergenceInfo`](@ref). The method is CG if the system is Hermitian and `isposdef`, MINRES if it is only
Hermitian, least squares by LSMR if it is rectangular, and otherwise GMRES. If `f` and `b` are matrices, all columns are
solved at once.

# Keywords
- `tol`: a bound on the norm of the residual; or `atol` and `rtol`, for `max(atol, rtol * norm(b))`. By default the aim
  is `rtol = 1e-12`, and where rounding prevents that, `sqrt(eps(T))` is accepted
- `krylovdim`, `maxiter`: GMRES's restart length, and a limit of `krylovdim * maxiter` steps. In an algorithm other than
  `GMRES`, `maxiter` counts steps
- `isposdef = false`: a promise about `a₀ + a₁*f`
- `preconditioner`: multiplies by something near the inverse; a `Factorization` divides
- `ishermitian`, `issymmetric`, `verbosity`: as for [`eigsolve`](@ref)
"""
linsolve(f, b, a₀::Number=0, a₁::Number=1; keywords...) = solve_system(f, b, nothing, a₀, a₁, METHOD_AUTO; keywords...)
linsolve(f, b, x₀, a₀::Number=0, a₁::Number=1; keywords...) = solve_system(f, b, x₀, a₀, a₁, METHOD_AUTO; keywords...)

const LinearSolver = Union{CG,MINRES,GMRES,BiCGStab,LSMR}
const METHODS = (CG=METHOD_CG, MINRES=METHOD_MINRES, GMRES=METHOD_GMRES, BiCGStab=METHOD_BICGSTAB, LSMR=METHOD_LSMR)

linsolve(f, b, algorithm::LinearSolver, a₀::Number=0, a₁::Number=1) = linsolve(f, b, nothing, algorithm, a₀, a₁)

function linsolve(f, b, x₀, algorithm::LinearSolver, a₀::Number=0, a₁::Number=1)
    implied = (krylovdim=algorithm isa GMRES ? nothing : 1, ishermitian=algorithm isa Union{CG,MINRES} ? true : nothing)
    return solve_system(f, b, x₀, a₀, a₁, method(algorithm); implied..., algorithm.keywords...)
end

method(::Algorithm{name}) where {name} = METHODS[name]

"`complex(T)` if any of the numbers is complex. They do not change the precision."
widened(T::Type, numbers::Number...) = all(a -> a isa Real, numbers) ? T : complex(T)

"`(a₀ + a₁A) x = b` for each `b` of `rhs`, in the type `T`."
@kwdef struct System
    A::Operator
    preconditioner::Union{Nothing,Operator}
    a₀::ComplexF64
    a₁::ComplexF64
    rhs::Vector{Any}
    guesses::Vector{Any}
    batch::Bool
    T::DataType
    method::LinsolveMethod
    isposdef::Bool
    accepts_rounding::Bool
end

function solve_system(f, b, x₀, a₀, a₁, method; issymmetric=nothing, ishermitian=nothing, isposdef=false,
                      preconditioner=nothing, tol=nothing, atol=nothing, rtol=nothing, krylovdim=nothing,
                      maxiter=nothing, verbosity=1, orth=nothing)
    @nospecialize
    A, M = as_operator(f), as_preconditioner(preconditioner)
    batch = is_batch(A, b)
    rhs, guesses = members(b, batch), members(x₀, batch)
    length(guesses) in (0, length(rhs)) || throw(DimensionMismatch("x₀ and b differ in their number of columns"))
    s = system_spaces(A, M, first(rhs), common_type(guesses))
    system = System(; A, preconditioner=M, a₀, a₁, rhs, guesses, batch, T=widened(s.T, a₀, a₁), method,
                    isposdef, accepts_rounding=all(isnothing, (tol, atol, rtol)))
    settings = Settings(Tolerance(s.T, tol, atol, rtol), krylovdim, step_limit(maxiter, krylovdim), verbosity, 0)
    return solution(system, s, declared_hermitian(s.T, issymmetric, ishermitian), settings)
end

"The spaces of a system, in a type that also suits its preconditioner."
function system_spaces(A::Operator, M, @nospecialize(b), types::Type...)
    s = Spaces(A, b, types...)
    isnothing(M) && return s
    return Spaces(s.domain, s.range, type_for(M, filled(s.domain, one(s.T)), s.T), s.trials)
end

function solution(system::System, s::Spaces, hermitian, settings::Settings)
    return with_problem(system.A, s, hermitian) do unscaled
        p = scaled(unscaled, system.a₁)
        B = gather(p, s.range, system.T, system.rhs)
        X = gather(p, s.domain, system.T, system.guesses, length(system.rhs))
        options = linsolve_options(p, system, B, settings)
        ending, numiter = run_linsolve(p, B.block, X.block, options, system.accepts_rounding)

        R = product(p, X)
        iszero(system.a₀) || combine!(p.ctx, system.a₀, X.block, 1, R.block)
        normres = real(system.T)(norm(combine!(p.ctx, 1, B.block, -1, R.block)))
        info = conclude(p, ending, ending.status == OK, assemble(R, system.batch), normres, settings.verbosity; numiter)
        return assemble(X, system.batch), info
    end
end

function scaled(p::Problem, α::ComplexF64)
    isone(α) && return p
    result = new_handle(p.ctx)
    @call p.ctx ritz_operator_scale(p.A::Handle, α::ComplexF64, result::Ref{Handle})
    return Problem(p.ctx, result[], p.spaces, p.hermitian && isreal(α), p.calls_back, p.applications)
end

function linsolve_options(p::Problem, system::System, B::Columns, settings::Settings)
    (; method, preconditioner), (; domain, T), (; tolerance, krylovdim) = system, p.spaces, settings
    needs_hermitian = p.hermitian && (system.isposdef || method in (METHOD_CG, METHOD_MINRES))
    declared = needs_hermitian ? hermitian_unless_stored(preconditioner) : nothing
    M = bind(p.ctx, preconditioner, Spaces(domain, domain, T, 0), declared)
    rtol = relative(tolerance, tolerance.absolute > 0 ? norm(column_norms(p.ctx, B.block)) : 0.0)
    # For a small system the library's own limit is under KrylovKit's hundred bases.
    default_limit = max(10 * domain.rows, step_limit(100, max(something(krylovdim, 0), 30)))
    return LinsolveOptions(; rtol, method, positive_definite=system.isposdef, preconditioner=M, shift=system.a₀,
                           initial_guess=!isempty(system.guesses), restart=basis_size(krylovdim, 1),
                           max_iterations=settings.max_iterations > 0 ? settings.max_iterations : default_limit,
                           monitoring(p.ctx)...)
end

function run_linsolve(p::Problem, B::Block, X::Block, options::LinsolveOptions, accepts_rounding::Bool)
    report = Ref{Report}()
    @call p.ctx ritz_linsolve(p.A::Handle, B::Block, X::Block, options::Ref{LinsolveOptions}, report::Ref{Report})
    ending = Ending(p, report[])
    if accepts_rounding && ending.status == STAGNATED && ending.residual <= sqrt(eps(real(p.spaces.T)))
        ending = reclassified(ending, OK)
    end
    choice = @ccall libritz.ritz_linsolve_choice(p.A::Handle, options::Ref{LinsolveOptions})::LinsolveMethod
    return ending, choice == METHOD_GMRES ? ending.bases : ending.iterations
end
