# Finding and opening libritz, on first use.

const INTERFACE = Base.thisminor(pkgversion(@__MODULE__)) # of the C headers that structs.jl mirrors
const LIBRARY_FILES = ["libritz.so.0", "libritz.so"] # a wheel has only the second
const LOADING = ReentrantLock()

libritz::String = ""

# isfile and isdir throw under a folder that is closed to this user, as one on PATH may be.
is_readable(path) = @ccall(access(path::Cstring, 4::Cint)::Cint) == 0
contents(folder) = is_readable(folder) && isdir(folder) ? readdir(folder; join=true) : String[]

"Where `make install` and `pip install` put the library under a prefix."
function library_folders(prefix)
    lib = joinpath(prefix, "lib")
    pythons = filter(startswith("python") ∘ basename, contents(lib))
    packages = [joinpath(python, "$kind-packages", "ritz", "lib") for python in pythons for kind in ("site", "dist")]
    return [lib; joinpath(prefix, "lib64"); joinpath(lib, "$(Sys.ARCH)-linux-gnu"); packages]
end

"The path of the library, or its bare name if only the system's loader knows it, or `nothing`."
function find_library(env=ENV; checkout=dirname(dirname(@__DIR__)))
    isempty(get(env, "RITZ_LIBRARY", "")) || return env["RITZ_LIBRARY"]
    programs = filter(is_readable, joinpath.(filter(isabspath, split(get(env, "PATH", ""), ':')), "ritz"))
    installed = dirname.(dirname.(realpath.(programs)))
    prefixes = [joinpath(checkout, "build"); installed; joinpath(homedir(), ".local"); "/usr/local"]
    for prefix in prefixes, folder in library_folders(prefix), file in LIBRARY_FILES
        is_readable(joinpath(folder, file)) && return joinpath(folder, file)
    end
    name = Libdl.find_library(LIBRARY_FILES)
    return isempty(name) ? nothing : name
end

open_library(::Nothing) = error(
    "Ritz cannot find libritz.so. Run `make` in the checkout that holds this package, or install the library with " *
    "`make install` or `pip install` and put its `ritz` program on PATH, or set RITZ_LIBRARY to its full path.")

function open_library(path)
    # Julia's libblastrampoline exports BLAS's names with nothing behind them, so the library's own must come first.
    handle = Libdl.dlopen(path, Libdl.RTLD_LAZY | Libdl.RTLD_DEEPBIND)
    version = VersionNumber(unsafe_string(ccall(Libdl.dlsym(handle, :ritz_version), Cstring, ())))
    Base.thisminor(version) == INTERFACE ||
        error("$path has version $version, but this package needs $(INTERFACE.major).$(INTERFACE.minor)")
    calm_blas(handle)
    return Libdl.dlpath(handle)
end

"""
The library gets whichever libopenblas.so.0 the process loaded first, and conda's Julia brings the pthreads build. Its
idle threads spin against OpenMP's, so it is held to one. Julia's own BLAS is another library, and keeps its threads.
"""
function calm_blas(handle)
    uses_pthreads = ccall(Libdl.dlsym(handle, :openblas_get_parallel), Cint, ()) == 1
    uses_pthreads && ccall(Libdl.dlsym(handle, :openblas_set_num_threads), Cvoid, (Cint,), 1)
end

"""
    Ritz.library()

The path of the C library in use.
"""
library() = @lock LOADING isempty(libritz) ? (global libritz = open_library(find_library())) : libritz
