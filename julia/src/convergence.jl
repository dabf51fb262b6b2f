# Tolerances as KrylovKit spells them, and the report of a solve.

"A solve ends when its residual is under `max(absolute, relative * scale)`, where each solver has its own scale."
struct Tolerance
    absolute::Float64
    relative::Float64
end

function Tolerance(T::Type, tol, atol, rtol)
    for value in (tol, atol, rtol)
        0 <= something(value, 0) < Inf || throw(ArgumentError("a tolerance is $value, but must be in [0, Inf)"))
    end
    isnothing(tol) || return Tolerance(tol, 0)
    isnothing(atol) && isnothing(rtol) && return Tolerance(0, real(T) == Float64 ? 1e-12 : 1e-5)
    return Tolerance(something(atol, 0), something(rtol, 0))
end

allowed(t::Tolerance, scale) = max(t.absolute, t.relative * scale)

"The library's `rtol` that meets `t` at any scale up to this one. It is never zero, which would mean its default."
relative(t::Tolerance, scale) = clamp(max(t.relative, scale > 0 ? t.absolute / scale : 0.0), eps()^2, 1.0)

"The keywords that most solvers share."
struct Settings
    tolerance::Tolerance
    krylovdim::Union{Nothing,Int}
    max_iterations::Int
    verbosity::Int
    seed::UInt64
end

"A solver's `Report`, with the library's explanation if it stopped short."
struct Ending
    status::Status
    iterations::Int
    bases::Int
    converged::Int
    residual::Float64
    cause::String
end

function Ending(p::Problem, report::Report)
    count!(p, report.applications)
    cause = report.status == OK ? "" : message(p.ctx)
    return Ending(report.status, report.iterations, report.restarts + 1, report.converged, report.residual, cause)
end

function reclassified(e::Ending, status::Status, cause="")
    return Ending(status, e.iterations, e.bases, e.converged, e.residual, cause)
end

"What one call of a solver found: any values, and for each result its error and the scale that the tolerance refers to."
struct Answer
    values::Vector{ComplexF64}
    errors::Vector{Float64}
    scales::Vector{Float64}
    ending::Ending
end

# The size of an operator is guessed from TRIAL_STEPS Krylov steps. A SHORT_SOLVE does better to use up its own steps.
const TRIAL_STEPS = 3
const SHORT_SOLVE = 30

is_short(settings::Settings) = 0 < settings.max_iterations <= SHORT_SOLVE
guess_of_scale(trial::Answer) = 2 * maximum(trial.scales + trial.errors)

"""
Meets an absolute tolerance with `solve(rtol)`, whose own is relative to the size of its answer. That size is guessed
beforehand, and the solve is repeated in the rare case that the guess was too low and an error too large.
"""
function solve_to(solve, t::Tolerance, guess)
    rtol = relative(t, t.absolute > 0 ? guess() : 0.0)
    answer = solve(rtol)
    missed = any(zip(answer.errors, answer.scales)) do (error, scale)
        min(error, rtol * scale) > allowed(t, scale) && rtol > eps()
    end
    return missed && answer.ending.status == OK ? solve(relative(t, maximum(answer.scales))) : answer
end

"How many values, from the first on, have an error that `t` allows."
function count_allowed(t::Tolerance, answer::Answer)
    return something(findfirst(answer.errors .> allowed.(Ref(t), answer.scales)), length(answer.errors) + 1) - 1
end

"The library also passes an error at the level of rounding, whatever the tolerance."
count_converged(t::Tolerance, a::Answer) = a.ending.status == OK ? length(a.errors) : count_allowed(t, a)

"""
    Ritz.ConvergenceInfo

How a solve ended.

- `converged`: how many values, from the first on, met the tolerance; 0 or 1 for `linsolve` and `exponentiate`
- `residual`, `normres`: the residual vector and its norm, or one of each for every value
- `numiter`: Krylov bases built, or iterations of a method that keeps none
- `numops`: vectors that the operator was applied to
- `status`: `:ok`, `:iteration_limit`, `:stagnated`, `:indefinite` or `:breakdown`
"""
struct ConvergenceInfo{S,T}
    converged::Int
    residual::T
    normres::S
    numiter::Int
    numops::Int
    status::Symbol
end

function Base.show(io::IO, info::ConvergenceInfo)
    print(io, "ConvergenceInfo: ", info.status, ", ", info.converged, " converged after ", info.numiter,
          " iterations and ", info.numops, " applications, normres = ")
    show(IOContext(io, :compact => true, :limit => true), info.normres)
end

function conclude(p::Problem, ending::Ending, converged, residual, normres, verbosity; numiter=ending.bases)
    info = ConvergenceInfo(Int(converged), residual, normres, numiter, p.applications[], status_name(ending.status))
    log_ending(ending, info, verbosity)
    return info
end

function log_ending(ending::Ending, @nospecialize(info), verbosity)
    if ending.status != OK
        verbosity >= 1 && @warn ending.cause info
    elseif verbosity >= 2
        @info "Ritz converged" info
    end
end
