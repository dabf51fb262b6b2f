"""
Krylov solvers for GPUs and CPUs, with KrylovKit's call forms: [`eigsolve`](@ref), [`linsolve`](@ref),
[`exponentiate`](@ref), [`svdsolve`](@ref) and [`lobpcg`](@ref). The work is done by the C library libritz.
"""
module Ritz

using Libdl: Libdl
using LinearAlgebra
using SparseArrays

# Operators and vectors have any type, and are looked at only a few times in a solve. Inferring every method that might
# apply would cost seconds of compilation to save nanoseconds.
Base.Experimental.@max_methods 1

export eigsolve, linsolve, exponentiate, svdsolve, lobpcg
export Lanczos, Arnoldi, GKL, CG, MINRES, GMRES, BiCGStab, LSMR, EigSorter

include("library.jl")
include("structs.jl")
include("devices.jl")
include("context.jl")
include("blocks.jl")
include("vectors.jl")
include("operators.jl")
include("matrices.jl")
include("callbacks.jl")
include("problem.jl")
include("arguments.jl")
include("convergence.jl")
include("eigsolve.jl")
include("svdsolve.jl")
include("lobpcg.jl")
include("linsolve.jl")
include("exponentiate.jl")
include("precompile.jl")

end
