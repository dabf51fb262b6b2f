# Finding and opening libritz, on first use.

"The major and minor version of the C interface that structs.jl mirrors."
const INTERFACE = v"0.1"
const LIBRARY_FILES = ["libritz.so.0", "libritz.so"] # a wheel has only the second
const LOADING = ReentrantLock()

libritz::String = ""

subfolders(folder) = isdir(folder) ? filter(isdir, readdir(folder; join=true)) : String[]

"Where `make install` and `pip install` put the library under a prefix."
function library_folders(prefix)
    lib = joinpath(prefix, "lib")
    pythons = filter(startswith("python") ∘ basename, subfolders(lib))
    packages = [joinpath(python, kind, "ritz", "lib") for python in pythons for kind in ("site-packages", "dist-packages")]
    return [lib; joinpath(prefix, "lib64"); joinpath(lib, "$(Sys.ARCH)-linux-gnu"); packages]
end

"The path of the library, or its bare name if only the system's loader knows it, or `nothing`."
function find_library(env=ENV; checkout=dirname(dirname(@__DIR__)))
    isempty(get(env, "RITZ_LIBRARY", "")) || return env["RITZ_LIBRARY"]
    programs = filter(isfile, joinpath.(filter(isabspath, split(get(env, "PATH", ""), ':')), "ritz"))
    prefixes = [joinpath(checkout, "build"); dirname.(dirname.(realpath.(programs))); joinpath(homedir(), ".local"); "/usr/local"]
    for prefix in prefixes, folder in library_folders(prefix), file in LIBRARY_FILES
        isfile(joinpath(folder, file)) && return joinpath(folder, file)
    end
    name = Libdl.find_library(LIBRARY_FILES)
    return isempty(name) ? nothing : name
end

open_library(::Nothing) = error(
    "Ritz cannot find libritz.so. Run `make` in the checkout that holds this package, or install the library with " *
    "`make install` or `pip install` and put its `ritz` program on PATH, or set RITZ_LIBRARY to the library's full path.")

function open_library(path)
    # Julia's libblastrampoline exports BLAS's names with nothing behind them. Deep binding finds the library's own first.
    handle = Libdl.dlopen(path, Libdl.RTLD_LAZY | Libdl.RTLD_DEEPBIND)
    version = VersionNumber(unsafe_string(ccall(Libdl.dlsym(handle, :ritz_version), Cstring, ())))
    Base.thisminor(version) == INTERFACE ||
        error("$path has version $version, but this package needs $(INTERFACE.major).$(INTERFACE.minor)")
    return Libdl.dlpath(handle)
end

"""
    Ritz.library()

The path of the C library in use.
"""
library() = @lock LOADING isempty(libritz) ? (global libritz = open_library(find_library())) : libritz
