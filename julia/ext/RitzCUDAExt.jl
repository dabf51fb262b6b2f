module RitzCUDAExt

using CUDA: CUDA, CuArray, CuPtr
using Ritz: Ritz

struct GPU <: Ritz.Device
    ordinal::Int
end

# As in CUDA.jl itself, work runs on the task's device. Taking an array's pointer checks that it is reachable from
# there, and waits if another stream used it last.
Ritz.device(::CuArray) = GPU(CUDA.deviceid(CUDA.device()))
Ritz.address(::GPU, x) = Ptr{Cvoid}(UInt(pointer(x)))

Ritz.device_name(gpu::GPU) = "cuda:$(gpu.ordinal)"
Ritz.current_stream(::GPU) = (CUDA.stream(), Ptr{Cvoid}(CUDA.stream().handle))
Ritz.allocate(::GPU, ::Type{T}, dims::Dims) where {T} = CuArray{T}(undef, dims)

function Ritz.borrow(::GPU, ::Type{T}, address::Ptr{Cvoid}, length::Int) where {T}
    return unsafe_wrap(CuArray{T,1,CUDA.DeviceMemory}, CuPtr{T}(UInt(address)), (length,))
end

end
