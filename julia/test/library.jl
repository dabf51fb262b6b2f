c_name(T) = "ritz" * lowercase(replace(string(nameof(T)), r"(?=[A-Z])" => "_"))

zero_in_c(T) = isstructtype(T) ? "{" * join(map(zero_in_c, fieldtypes(T)), ", ") * "}" : "0"

function layout_assertions(T)
    fields = map(enumerate(fieldnames(T))) do (i, field)
        "offsetof($(c_name(T)), $field) == $(fieldoffset(T, i)) && " *
        "sizeof((($(c_name(T)) *)0)->$field) == $(sizeof(fieldtype(T, i)))"
    end
    # With a value for each field that Julia knows, the compiler objects to one that it does not, even inside padding.
    return ["sizeof($(c_name(T))) == $(sizeof(T))"; fields; "sizeof(($(c_name(T)))$(zero_in_c(T))) > 0"]
end

@testset "the mirrored types are those of the C headers" begin
    structs = (Ritz.Block, Ritz.ContextOptions, Ritz.Csr, Ritz.Callback, Ritz.OperatorInfo, Ritz.Report,
               Ritz.EigsolveOptions, Ritz.Eigenpairs, Ritz.SvdsolveOptions, Ritz.SingularTriplets, Ritz.LobpcgOptions,
               Ritz.LinsolveOptions, Ritz.ExponentiateOptions)
    enums = (Ritz.ScalarType, Ritz.Which, Ritz.LinsolveMethod, Ritz.Status)
    constants = ["RITZ_$x == $(Int(x))" for E in enums for x in instances(E)]
    assertions = [mapreduce(layout_assertions, vcat, structs); constants]
    program = "#include <ritz/ritz.h>\n" * join("_Static_assert($a, \"$a\");\n" for a in assertions)
    headers, compiler = joinpath(pkgdir(Ritz), "..", "include"), Sys.which("cc")
    command = `$compiler -fsyntax-only -Werror -Wmissing-field-initializers -I $headers -x c -`
    @test success(pipeline(command; stdin=IOBuffer(program), stderr)) skip = isnothing(compiler) || !isdir(headers)
end

@testset "the library is found beside a ritz program" begin
    place(path...) = (mkpath(dirname(joinpath(path...))); touch(joinpath(path...)))
    for file in ("lib/libritz.so.0", "lib64/libritz.so.0", "lib/python3.12/site-packages/ritz/lib/libritz.so")
        prefix, elsewhere = realpath(mktempdir()), mktempdir()
        library, program = place(prefix, file), place(prefix, "bin", "ritz")
        @test Ritz.find_library(Dict("PATH" => "$elsewhere:$prefix/bin"); checkout=elsewhere) == library
        symlink(program, joinpath(elsewhere, "ritz"))
        @test Ritz.find_library(Dict("PATH" => elsewhere); checkout=elsewhere) == library

        built = place(elsewhere, "build", "lib", "libritz.so.0")
        @test Ritz.find_library(Dict("PATH" => "$prefix/bin"); checkout=elsewhere) == built
        @test Ritz.find_library(Dict("RITZ_LIBRARY" => library); checkout=elsewhere) == library
    end
end

@testset "a missing library is explained" begin
    @test_throws "make install" Ritz.open_library(nothing)
    @test_throws "no-such-file" Ritz.open_library(joinpath(mktempdir(), "no-such-file.so"))
    @test isfile(Ritz.library())
end
