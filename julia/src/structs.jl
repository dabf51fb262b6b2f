# The types of include/ritz, field for field. test/library.jl checks them against the headers.

const Handle = Ptr{Cvoid}

@enum ScalarType::Cint F64 C128 F32 C64
@enum Which::Cint SMALLEST LARGEST LARGEST_MAGNITUDE SMALLEST_MAGNITUDE LARGEST_IMAGINARY SMALLEST_IMAGINARY NEAREST
@enum LinsolveMethod::Cint METHOD_AUTO METHOD_CG METHOD_MINRES METHOD_BICGSTAB METHOD_GMRES METHOD_LSMR
@enum Status::Cint begin
    OK; ITERATION_LIMIT; STAGNATED; INDEFINITE; CANCELLED; BREAKDOWN
    INVALID_ARGUMENT = 16; NOT_FINITE; CALLBACK_FAILED; BAD_FILE; IO_ERROR; OUT_OF_MEMORY; NO_DEVICE; DEVICE_FAULT
    LAPACK_FAILED
end

ScalarType(::Type{Float64}) = F64
ScalarType(::Type{ComplexF64}) = C128
ScalarType(::Type{Float32}) = F32
ScalarType(::Type{ComplexF32}) = C64

has_answer(status::Status) = status < INVALID_ARGUMENT
status_name(status::Status) = Symbol(lowercase(string(status)))

@kwdef struct Block
    data::Ptr{Cvoid} = C_NULL
    rows::Int64 = 0
    cols::Int64 = 0
    stride::Int64 = 0
    type::ScalarType = F64
end

@kwdef struct ContextOptions
    device::Ptr{UInt8}
    stream::Handle = C_NULL
    max_memory::Csize_t = 0
    max_idle_memory::Csize_t = 0
    job_bytes::Csize_t = 0
    threads::Cint = 0
    max_rhs::Int64 = 0
end

struct Csr
    type::ScalarType
    rows::Int64
    cols::Int64
    row_start::Ptr{Cvoid}
    columns::Ptr{Cvoid}
    values::Ptr{Cvoid}
    int32_indices::Bool
end

@kwdef struct Callback
    apply::Ptr{Cvoid}
    user::Ptr{Cvoid}
    type::ScalarType
    rows::Int64
    cols::Int64
    hermitian::Bool
    capturable::Bool = false
    apply_adjoint::Ptr{Cvoid}
    apply_single::Ptr{Cvoid} = C_NULL
end

struct OperatorInfo
    type::ScalarType
    rows::Int64
    cols::Int64
    hermitian::Bool
end

struct Report
    status::Status
    iterations::Int64
    applications::Int64
    restarts::Int64
    converged::Int64
    residual::Float64
    batches::Int64
end

@kwdef struct EigsolveOptions
    which::Which
    rtol::Float64 = 0
    max_iterations::Int64 = 0
    basis_size::Int64 = 0
    start::Block = Block()
    seed::UInt64 = 0
    fixed_budget::Bool = false
    monitor::Ptr{Cvoid}
    monitor_user::Ptr{Cvoid}
    target::ComplexF64 = 0
    mass::Handle = C_NULL
    inverse::Handle = C_NULL
    inner::Ptr{Cvoid} = C_NULL
    block_size::Int64 = 0
    chebyshev_degree::Int64 = 0
end

@kwdef struct Eigenpairs
    values::Ptr{ComplexF64}
    residuals::Ptr{Float64}
    vectors::Block
    room::Int64
    count::Int64 = 0
    left_vectors::Block = Block()
    schur_vectors::Block = Block()
    schur_form::Ptr{ComplexF64} = C_NULL
    schur_count::Int64 = 0
end

@kwdef struct SvdsolveOptions
    smallest::Bool = false
    rtol::Float64 = 0
    max_iterations::Int64 = 0
    basis_size::Int64 = 0
    seed::UInt64 = 0
    fixed_budget::Bool = false
    monitor::Ptr{Cvoid}
    monitor_user::Ptr{Cvoid}
    start::Block = Block()
end

struct SingularTriplets
    values::Ptr{Float64}
    residuals::Ptr{Float64}
    left::Block
    right::Block
    count::Int64
end

@kwdef struct LobpcgOptions
    which::Which
    B::Handle
    wanted::Int64
    rtol::Float64
    atol::Float64
    max_iterations::Int64
    preconditioner::Handle
    precondition::Ptr{Cvoid} = C_NULL
    precondition_user::Ptr{Cvoid} = C_NULL
    constraints::Block
    warm_start::Bool
    trust_start::Bool = false
    seed::UInt64
    fixed_budget::Bool = false
    monitor::Ptr{Cvoid}
    monitor_user::Ptr{Cvoid}
    sampled_monitor::Bool = true
end

@kwdef struct LinsolveOptions
    rtol::Float64
    max_iterations::Int64
    preconditioner::Handle
    initial_guess::Bool
    fixed_budget::Bool = false
    monitor::Ptr{Cvoid}
    monitor_user::Ptr{Cvoid}
    columns::Ptr{Cvoid} = C_NULL
    shift::ComplexF64
    mixed_precision::Bool = false
    deflation::Block = Block()
    method::LinsolveMethod
    positive_definite::Bool
    restart::Int64
    flexible::Bool = false
    damping::Float64 = 0
    sampled_monitor::Bool = true
    monitor_x::Bool = false
    half_precision::Bool = false
end

@kwdef struct ExponentiateOptions
    rtol::Float64
    phi::Cint = 0
    max_iterations::Int64
    basis_size::Int64
    fixed_budget::Bool = false
    monitor::Ptr{Cvoid}
    monitor_user::Ptr{Cvoid}
    columns::Ptr{Cvoid} = C_NULL
end
