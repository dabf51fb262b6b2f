/* The OpenQASM reader: one pass by recursive descent, which adds steps to a circuit as it meets them.
 *
 * After the first complaint every token is the end of the text, so the parsers unwind without checks of their own. */
#ifndef QUBITS_QASM_READER_H
#define QUBITS_QASM_READER_H

#include "matrix/files/scanner.h"
#include "qubits/circuit.h"

enum {
    MOST_DECLARED_QUBITS = 1 << 16,
    MOST_NESTING = 256,      /* of brackets, blocks, modifiers and gates in gates */
    MOST_EXPANSION = 1 << 24 /* steps of work, beyond one for each byte of the text */
};

/* Tokens */

/* A sign of one character is its own kind. */
typedef enum token_kind {
    END_OF_TEXT,
    NAME = 128,
    NUMBER,
    STRING,
    PHYSICAL_QUBIT,
    STRAY,
    ARROW,
    EQUAL,
    UNEQUAL,
    AT_MOST,
    AT_LEAST,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    BOTH,
    EITHER,
    POWER,
    JOIN
} token_kind;

typedef struct token {
    int kind, line;
    int name; /* its place among the names */
    word text;
} token;

/* Loops go back to a copy of this. */
typedef struct cursor {
    token next;
    int line; /* of the token before, which messages name */
} cursor;

/* Names */

typedef enum meaning_kind {
    UNDECLARED,
    QUBITS,
    BITS,
    VALUE,    /* a constant, or an input */
    VARIABLE, /* only to carry the subject of a switch */
    GATE_PARAMETER,
    GATE_QUBIT
} meaning_kind;

/* Qubits or bits, as a stretch of the members. */
typedef struct operand {
    int64_t first, count;
    bool is_register;
} operand;

typedef struct meaning {
    meaning_kind kind;
    int line; /* zero for what the language provides */
    operand members;
    angle value;
    int place; /* among a gate's parameters, or its qubits */
} meaning;

/* Gates, keywords and values do not hide each other, since files call registers x, t or ctrl. */
typedef struct name {
    word text;
    meaning means;
    int gate;                             /* its definition, counted from one */
    const struct statement_kind *keyword; /* the statement that it begins */
    arithmetic function;                  /* or PLUS */
} name;

typedef struct hidden_meaning {
    int name;
    meaning means;
} hidden_meaning;

/* Gates */

/* Expressions are kept in postfix order. */
typedef struct term {
    enum { PUSH_VALUE, PUSH_PARAMETER, CALCULATE } kind;
    int which; /* parameter, or arithmetic */
    angle value;
} term;

typedef enum modifier { CONTROL, ZERO_CONTROL, INVERSE, EXPONENT } modifier;

typedef struct stretch {
    int64_t first, end;
} stretch;

typedef struct gate_call {
    int gate; /* or A_RESET, which Qiskit writes into its definition of initialize */
    int qubits;
    stretch modifiers;
    stretch terms;          /* they leave the exponents of the modifiers, and then the angles */
    int64_t first_argument; /* in a definition: which of its qubits each of the call's is */
} gate_call;

enum { A_RESET = -1 };

typedef struct definition {
    int name, line; /* zero for the library's */
    int angles, qubits;
    enum { NATIVE, COMPOSITE, UNFINISHED, OPAQUE } kind;
    ritz_gate_kind native;
    int controls; /* its first qubits */
    stretch calls;
    bool ignores_angles;
    double work; /* of one expansion, at least */
} definition;

typedef struct reader {
    ritz_context *ctx;
    ritz_circuit *circuit;
    const char *end;
    locale_t c_locale;
    cursor at;
    int version;
    int nesting, blocks;
    int64_t work_left;
    double turns; /* of the loops around this place */

    LIST(name) names;
    LIST(int) buckets;
    LIST(hidden_meaning) hidden;

    LIST(int) members;      /* numbers of declared qubits and bits */
    LIST(operand) operands; /* of the statement in hand */
    LIST(int8_t) wires_of;  /* for each declared qubit; -1 until it is first used */
    int wire_count;
    bool physical;
    int64_t largest_register;

    LIST(definition) definitions;
    LIST(gate_call) calls;
    LIST(term) terms;
    LIST(uint8_t) modifiers;
    LIST(int) arguments;

    /* Stacks */
    LIST(angle) values;
    LIST(int) wires;
    LIST(logic_signal) signals;
} reader;

/* tokens.c */

void start_text(reader *r, const char *text, size_t size);
token take(reader *r);
bool accept(reader *r, int kind);
bool accept_word(reader *r, const char *text);
bool expect(reader *r, int kind, const char *what);
int expect_name(reader *r, const char *what);
token peek_beyond(reader *r);
void skip_rest_of_line(reader *r);
double number_in(reader *r, token t);

static inline bool sees(const reader *r, int kind)
{
    return r->at.next.kind == kind;
}

static inline bool spells(word w, const char *text)
{
    return w.length == strlen(text) && memcmp(w.text, text, w.length) == 0;
}

/* complaints.c: these return false if they complain, or if the reader has failed already. */

__attribute__((format(printf, 2, 3))) bool refuse(reader *r, const char *format, ...);
bool refuse_token(reader *r, const char *wanted);
bool refuse_name(reader *r, int n, const char *wanted);

#define INSIST(r, condition, ...) (!failed((r)->ctx) && ((condition) || (refuse(r, __VA_ARGS__), false)))

quotation quoted(const reader *r, int n);
const char *plural(int64_t count);

/* Every descent that succeeds must be matched by an ascent. */
bool descend(reader *r);
void ascend(reader *r);

/* The first asks before work that will be paid for piece by piece. n names its cause, unless it is negative. */
bool can_afford(reader *r, double work, int n);
bool spend(reader *r, int64_t work);

/* names.c */

int find_name(reader *r, word text);

/* For names that the language provides. The pointer lasts until the next new name. */
name *provide(reader *r, const char *text);

/* Inside a scope, a declaration may hide one from outside. */
void declare(reader *r, int n, meaning means);
int64_t open_scope(reader *r);
void close_scope(reader *r, int64_t scope);

/* expressions.c */

void provide_mathematics(reader *r);
void compile_expression(reader *r);

/* Pushes the terms' results onto the values, where a gate's parameters start at the given place. */
void evaluate(reader *r, stretch terms, int64_t parameters);

angle read_value(reader *r);
int64_t read_integer(reader *r, const char *what);

/* operands.c */

typedef struct range {
    int64_t first, step, count;
} range;

/* From after its first number. Both ends are included, and negative ones count back from the length. */
range read_range(reader *r, int64_t first, int64_t length);

operand read_operand(reader *r, meaning_kind kind);

/* Registers, slices, sets in braces, and their joins. */
operand read_alias(reader *r, meaning_kind *kind);

/* Fills r->operands with a list of qubits, which may be empty. */
void read_qubit_list(reader *r);

void add_qubits(reader *r, int64_t count);

/* The circuit is built on wires, which are given out as qubits are first used, and are put in order at the end. */
int wire_of(reader *r, int qubit);
void put_wires_in_order(reader *r);

/* conditions.c */

/* Each adds an IF: for an expression, and for one that equals any of a list. */
void read_condition(reader *r);
void read_case(reader *r, cursor subject);
void skip_condition(reader *r);

/* library.c, gates.c and expansion.c */

void provide_gates(reader *r);
void read_definition(reader *r);
void read_opaque(reader *r);
void read_application(reader *r);

/* Adds the steps of a call whose values and wires are all that the stacks hold. */
void expand_call(reader *r, const gate_call *c);

/* statements.c and declarations.c */

typedef struct statement_kind {
    const char *word;
    void (*read)(reader *r); /* from after the word; NULL if it is not supported */
    int version;             /* the first that has it */
    bool is_global;
} statement_kind;

void provide_keywords(reader *r);
void read_program(reader *r);
void read_measurement_into(reader *r, operand bits);

void read_qreg(reader *r);
void read_creg(reader *r);
void read_qubit(reader *r);
void read_bit(reader *r);
void read_input(reader *r);
void read_constant(reader *r);
void read_variable(reader *r);
void read_let(reader *r);

/* True for a type of whole numbers. */
bool skip_type(reader *r);

#endif
