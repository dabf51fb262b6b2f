# What the package needs to know of an array type. ext/RitzCUDAExt.jl fills in the same functions for CuArray.

abstract type Device end
struct Host <: Device end

"The array that is left when all wrappers and views are taken off."
storage(x::AbstractArray) = parent(x) !== x && parent(x) isa AbstractArray ? storage(parent(x)) : x

"The `Device` that holds an array's entries."
device(x::AbstractArray) = storage(x) === x ? Host() : device(storage(x))

"The library's name for a device."
device_name(::Host) = "cpu"

"The current task's stream, as an object that keeps it alive, and the library's handle of it."
current_stream(::Host) = (nothing, C_NULL)

"An uninitialised dense array."
allocate(::Host, ::Type{T}, dims::Dims) where {T} = Array{T}(undef, dims)

"The address of a dense array on the device, ready for work on the current stream."
address(::Host, x) = Ptr{Cvoid}(pointer(x))

"A dense vector over memory that it does not own."
borrow(::Host, ::Type{T}, address::Ptr{Cvoid}, length::Int) where {T} = unsafe_wrap(Array, Ptr{T}(address), length)
