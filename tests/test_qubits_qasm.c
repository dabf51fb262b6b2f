/* The OpenQASM reader. */
#include "support/qubits_circuits.h"
#include "support/qubits_pauli.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { QUBITS = 5, STATES = 1 << QUBITS };

static matrix unitary_of(fixture *f, const ritz_circuit *circuit, const double *parameters)
{
    ritz_qubits *q = new_qubits(f, 2 * QUBITS, (ritz_qubits_options){0});
    set_amplitudes(q, (matrix){RITZ_C128, STATES * STATES, 1, identity(RITZ_C128, STATES).entries});
    EXPECT_OK(ritz_circuit_run(circuit, parameters, q, NULL));
    return (matrix){RITZ_C128, STATES, STATES, amplitudes_of(q).entries};
}

static matrix unitary_of_text(fixture *f, const char *text)
{
    label("%s", text);
    return unitary_of(f, parsed(f, "qubit a; qubit b; qubit c; qubit d; qubit e; let q = {a, b, c, d, e}; %s", text),
                      NULL);
}

static void expect_same(fixture *f, const char *const (*pairs)[2], int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const matrix expected = unitary_of_text(f, pairs[i][1]);
        EXPECT_CLOSE(unitary_of_text(f, pairs[i][0]), expected, 1e-13);
    }
}

static void built_in_gates_have_their_matrices(fixture *f)
{
    static const struct {
        const char *text;
        ritz_gate gate;
    } cases[] = {
        {"U(1, 2, 3) c;", {RITZ_GATE_U, {2}, .angles = {1, 2, 3}}},
        {"CX d, b;", {RITZ_GATE_X, {1}, .controls = 8}},
        {"gphase(1);", {RITZ_GATE_PHASE, .angles = {1}}},
        {"negctrl @ ctrl(2) @ iswap a, b, e, c, d;", {RITZ_GATE_ISWAP, {2, 3}, .controls = 18, .zero_controls = 1}},
    };
    for (int64_t i = 0; i < COUNT(cases); i++) {
        const matrix expected = identity(RITZ_C128, STATES);
        simulate(expected, &cases[i].gate, NULL);
        EXPECT_CLOSE(unitary_of_text(f, cases[i].text), expected, 1e-14);
    }
}

static void the_library_follows_from_those(fixture *f)
{
    static const char *const pairs[][2] = {
        {"u(1, 2, 3) a; u3(2, 3, 4) b; u2(1, 2) c; id d; u0(1) e;", "U(1, 2, 3) a; U(2, 3, 4) b; U(pi / 2, 1, 2) c;"},
        {"x a; y b; h c;", "U(pi, 0, pi) a; U(pi, pi / 2, pi / 2) b; U(pi / 2, 0, pi) c;"},
        {"p(1) a; phase(2) b; u1(3) c;", "U(0, 0, 1) a; U(0, 0, 2) b; U(0, 0, 3) c;"},
        {"z a; s b; sdg c; t d; tdg e;", "p(pi) a; p(pi / 2) b; p(-pi / 2) c; p(pi / 4) d; p(-pi / 4) e;"},
        {"sx a; sxdg b;", "h a; s a; h a; h b; sdg b; h b;"},
        {"rx(1) a; ry(2) b; rz(3) c;", "U(1, -pi / 2, pi / 2) a; U(2, 0, 0) b; p(3) c; gphase(-1.5);"},
        {"cx a, b; cy b, c; cz c, d; ch d, e; csx e, a;",
         "CX a, b; ctrl @ y b, c; ctrl @ z c, d; ctrl @ h d, e; ctrl @ sx e, a;"},
        {"crx(1) a, b; cry(2) b, c; crz(3) c, d;", "ctrl @ rx(1) a, b; ctrl @ ry(2) b, c; ctrl @ rz(3) c, d;"},
        {"cp(1) a, b; cphase(2) b, c; cu1(3) c, d;", "ctrl @ p(1) a, b; ctrl @ p(2) b, c; ctrl(2) @ gphase(3) c, d;"},
        {"cu3(1, 2, 3) a, b; cu(1, 2, 3, 4) c, d;", "ctrl @ U(1, 2, 3) a, b; ctrl @ U(1, 2, 3) c, d; p(4) c;"},
        {"swap a, b; cswap c, d, e;", "cx a, b; cx b, a; cx a, b; cx e, d; ctrl(2) @ x c, d, e; cx e, d;"},
        {"ccx a, b, c; c3x b, c, d, e; c4x e, d, c, b, a; c3sqrtx a, b, c, d;",
         "ctrl @ cx a, b, c; ctrl(3) @ x b, c, d, e; ctrl(4) @ x e, d, c, b, a; ctrl(3) @ sx a, b, c, d;"},
        {"rzz(1) a, b; rzx(2) c, d;", "cx a, b; rz(1) b; cx a, b; h d; cx c, d; rz(2) d; cx c, d; h d;"},
        {"rxx(1) a, b; ryy(2) c, d;", "h q[0:1]; rzz(1) a, b; h q[0:1]; sx q[2:3]; rzz(2) c, d; sxdg q[2:3];"},
        {"rccx a, b, c;", "h c; t c; cx b, c; tdg c; cx a, c; t c; cx b, c; tdg c; h c;"},
        {"rc3x a, b, c, d;",
         "h d; t d; cx c, d; tdg d; h d; cx a, d; t d; cx b, d; tdg d; cx a, d; t d; cx b, d; tdg d;"
         "h d; t d; cx c, d; tdg d; h d;"},
    };
    expect_same(f, pairs, COUNT(pairs));
}

#define G "gate g(t) p, q { U(t, 2, 3) p; s q; iswap p, q; sx p; t q; gphase(t); } "

static void modifiers_compose(fixture *f)
{
    static const char *const pairs[][2] = {
        {G "g(1) a, b; inv @ g(1) a, b;", ""},
        {G "pow(-2) @ inv @ g(1) a, b; pow(0) @ g(1) a, b;", G "g(1) a, b; g(1) a, b;"},
        {G "negctrl @ g(1) c, a, b; ctrl @ g(1) c, a, b;", G "g(1) a, b;"},
        {G "pow(3) @ ctrl @ pow(1/3) @ g(1) e, d, b; pow(0.3) @ g(1) c, a; pow(-0.3) @ g(1) c, a;",
         G "ctrl @ g(1) e, d, b;"},
        {"pow(0.5) @ x a; inv @ pow(0.5) @ z b; pow(0.5) @ inv @ z c; pow(0.5) @ pow(2) @ x d;", "sx a; sdg b; s c;"},
        {"pow(0.5) @ p(4) a; ctrl @ pow(0.5) @ gphase(1) b;", "p(2 - pi) a; p(0.5) b;"},
        {"gate w(k) p { pow(k) @ rx(2 ** -40) p; } pow(2 ** 20) @ w(2 ** 20) a;", "rx(1) a;"},
    };
    expect_same(f, pairs, COUNT(pairs));
}

static void the_language_reads_as_it_should(fixture *f)
{
    static const char *const pairs[][2] = {
        {"gate g(s, t) p { h p; } gate k(s) p { g(0.6-0.8j, (s + 1) * 2) p; } k(XYZ) a;", "h a;"},
        {"rx(-2 ** 2 + 2 ** 3 ** 0 * 3 - 6 / 4 / 3 + 7 % 4) a;", "rx(4.5) a;"},
        {"rx(τ - π + ℇ - euler) a; ry(1_0.e-1 + .5E+0 + 0x10 + 0b11 + 0o7) b;", "rx(pi) a; ry(27.5) b;"},
        {"rx(ln(exp(1)) + sqrt(abs(-4)) + arcsin(sin(0.5)) + acos(cos(1)) + arctan(tan(0.25))) a;", "rx(4.75) a;"},
        {"h q; cx q[0:1], q[{4, 2}]; cy a, q[-1:-2:1];",
         "h a; h b; h c; h d; h e; cx a, e; cx b, c; cy a, e; cy a, c;"},
        {"let r = q[3:4] ++ a; cx r[2], r[0];", "cx a, d;"},
        {"const int n = 3; for int i in [0:n - 1] { for j in [i + 1:2] { const float w = i + j; crx(w) q[i], q[j]; } }",
         "crx(1) a, b; crx(2) a, c; crx(3) b, c;"},
        {"for float w in {0.5, pi} box[1us] { ry(w) a; h a; }", "ry(0.5) a; h a; ry(pi) a; h a;"},
        {"gate x a { h a; } gate θ(θ, pi) b, a { barrier a, b; crx(θ * pi) a, b; } x b; θ(2, 3) c, d;",
         "h b; crx(6) d, c;"},
        {"bit[2] x; qubit[0] t; gate inv a { t a; } x a; inv b; h t;", "x a; t b;"},
        {"stretch s; delay[s] q; delay[1.5ns] a, b; barrier; @note any \"text\n gate idle {} idle; /* h a; */ // h b;",
         ""},
    };
    expect_same(f, pairs, COUNT(pairs));
}

static void version_two_has_its_own_words(fixture *f)
{
    const ritz_circuit *circuit = parsed(
        f, "\xef\xbb\xbf// \xff\r\nOPENQASM 2.0;\rinclude \"qelib1.inc\";\r\n\tqreg\xc2\xa0input[5]; opaque delay(t) a;"
           "opaque delay_12(t) a; opaque unused a; gate box() a { rx(2^3) a; } gate fresh a { reset a; }"
           "box() input [ 1 ] ; delay(10) input; delay_12(1) input[0];");
    EXPECT_CLOSE(unitary_of(f, circuit, NULL), unitary_of_text(f, "rx(8) b;"), 1e-14);
    EXPECT_EQUAL(ritz_circuit_describe(circuit).used_qubits, 1);
}

static void angles_are_any_function_of_inputs(fixture *f)
{
    static const char body[] = "qubit[5] q; gate g(t, u) a, b { U(t * u, -t, u / 2 + t) a; cp(sin(t) ** 2) a, b; }"
                               "inv @ g(2 * θ + 1, θ - w) q[0], q[1]; rx(θ - θ / 3) q[2]; ry(2 ** w % θ) q[3];";
    const ritz_circuit *circuit = parsed(f, "input float[64] θ; input angle w; %s input float late;", body);
    EXPECT_EQUAL(ritz_circuit_describe(circuit).parameters, 3);
    EXPECT(strcmp(ritz_circuit_parameter_name(circuit, 0), "θ") == 0 && !ritz_circuit_parameter_name(circuit, 3));

    const double sets[2][3] = {{0.3, 1.5}, {-2, 0.25}};
    ritz_qubits *batch = new_qubits(f, QUBITS, (ritz_qubits_options){.batch = 2});
    EXPECT_OK(ritz_circuit_run(circuit, sets[0], batch, NULL));
    for (int m = 0; m < 2; m++) {
        const matrix expected =
            unitary_of(f, parsed(f, "const float θ = %g; const float w = %g; %s", sets[m][0], sets[m][1], body), NULL);
        EXPECT_CLOSE(unitary_of(f, circuit, sets[m]), expected, 1e-14);
        EXPECT_CLOSE(columns_of(amplitudes_of(batch), m, 1), columns_of(expected, 0, 1), 1e-14);
    }
    EXPECT_STATUS(ritz_circuit_run(circuit, (double[6]){0}, batch, NULL), RITZ_NOT_FINITE);
}

static void every_formula_has_its_derivatives(fixture *f)
{
    const char *const angles[] = {"a + b",       "a - 2 * b", "a * b",   "a / b",     "3 * a % b", "a ** b",
                                  "-sin(a * a)", "cos(b)",    "tan(a)",  "asin(a)",   "acos(b)",   "atan(a)",
                                  "exp(a)",      "log(b)",    "sqrt(a)", "abs(b - a)"};
    ritz_pauli_sum *X = pauli_sum_of(f, (term_list){1, 1, &(ritz_pauli_term){1, {.x = 1}}});
    ritz_qubits *start = new_qubits(f, 1, (ritz_qubits_options){.batch = 5});
    const double h = 1e-5, sets[5][2] = {{0.7, 0.4}, {0.7 + h, 0.4}, {0.7 - h, 0.4}, {0.7, 0.4 + h}, {0.7, 0.4 - h}};
    for (int64_t i = 0; i < COUNT(angles); i++) {
        label("%s", angles[i]);
        double energies[5], gradients[10];
        EXPECT_OK(ritz_circuit_gradient(parsed(f, "input float a; input float b; qubit q; ry(%s) q;", angles[i]),
                                        sets[0], start, X, energies, gradients));
        for (int k = 0; k < 2; k++)
            EXPECT_AT_MOST(fabs(gradients[k] - (energies[2 * k + 1] - energies[2 * k + 2]) / (2 * h)), 1e-7);
    }
}

/* Each sets the bit o by the registers c and d, which take all their values at once. */
#define SETS_O(text, truth)                                              \
    do {                                                                 \
        uint64_t table = 0;                                              \
        for (int k = 0, c = 0, d = 0; k < 64; k++, c = k % 8, d = k / 8) \
            (void)c, (void)d, table |= (uint64_t)((truth) != 0) << k;    \
        expect_truth_table(f, text, table);                              \
    } while (0)

static void expect_truth_table(fixture *f, const char *text, uint64_t table)
{
    label("%s", text);
    const ritz_circuit *circuit = parsed(f,
                                         "qubit[6] q; qubit r; bit[3] c; bit[3] d; bit o; h q; c = measure q[0:2];"
                                         "measure q[3:5] -> d; %s o = measure r;",
                                         text);
    const ritz_distribution found = distribution_of(f, circuit, (ritz_distribution_options){.top = 128});
    EXPECT_EQUAL(found.likeliest, 64);
    for (int i = 0; i < 64; i++) {
        const long outcome = strtol(found.outcomes[i], NULL, 2);
        EXPECT_EQUAL(outcome >= 64, table >> outcome % 64 & 1);
    }
}

static void conditions_have_their_truth_tables(fixture *f)
{
    SETS_O("if (c == 5) x r;", c == 5);
    SETS_O("if (c == 13 || d != \"011\") x r;", d != 3);
    SETS_O("if (c[0] && !d[-1] || c[1] == true) { x r; }", ((c & 1) && d < 4) || (c & 2));
    SETS_O("if (c < d) {} else if (c >= 0x6) x r; else if (d > 0b10) x r;", c >= d && (c >= 6 || d > 2));
    SETS_O("if (c <= d) if (!c) {} else x r;", c <= d && c);
    SETS_O("if (bool(c & ~d ^ 1 | d >> 2)) x r;", ((c & ~d) ^ 1) | d >> 2);
    SETS_O("if (~c == d << 1) x r;", (7 ^ c) == (2 * d) % 8);
    SETS_O("if (c + d - 1 == 2 && (c ^ d)[0]) x r;", (c + d) % 8 == 3);
    SETS_O("if (uint[4](c) + d > 9 || uint[1](c[1:2]) == 1) x r;", c + d > 9 || (c & 2));
    SETS_O("for int i in {2, 7} if (d == i) x r;", d == 2 || d == 7);
    SETS_O("int s; s = c | d; switch (s) { case 0, 3 { x r; } case 7 {} default { if (c[2]) x r; } }",
           (c | d) == 0 || (c | d) == 3 || ((c | d) != 7 && c >= 4));
    SETS_O("switch (c) { case 1 { x r; } }", c == 1);
}

static void a_wide_register_is_compared_whole(fixture *f)
{
    const ritz_circuit *circuit = parsed(f, "qreg q[2]; creg c[101]; x q[0]; measure q[0] -> c[100];"
                                            "if (c == 1267650600228229401496703205376) x q[1]; measure q[1] -> c[0];");
    const char *outcome = distribution_of(f, circuit, (ritz_distribution_options){0}).outcomes[0];
    EXPECT(outcome[0] == '1' && strspn(outcome + 1, "0") == 99 && outcome[100] == '1');
}

static void a_chip_keeps_the_qubits_in_use(fixture *f)
{
    const ritz_circuit *circuit = parsed(f, "delay[4dt] $126; h $99; pow(0.5) @ cx $99, $7; barrier $3;");
    EXPECT_EQUAL(ritz_circuit_describe(circuit).qubits, 2);
    EXPECT_CLOSE(unitary_of(f, circuit, NULL), unitary_of_text(f, "h b; csx b, a;"), 1e-14);
}

static void expect_fault(fixture *f, const char *text, const char *cause)
{
    label("%s", cause);
    char *program = scratch(1, strlen(text) + 64);
    sprintf(program, "qubit[2] q; bit[2] c;\r\n/*\n*/ %s", text);
    ritz_circuit *circuit;
    EXPECT(ritz_circuit_parse(f->ctx, program, &circuit) != RITZ_OK && !circuit);
    label("%s", ritz_message(f->ctx));
    EXPECT(strstr(ritz_message(f->ctx), "line 3") && strstr(ritz_message(f->ctx), cause));
}

static void faults_are_refused_by_name_and_line(fixture *f)
{
    static const char *const cases[][2] = {
        {"cx q[1], q[1];", "qubit 1 of 'q' is repeated in gate 'cx'"},
        {"let r = q[1]; cx q, r;", "qubit 1 of 'q' is repeated"},
        {"gate g a { cx a, a; }", "qubit 'a' is repeated"},
        {"x q[2];", "index 2 is out of range: 'q' has size 2"},
        {"x q[0.5];", "must be a whole number"},
        {"x q[0:0:1];", "step of a range is zero"},
        {"x r;", "'r' is not declared"},
        {"x c;", "'c' is made of classical bits"},
        {"x $0;", "cannot be mixed"},
        {"qubit[3] r; cx q, r;", "different sizes, 2 and 3"},
        {"c[0] = measure q;", "2 qubits into 1 bit"},
        {"bit q;", "'q' is declared already, on line 1"},
        {"H q;", "'H' is not defined, though 'h' is"},
        {"rx q;", "'rx' takes 1 parameter, but is given 0"},
        {"ctrl @ x q[0];", "'x' takes 2 qubits here, but is given 1"},
        {"rx(1 / 0) q;", "division by zero"},
        {"rx(1e999) q;", "too large"},
        {"rx(2 ^ 3) q;", "'**'"},
        {"rx(erf(1)) q;", "'erf' is not supported"},
        {"rx(\xe2\x88\x92"
         "1) q;",
         "found '\\xe2\\x88\\x92'"},
        {"h q\nh q;", "expected ',' or ';', but found 'h'"},
        {"if (c) { h q;", "the text ends"},
        {"/* h q;", "comment has no end"},
        {"gate g a { g a; }", "'g' calls itself"},
        {"gate g a { f a; } gate f a { g a; }", "'f' is not defined before 'g'"},
        {"gate g a {} gate g a {}", "'g' is defined already"},
        {"gate g a { x q; }", "'q' is not one of the qubits"},
        {"gate g a { measure a; }", "'measure' cannot stand"},
        {"gate g a { reset a; } inv @ g q;", "reset cannot take modifiers"},
        {"opaque magic a; magic q;", "'magic' is opaque"},
        {"include \"other.inc\";", "'other.inc' is not supported"},
        {"while (c) { x q; }", "'while' is not supported"},
        {"def f() {}", "'def' is not supported"},
        {"#pragma noise", "pragmas are not supported"},
        {"int n; n = 2;", "variable 'n' is not supported"},
        {"c = 1;", "anything but a measurement"},
        {"if (c) { qubit r; }", "'qubit' cannot stand inside a block"},
        {"if (c * 2) x q;", "not supported in a condition"},
        {"input float t; if (t) x q;", "the input 't'"},
        {"input float t; pow(0.5) @ rx(t) q;", "must be whole"},
        {"qubit[60] r; h r;", "too many qubits"},
        {"qubit[1000000000] r;", "qubits are too many"},
        {"bit[70000] d;", "bits are too many"},
        {"pow(1e12) @ h q;", "'h' expands past the limit"},
        {"for i in [0:9999] for j in [0:9999] x q;", "loop expands past the limit"},
    };
    for (int64_t i = 0; i < COUNT(cases); i++) expect_fault(f, cases[i][0], cases[i][1]);

    char *text = scratch(1, 1 << 16);
    sprintf(text, "gate g0 a {} %s g99 q;", repeated("gate g` a { g# a; g# a; }", 99));
    expect_fault(f, text, "gate 'g99' expands past the limit");
    sprintf(text, "gate g0 a { x a; } %s g999 q;", repeated("gate g` a { g# a; }", 999));
    expect_fault(f, text, "nest more than 256 deep");
    const char *const nests[][2] = {{"rx", "("},   {"rx(", "-"},    {"if ", "("},
                                    {"if (", "!"}, {"", "if (c) "}, {"", "box {"}};
    for (int64_t i = 0; i < COUNT(nests); i++) {
        sprintf(text, "%s%s", nests[i][0], repeated(nests[i][1], 5000));
        expect_fault(f, text, "nest more than 256 deep");
    }
}

/* Under a sanitizer, this shows that the parsers unwind from any point. */
static void a_damaged_text_is_read_or_refused(fixture *f)
{
    static const char whole[] =
        "OPENQASM 3; include 'stdgates.inc'; input float θ; const int n = 2; qubit[3] q; bit[n] c; int s;"
        "gate g(t) a, b { ctrl @ inv @ rx(-t * sin(t)) a, b; reset a; } let r = q[0:1] ++ q[{2}]; pow(2) @ h r;"
        "g(θ) q[0], q[1]; c = measure q[1:2]; s = c + 0x1; switch (s) { case 1, 2 { x q; } default {} } /* */"
        "for int i in {0, 1} if (!c[i] || uint[3](c) < \"10\") delay[1ns] q; else for j in [1:0] {} measure q[0] -> "
        "c[0];";
    parsed(f, "%s", whole);
    for (size_t i = 0; i < 3 * strlen(whole); i++) {
        char *text = own(strdup(whole), free);
        text[i / 3] = i % 3 == 0 ? '\0' : i % 3 == 1 ? ' ' : whole[random_integer(0, sizeof whole - 2)];
        ritz_circuit *circuit;
        const ritz_status status = ritz_circuit_parse(f->ctx, text, &circuit);
        ritz_circuit_destroy(circuit);
        EXPECT(status == RITZ_OK || (status == RITZ_BAD_FILE && strstr(ritz_message(f->ctx), "line 1: ")));
    }
}

/* Probabilities, which the tests of the command check, cannot see phases. */
static void public_circuits_have_their_sums_of_x_and_y(fixture *f)
{
    static const struct {
        const char *name;
        double sums[2];
    } samples[] = {{"mqt3_ae_n6", {0.1288783568, 0.0518133851}},
                   {"hhl_n7", {-0.2899039008, 0.0054683390}},
                   {"qiskit3_qpe_n9", {0, 1.1621702151}},
                   {"adder_n10", {0, 0}},
                   {"mqt_random_n10", {-0.0808016094, -0.0153508332}},
                   {"dnn_n16", {-5.0682385814, 1.4950091600}},
                   {"knn_n25", {17.4167633777, 0}},
                   {"ising_n26", {-1.3770227240, 0.2421370404}}};
    const char *shared = getenv("RITZ_SHARED");
    for (int64_t i = 0; i < COUNT(samples); i++) {
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%s/data/circuits/%s.qasm", shared ? shared : "../shared", samples[i].name);
        if (access(path, R_OK) != 0) skip_test("the public circuits are not in RITZ_SHARED");
        label("%s", samples[i].name);
        ritz_circuit *circuit;
        const int qubits =
            ritz_circuit_describe(own_circuit(ritz_circuit_read(f->ctx, path, &circuit), &circuit)).qubits;
        if (qubits > 20 && !f->is_gpu && !getenv("RITZ_TEST_LARGE")) continue;
        ritz_qubits *q = new_qubits(f, qubits, (ritz_qubits_options){0});
        EXPECT_OK(ritz_circuit_prepare(circuit, NULL, q));
        for (uint64_t is_y = 0; is_y < 2; is_y++) {
            double sum = 0, value;
            for (int j = 0; j < qubits; j++) {
                EXPECT_OK(ritz_qubits_expect_pauli(q, (ritz_pauli){RITZ_QUBIT(j), is_y << j}, &value));
                sum += value;
            }
            EXPECT_AT_MOST(fabs(sum - samples[i].sums[is_y]), 1e-9);
        }
    }
}

int main(void)
{
    const test tests[] = {
        TEST(built_in_gates_have_their_matrices, ONE_TYPE),
        TEST(the_library_follows_from_those, ONE_TYPE),
        TEST(modifiers_compose, ONE_TYPE),
        TEST(the_language_reads_as_it_should, ONE_TYPE),
        TEST(version_two_has_its_own_words, ONE_TYPE),
        TEST(angles_are_any_function_of_inputs, ONE_TYPE),
        TEST(every_formula_has_its_derivatives, ONE_TYPE),
        TEST(conditions_have_their_truth_tables, ONE_TYPE),
        TEST(a_wide_register_is_compared_whole, ONE_TYPE),
        TEST(a_chip_keeps_the_qubits_in_use, ONE_TYPE),
        TEST(faults_are_refused_by_name_and_line, ONE_TYPE),
        TEST(a_damaged_text_is_read_or_refused, ONE_TYPE),
        TEST(public_circuits_have_their_sums_of_x_and_y, ONE_TYPE),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}
