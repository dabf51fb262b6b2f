/* Pauli strings and sums from text. */
#include "support/qubits_pauli.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void a_string_is_read_by_its_factors(fixture *f)
{
    ritz_pauli p;
    EXPECT_OK(ritz_pauli_parse(f->ctx, " X0 z1\tY63\n", &p));
    EXPECT(p.x == (1 | RITZ_QUBIT(63)) && p.z == (2 | RITZ_QUBIT(63)));
    EXPECT_OK(ritz_pauli_parse(f->ctx, "", &p));
    EXPECT(!p.x && !p.z);
    const char *const bad[] = {"X0 Z0", "X64", "X99999999999999999999999", "X", "XZ", "X-1", "W0", "X0,Z1", NULL};
    for (int64_t i = 0; i < COUNT(bad); i++) EXPECT_REFUSED(ritz_pauli_parse(f->ctx, bad[i], &p));
}

static void every_spelling_gives_the_same_sum(fixture *f)
{
    const char *const texts[] = {"(0.5+0j) [X0 Z2] +\n(-0.25-0j) [Y1] +\n(1+0j) []",
                                 "QubitOperator:\n0.5 [X0 Z2] +\n-0.25 [Y1] +\n1.0 []\n",
                                 "\xef\xbb\xbf\r\n5e-1+1e-17j [z2 x0] +\r\n\r\n-2.5E-1 [ Y1 ]\r\n1 []\r\n",
                                 "[] + 0.5[X0 Z2] - (0.75 + 0j) [Y1] + 0.5 [Y1] + 0j [X1] + [Z0] -[Z0]",
                                 "0.5 ZIX\n-0.25 IYI\n1 III",
                                 "0.5 ZIX\r-0.25 IYI\r1 III\r",
                                 "\xef\xbb\xbf+.5 + 0i z i x\r\n\r\n- 0.25\t020\r\n1e0-0J iii\r\n"};
    ritz_pauli_term terms[] = {{0.5, {1, 4}}, {-0.25, {2, 2}}, {1, {0}}};
    const ritz_pauli_sum_info expected = ritz_pauli_sum_describe(pauli_sum_of(f, (term_list){3, COUNT(terms), terms}));
    for (int64_t i = 0; i < COUNT(texts); i++) {
        label("%s", texts[i]);
        ritz_pauli_sum *sum;
        const ritz_pauli_sum_info info =
            ritz_pauli_sum_describe(own_pauli_sum(ritz_pauli_sum_parse(f->ctx, texts[i], &sum), &sum));
        EXPECT(info.qubits == 3 && info.count == 3 && !info.real);
        for (int t = 0; t < 3; t++) {
            const ritz_pauli_term a = info.terms[t], b = expected.terms[t];
            EXPECT(a.coefficient == b.coefficient && a.string.x == b.string.x && a.string.z == b.string.z);
        }
    }
}

static void quest_counts_idle_qubits(fixture *f)
{
    ritz_pauli_sum *sum;
    EXPECT_EQUAL(ritz_pauli_sum_describe(own_pauli_sum(ritz_pauli_sum_parse(f->ctx, "2 IIIX", &sum), &sum)).qubits, 4);
}

static void bad_text_is_refused_at_its_line(fixture *f)
{
    static const struct {
        const char *text, *message;
        bool not_finite;
    } cases[] = {
        {" \n", .message = "line 2: there is no term"},
        {"1 [X0] +\n(1+0.5j) [Z0] +\n1 []", .message = "line 2: the coefficient has an imaginary part of size 0.5"},
        {"1e-30i X", .message = "line 1: the coefficient has an imaginary part"},
        {"1 [X0] +\n\n1 [X3 Y3]", .message = "line 3: qubit 3 is repeated"},
        {"1 [X64]", .message = "line 1: qubit '64' is past the last, 63"},
        {"1 [X0] +\n(nan+0j) [Z0]", "line 2: the coefficient 'nan' is not finite", true},
        {"1 X\n1e999 Z", "line 2: the coefficient '1e999' is too large", true},
        {"1 [X0] +\n", .message = "line 1: no term follows"},
        {"1 [X0\n", .message = "line 1: expected a factor such as X0, or ']', but found the end of the line"},
        {"1 [0^ 1]", .message = "but found '0^'"},
        {"1 [X0] 2 [Z0]", .message = "expected '+'"},
        {"1 [X0] +\n1 Z", .message = "line 2: expected a string in brackets"},
        {"(1+0j [X0]", .message = "expected ')'"},
        {"1 + 2 [X0]", .message = "must end in j"},
        {"0,5 XX", .message = "'0,5' is not a number"},
        {"1 XX\n1 XYZ", .message = "line 2: the string has 3 letters, but those before it have 2"},
        {"1 X\r\n1 Y\r1 W", .message = "line 3: expected a letter"},
        {"1 XW", .message = "expected a letter of IXYZ, but found 'W'"},
        {"1", .message = "expected a letter"},
        {"0.31 1 0 1 2", .message = "QuEST 3"},
        {"1 IIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIIX", .message = "more than 64 letters"}};
    for (int64_t i = 0; i < COUNT(cases); i++) {
        ritz_pauli_sum *sum;
        const ritz_status status = ritz_pauli_sum_parse(f->ctx, cases[i].text, &sum);
        label("%s: %s", cases[i].text, ritz_message(f->ctx));
        EXPECT_STATUS(status, cases[i].not_finite ? RITZ_NOT_FINITE : RITZ_BAD_FILE);
        EXPECT(!sum && strstr(ritz_message(f->ctx), cases[i].message));
    }
}

static void remove_file(void *path)
{
    remove(path);
}

static void a_message_names_the_file(fixture *f)
{
    char *path = scratch(64, 1);
    snprintf(path, 64, "/tmp/ritz-pauli-XXXXXX");
    const int descriptor = mkstemp(path);
    own(path, remove_file);
    const bool written = write(descriptor, "1 X\n2 \0", 7) == 7;
    EXPECT(close(descriptor) == 0 && written);
    ritz_pauli_sum *sum;
    EXPECT_STATUS(ritz_pauli_sum_read(f->ctx, path, &sum), RITZ_BAD_FILE);
    EXPECT(strstr(ritz_message(f->ctx), path) && strstr(ritz_message(f->ctx), "line 2"));
    remove(path);
    EXPECT_STATUS(ritz_pauli_sum_read(f->ctx, path, &sum), RITZ_IO_ERROR);
    EXPECT(!sum);
}

int main(void)
{
    const test tests[] = {
        TEST(a_string_is_read_by_its_factors, ONE_TYPE), TEST(every_spelling_gives_the_same_sum, ONE_TYPE),
        TEST(quest_counts_idle_qubits, ONE_TYPE),        TEST(bad_text_is_refused_at_its_line, ONE_TYPE),
        TEST(a_message_names_the_file, ONE_TYPE),
    };
    return run_suite(EVERY_BACK_END, tests, COUNT(tests));
}
