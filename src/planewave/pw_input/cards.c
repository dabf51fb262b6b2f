/* The cards that follow the namelists: a title with an option, and rows of fields. */
#include "planewave/pw_input/reader.h"

#include <string.h>

#define TITLE_ENDS " \n!#{}()"
#define UNSUPPORTED_CARDS "ADDITIONAL_K_POINTS OCCUPATIONS CONSTRAINTS ATOMIC_VELOCITIES ATOMIC_FORCES SOLVENTS HUBBARD"

static const char *const titles[CARDS] = {"ATOMIC_SPECIES", "ATOMIC_POSITIONS", "CELL_PARAMETERS", "K_POINTS"};

static word first_word(const reader *r)
{
    return (word){r->at, strcspn(r->at, TITLE_ENDS)};
}

/* CARDS if this line is no title. */
static card card_here(const reader *r)
{
    card c = 0;
    while (c < CARDS && !reads_as(first_word(r), titles[c])) c++;
    return c;
}

void find_cards(reader *r)
{
    for (bool first = true; find_content(r); take_until(r, "\n"), first = false) {
        const word w = first_word(r);
        const card c = card_here(r);
        if (is_among(w, UNSUPPORTED_CARDS))
            refuse_at(r, r->at, "the card %.*s is not supported", (int)w.length, w.text);
        else if (*r->at == '&')
            refuse_at(r, r->at, "%s must come before the cards", quote_word(w).text);
        else if (c == CARDS && first)
            refuse_at(r, r->at, "expected a namelist or a card, but found %s", quote_word(w).text);
        else if (c < CARDS && INSIST_AT(r, r->at, !r->cards[c], "%s appears twice", titles[c]))
            r->cards[c] = r->at;
    }
}

word open_card(reader *r, card c)
{
    if (!INSIST_AT(r, NULL, r->cards[c], "the card %s is missing", titles[c])) return (word){r->at, 0};
    r->at = r->cards[c] + strlen(titles[c]);
    pass_over(r, " {(");
    const word option = take_until(r, TITLE_ENDS);
    pass_over(r, " })");
    /* pw.x prints a cell as CELL_PARAMETERS (alat= 10.2), but does not read that number back. */
    if (option.length >= 5 && reads_as((word){option.text, 5}, "alat="))
        refuse_at(r, option.text, "give the length after 'alat=' as celldm(1), and write CELL_PARAMETERS alat");
    end_row(r);
    return option;
}

static bool has_row(reader *r)
{
    return find_content(r) && card_here(r) == CARDS;
}

bool next_row(reader *r, card c, const char *what)
{
    return INSIST_AT(r, r->cards[c], has_row(r), "%s ends before %s", titles[c], what);
}

word next_field(reader *r)
{
    pass_over(r, " ,");
    refuse_decimal_comma(r, r->at);
    return take_until(r, " ,\n!#");
}

void end_row(reader *r)
{
    const word extra = next_field(r);
    if (extra.length) refuse_at(r, extra.text, "unexpected %s at the end of the line", quote_word(extra).text);
}

void close_card(reader *r, card c, const char *why)
{
    if (has_row(r))
        refuse_at(r, r->at, "%s is no card, and %s has %s already", quote_word(first_word(r)).text, titles[c], why);
}
