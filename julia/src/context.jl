# A context is for one thread at a time, so each solve takes an idle one for itself. Solves on other tasks, or inside a
# callback, take others and never wait. Only the holder of a context frees what is in it, so there are no finalizers.

"A failure in the library other than a bad argument. `status` is `:not_finite`, `:out_of_memory` and so on."
struct RitzError <: Exception
    status::Symbol
    message::String
end

Base.showerror(io::IO, e::RitzError) = print(io, "RitzError: ", e.message)

"A context's copy of a reusable `Operator`, which lasts as long as its owner."
struct Kept
    owner::WeakRef
    variant::Tuple{ScalarType,Union{Nothing,Bool}} # its type, and what it was declared to be
    handle::Handle
    bytes::Int
end

@kwdef mutable struct Context
    const device::Device
    handle::Handle = C_NULL
    stream::Any = nothing # must outlive the library's move to the next one
    const kept::Vector{Kept} = Kept[]
    collect_at::Int = 2^28 # kept bytes that call for a garbage collection

    # These last for one solve.
    const operators::Vector{Base.RefValue{Handle}} = Base.RefValue{Handle}[]
    const roots::Vector{Any} = [] # all that the library has pointers into
    exception::Union{Nothing,Some{Any}} = nothing # from a callback
end

const IDLE_CONTEXTS = Context[]
const IDLE_LOCK = ReentrantLock()

"Keeps `x` from the garbage collector until the solve ends."
root(ctx::Context, x) = (push!(ctx.roots, x); x)

message(ctx::Context) = unsafe_string(@ccall libritz.ritz_message(ctx.handle::Handle)::Cstring)

function check(ctx::Context, status::Status)
    isnothing(ctx.exception) || throw(something(ctx.exception))
    has_answer(status) && return status
    throw(status == INVALID_ARGUMENT ? ArgumentError(message(ctx)) : RitzError(status_name(status), message(ctx)))
end

"Calls a function of the library and checks its status. Ctrl-C is held back, since it must not unwind C's frames."
macro call(ctx, call)
    typed = :(libritz.$(call.args[1])($(call.args[2:end]...))::Status)
    return esc(:(check($ctx, disable_sigint(() -> @ccall $typed))))
end

"Runs `f` from inside the library, where Ctrl-C and exceptions are saved until C has returned. Zero means success."
function guarded(f, ctx::Context)
    try
        isnothing(ctx.exception) && reenable_sigint(f)
    catch exception
        ctx.exception = Some{Any}(exception)
        @debug "A callback failed" exception = (exception, catch_backtrace())
    end
    return Cint(!isnothing(ctx.exception))
end

# Every solve has this monitor. It lets Ctrl-C in, and the garbage collections of other threads.
poll(ctx::Context, ::Ptr{Cvoid}) = guarded(GC.safepoint, ctx)
function monitoring(ctx::Context)
    return (monitor=@cfunction(poll, Cint, (Ref{Context}, Ptr{Cvoid})), monitor_user=pointer_from_objref(ctx))
end

destroy_operator(handle::Handle) = @ccall libritz.ritz_operator_destroy(handle::Handle)::Cvoid

function destroy(ctx::Context)
    foreach(kept -> destroy_operator(kept.handle), ctx.kept)
    @ccall libritz.ritz_context_destroy(ctx.handle::Handle)::Cvoid
end

function create_context(device::Device)
    library()
    ctx, name, handle = Context(; device), device_name(device), Ref(C_NULL)
    options = ContextOptions(; device=pointer(name))
    GC.@preserve name begin
        status = @ccall libritz.ritz_context_create(options::Ref{ContextOptions}, handle::Ref{Handle})::Status
    end
    ctx.handle = handle[]
    ctx.handle == C_NULL && throw(OutOfMemoryError())
    try
        check(ctx, status)
    catch
        destroy(ctx)
        rethrow()
    end
    return ctx
end

function acquire(device::Device)
    @lock IDLE_LOCK begin
        latest = findlast(ctx -> ctx.device == device, IDLE_CONTEXTS)
        isnothing(latest) || return popat!(IDLE_CONTEXTS, latest)
    end
    return create_context(device)
end

function release(ctx::Context)
    foreach(handle -> destroy_operator(handle[]), ctx.operators)
    empty!(ctx.operators)
    empty!(ctx.roots)
    ctx.exception = nothing
    drop_orphans(ctx)
    @lock IDLE_LOCK push!(IDLE_CONTEXTS, ctx)
end

function drop_orphans(ctx::Context)
    filter!(ctx.kept) do kept
        is_orphan = isnothing(kept.owner.value)
        is_orphan && destroy_operator(kept.handle)
        return !is_orphan
    end
end

kept_bytes(ctx::Context) = sum(kept -> kept.bytes, ctx.kept; init=0)

"The garbage collector cannot see the library's memory, so it is asked to look for orphans whenever that has doubled."
function make_room(ctx::Context)
    kept_bytes(ctx) > ctx.collect_at || return
    GC.gc()
    disable_sigint(() -> drop_orphans(ctx))
    ctx.collect_at = max(ctx.collect_at, 2 * kept_bytes(ctx))
end

"Calls `f` with a context of its own, whose work goes on the current task's stream."
function with_context(f, device::Device)
    ctx, task = acquire(device), current_task()
    was_sticky = task.sticky
    try
        task.sticky = true # a callback that yields must not carry C's frames to another thread
        stream, handle = current_stream(device)
        @call ctx ritz_context_set_stream(ctx.handle::Handle, handle::Handle)
        ctx.stream = stream
        return f(ctx)
    finally
        task.sticky = was_sticky
        disable_sigint(() -> release(ctx))
    end
end

"""
    Ritz.trim()

Free all memory that the library holds for solves that are not running. An `Operator` is built again when next used.
"""
function trim()
    disable_sigint() do
        foreach(destroy, @lock IDLE_LOCK splice!(IDLE_CONTEXTS, eachindex(IDLE_CONTEXTS)))
    end
end
