struct Spinor{T}
    up::Vector{T}
    down::Matrix{T}
end
Ritz.pack(s::Spinor) = (s.up, s.down)
Ritz.unpack(::Spinor, parts) = Spinor(parts...)

struct Polynomial
    coefficients::Dict{Int,Number}
end
Ritz.pack(p::Polynomial) = [p.coefficients[i] for i in 1:12]
Ritz.unpack(::Polynomial, packed) = Polynomial(Dict(pairs(packed)))

A = hermitian(ComplexF64, 12)

@testset "the function and the caller see the same structure" begin
    forms = [(v -> reshape(v, 2, 3, 2), vec),
             (v -> [v[1:4], v[5:12]], x -> [x[1]; x[2]]),
             (v -> (v[1], (a=reshape(v[2:5], 2, 2), b=[v[6:12]])), x -> [x[1]; vec(x[2].a); x[2].b[1]]),
             (v -> Spinor(v[1:6], reshape(v[7:12], 2, 3)), s -> [s.up; vec(s.down)]),
             (v -> Polynomial(Dict(pairs(v))), p -> ComplexF64[p.coefficients[i] for i in 1:12])]
    for (shaped, flat) in forms
        f, v = x -> shaped(A * flat(x)), randn(12)
        vals, vecs, info = eigsolve(f, shaped(v), 2, :SR; ishermitian=true)
        @test vals ≈ eigvals(A)[1:2] && A * flat(vecs[2]) ≈ vals[2] * flat(vecs[2])
        @test typeof(vecs[1]) == typeof(info.residual[1]) == typeof(shaped(complex(v)))
        @test flat(linsolve(f, shaped(v))[1]) ≈ A \ v
    end
end

@testset "any array can start a solve" begin
    for b in Any[1:12, view(randn(24), 1:2:24), sparsevec([3], [1.0], 12), trues(12), Real[1; rand(11)]]
        @test linsolve(A, b)[1]::Vector{ComplexF64} ≈ A \ Float64.(collect(b))
    end
    ρ = Diagonal(rand(12))
    @test exponentiate(x -> A * x - x * A, -0.1im, ρ)[1] ≈ cis(-0.1A) * ρ * cis(0.1A)
end

@testset "a wrong structure is refused" begin
    @test_throws "define Ritz.pack" eigsolve(identity, "text")
    @test_throws DimensionMismatch eigsolve(x -> x[2:end], ones(9))
    @test_throws DimensionMismatch eigsolve(permutedims, ones(2, 3))
    @test_throws DimensionMismatch eigsolve(x -> x[1:1], [ones(3), ones(3)])
    @test_throws DimensionMismatch eigsolve(x -> (b=x.b, a=x.a), (a=ones(3), b=ones(3)))
    @test_throws DimensionMismatch eigsolve(x -> nothing, ones(ComplexF64, 9))
    @test_throws ArgumentError linsolve(identity, [])
end
