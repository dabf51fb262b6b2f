/* What the parts of the reader of pw.x's input share. The namelists are read first, and then the cards in the order in
 * which they depend on each other. */
#ifndef PLANEWAVE_PW_INPUT_READER_H
#define PLANEWAVE_PW_INPUT_READER_H

#include "matrix/files/scanner.h"
#include "planewave/cell.h"

#include <ritz/pw_input.h>

enum { MOST_BYTES = 1 << 24, MOST_SPECIES = 64, MOST_ATOMS = 100000, MOST_POINTS = 100000, MOST_NESTING = 32 };

#define HARTREES_PER_RYDBERG 0.5
#define ANGSTROMS_PER_BOHR 0.529177210903

typedef struct setting {
    const char *at; /* NULL unless the file gives it */
    double number;  /* 0 or 1 for a logical */
    const char *text;
} setting;

/* The keywords that have an effect, under their own names. */
typedef struct settings {
    setting calculation, pseudo_dir, tstress;
    setting ibrav, celldm[6], a, b, c, cosab, cosac, cosbc, nat, ntyp;
    setting ecutwfc, ecutrho, nr1, nr2, nr3, nosym, input_dft, nbnd, tot_charge, occupations, smearing, degauss;
    setting nspin, starting_magnetization[MOST_SPECIES], tot_magnetization;
    setting conv_thr, electron_maxstep, mixing_beta, mixing_ndim;
} settings;

typedef enum card { ATOMIC_SPECIES, ATOMIC_POSITIONS, CELL_PARAMETERS, K_POINTS, CARDS } card;

/* The result, with all that it owns. */
typedef struct whole_input {
    ritz_pw_input shown;
    ritz_context *ctx;
    int ibrav;
    double alat;
    char *labels[MOST_SPECIES], *pseudo_paths[MOST_SPECIES];
    ritz_pseudo *species[MOST_SPECIES];
} whole_input;

typedef struct reader {
    ritz_context *ctx;
    whole_input *input;
    const char *path; /* NULL for a text that is no file, and has no lines */
    const char *text, *at;
    locale_t c_locale;
    settings set;
    const char *cards[CARDS]; /* where each starts */
} reader;

/* words.c */

/* Fails the call, naming the line of this place unless it is NULL. Returns false. */
__attribute__((format(printf, 3, 4))) bool refuse_at(reader *r, const char *place, const char *format, ...);
#define INSIST_AT(r, place, condition, ...) (!failed((r)->ctx) && ((condition) || refuse_at(r, place, __VA_ARGS__)))

/* In any letter case. A list has its words between single spaces. */
bool reads_as(word w, const char *name);
bool is_among(word w, const char *list);
word whole_text(const char *text);

/* Takes the characters up to one of these, or up to the end of the text. */
word take_until(reader *r, const char *stops);
void pass_over(reader *r, const char *characters);

/* Moves past blank lines and comments. False at the end of the text. */
bool find_content(reader *r);

/* These fail the call, naming what was expected, and return zero if the word is something else. A formula has
 * + - * / ^ and brackets. */
double real_of(reader *r, word w, const char *what);
double formula_of(reader *r, word w, const char *what);
int integer_of(reader *r, word w, const char *what, int least, int most);

/* Commas part values, so 0,5 would pass for two. */
void refuse_decimal_comma(reader *r, const char *place);

/* A terminated copy that lasts until the call ends, or is kept. */
char *copy_of(reader *r, word w);

/* namelists.c and keywords.c */

void read_namelists(reader *r);
void check_namelist(reader *r, word namelist);

/* What is known of a keyword. */
typedef struct keyword {
    enum { IGNORED, INTEGER, REAL, LOGICAL, STRING } type;
    setting *settings; /* NULL if it is ignored, or is supported only as zero, false or 'none' */
    int length;
} keyword;

keyword find_keyword(reader *r, word namelist, word name);

/* cards.c */

void find_cards(reader *r);

/* Moves to a card, and returns its option. The card must exist. */
word open_card(reader *r, card c);

/* Moves to the card's next line, and fails the call if it has none. what names the line. */
bool next_row(reader *r, card c, const char *what);

/* The next word of this line; empty at its end or its comment. */
word next_field(reader *r);
void end_row(reader *r);

/* Fails the call if the card has more lines. why tells how many were expected. */
void close_card(reader *r, card c, const char *why);

/* bravais.c */

/* The vectors of this ibrav, in units of celldm(1). Fails the call if there is none, or celldm does not suit it. */
void bravais_vectors(reader *r, int ibrav, const double celldm[6], double vectors[3][3]);

/* A point that has a letter, in units of the reciprocal vectors. Fails the call if this lattice has none such. */
void lettered_point(reader *r, word letter, double k[3]);

/* path.c */

typedef struct waypoint {
    ritz_kpoint point;
    word label;
    bool is_corner;
    int steps; /* to the next; zero for a jump */
} waypoint;

void lay_path(reader *r, const waypoint *waypoints, int count);
void clear_path(whole_input *input);

/* From corners as ritz_pw_input_set_path takes them. */
void read_path(reader *r, int points);

/* structure.c, kpoints.c and options.c */

void read_structure(reader *r);
void read_kpoints(reader *r);
void choose_options(reader *r);

#endif
