/* The crystal: its cell, its species and its atoms. */
#include "planewave/pw_input/reader.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* celldm as it is given, or as A, B, C and the cosines imply it. */
static void find_celldm(reader *r, double celldm[6])
{
    const settings *s = &r->set;
    for (int i = 0; i < 6; i++) celldm[i] = s->celldm[i].number;
    if (s->a.number == 0) return;
    if (celldm[0] != 0) refuse_at(r, s->a.at, "give either celldm or A, B and C, not both");
    celldm[0] = s->a.number / ANGSTROMS_PER_BOHR;
    celldm[1] = s->b.number / s->a.number;
    celldm[2] = s->c.number / s->a.number;
    celldm[3] = s->ibrav.number == 14 ? s->cosbc.number : s->cosab.number;
    celldm[4] = s->cosac.number;
    celldm[5] = s->cosab.number;
}

/* Returns the unit of the vectors, in bohr. */
static double read_vectors(reader *r, double alat, double vectors[3][3])
{
    const word unit = open_card(r, CELL_PARAMETERS);
    for (int i = 0; i < 3 && next_row(r, CELL_PARAMETERS, "its third vector"); i++) {
        for (int j = 0; j < 3; j++) vectors[i][j] = formula_of(r, next_field(r), "a component of the vector");
        end_row(r);
    }
    close_card(r, CELL_PARAMETERS, "three vectors");

    if (is_among(unit, "bohr angstrom")) {
        if (alat != 0) refuse_at(r, unit.text, "CELL_PARAMETERS has a unit, so celldm(1) or A must not be given");
        return reads_as(unit, "bohr") ? 1 : 1 / ANGSTROMS_PER_BOHR;
    }
    if (reads_as(unit, "alat") && alat == 0) refuse_at(r, unit.text, "CELL_PARAMETERS alat needs celldm(1) or A");
    if (unit.length && !is_among(unit, "alat cubic hexagonal")) /* the last two are from before version 5 */
        refuse_at(r, unit.text, "CELL_PARAMETERS must be in alat, bohr or angstrom, not %s", quote_word(unit).text);
    return alat != 0 ? alat : 1;
}

static void read_cell(reader *r)
{
    whole_input *input = r->input;
    double celldm[6], (*a)[3] = input->shown.crystal.cell;
    if (!INSIST_AT(r, NULL, r->set.ibrav.at, "&system lacks ibrav")) return;
    input->ibrav = (int)r->set.ibrav.number;
    find_celldm(r, celldm);
    double unit = celldm[0];
    if (unit < 0 || (unit == 0 && input->ibrav != 0))
        refuse_at(r, r->set.ibrav.at, "ibrav = %d needs a positive celldm(1) or A", input->ibrav);
    if (input->ibrav == 0)
        unit = read_vectors(r, celldm[0], a);
    else if (INSIST_AT(r, r->cards[CELL_PARAMETERS], !r->cards[CELL_PARAMETERS], "CELL_PARAMETERS needs ibrav = 0"))
        bravais_vectors(r, input->ibrav, celldm, a);
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) a[i][j] *= unit;
    input->alat = celldm[0] != 0 ? celldm[0] : hypot(hypot(a[0][0], a[0][1]), a[0][2]);
}

static char *find_pseudo(reader *r, word file)
{
    const char *folder = r->set.pseudo_dir.text, *slash = strrchr(r->path, '/'), *home = getenv("HOME");
    int beside = slash ? (int)(slash + 1 - r->path) : 0;
    if (!folder && (folder = getenv("ESPRESSO_PSEUDO"))) beside = 0;
    const bool is_default = !folder;
    if (is_default || *file.text == '/') folder = "";
    if (*folder == '/' || *file.text == '/') beside = 0;

    char path[PATH_MAX], at_home[PATH_MAX];
    const char *joint = *folder && folder[strlen(folder) - 1] != '/' ? "/" : "";
    if (snprintf(path, PATH_MAX, "%.*s%s%s%.*s", beside, r->path, folder, joint, (int)file.length, file.text) >=
        PATH_MAX)
        refuse_at(r, file.text, "the path of the pseudopotential is too long");
    const bool is_at_home =
        is_default && home && access(path, F_OK) != 0 &&
        snprintf(at_home, PATH_MAX, "%s/espresso/pseudo/%.*s", home, (int)file.length, file.text) < PATH_MAX &&
        access(at_home, F_OK) == 0;
    return pool_keep(r->ctx, copy_of(r, whole_text(is_at_home ? at_home : path)));
}

static void read_pseudo(reader *r, int s, word file)
{
    whole_input *input = r->input;
    if (file.length > 2 && strchr("'\"", *file.text) && file.text[file.length - 1] == *file.text)
        file = (word){file.text + 1, file.length - 2};
    if (!INSIST_AT(r, file.text, file.length, "the file of the pseudopotential is missing")) return;
    input->pseudo_paths[s] = find_pseudo(r, file);
    if (!failed(r->ctx) && ritz_pseudo_read(r->ctx, input->pseudo_paths[s], &input->species[s]) != RITZ_OK)
        refuse_at(r, file.text, "%s", ritz_message(r->ctx));
}

/* -1 if there is none. */
static int species_of(const whole_input *input, word label)
{
    int s = input->shown.crystal.species_count - 1;
    while (s >= 0 && !reads_as(label, input->labels[s])) s--;
    return s;
}

static int count_of(reader *r, setting count, const char *name, int most)
{
    if (!count.at) return refuse_at(r, NULL, "&system lacks %s", name);
    if (count.number < 1 || count.number > most) return refuse_at(r, count.at, "%s must be from 1 to %d", name, most);
    return (int)count.number;
}

static void read_species(reader *r)
{
    whole_input *input = r->input;
    const int count = count_of(r, r->set.ntyp, "ntyp", MOST_SPECIES);
    open_card(r, ATOMIC_SPECIES);
    for (int s = 0; s < count && next_row(r, ATOMIC_SPECIES, "it has ntyp species"); s++) {
        const word label = next_field(r);
        if (species_of(input, label) >= 0)
            refuse_at(r, label.text, "the species %s appears twice", quote_word(label).text);
        real_of(r, next_field(r), "the mass");
        read_pseudo(r, s, next_field(r));
        end_row(r);
        input->labels[s] = pool_keep(r->ctx, copy_of(r, label));
        input->shown.crystal.species_count += !failed(r->ctx);
    }
    close_card(r, ATOMIC_SPECIES, "ntyp species");
}

/* In bohr, or zero for the cell's own vectors. */
static double unit_of_positions(reader *r, word unit)
{
    if (reads_as(unit, "crystal")) return 0;
    if (reads_as(unit, "bohr")) return 1;
    if (reads_as(unit, "angstrom")) return 1 / ANGSTROMS_PER_BOHR;
    if (reads_as(unit, "alat") || unit.length == 0) return r->input->alat;
    if (reads_as(unit, "crystal_sg")) return refuse_at(r, unit.text, "ATOMIC_POSITIONS crystal_sg is not supported");
    return refuse_at(r, unit.text, "ATOMIC_POSITIONS must be in alat, bohr, angstrom or crystal, not %s",
                     quote_word(unit).text);
}

static ritz_atom read_atom(reader *r, const cell *c, double unit)
{
    const word label = next_field(r);
    ritz_atom atom = {.species = species_of(r->input, label)};
    if (atom.species < 0) refuse_at(r, label.text, "%s is not in ATOMIC_SPECIES", quote_word(label).text);
    double x[3];
    for (int i = 0; i < 3; i++) x[i] = formula_of(r, next_field(r), "a coordinate");
    for (int i = 0; i < 3; i++)
        atom.position[i] =
            unit ? unit * (c->b[i][0] * x[0] + c->b[i][1] * x[1] + c->b[i][2] * x[2]) / (2 * M_PI) : x[i];
    for (int i = 0; i < 3; i++) { /* they only hold an atom still while others move */
        const word is_free = next_field(r);
        if (is_free.length) integer_of(r, is_free, "if_pos, after the three coordinates,", 0, 1);
    }
    end_row(r);
    return atom;
}

/* Once any is above 1 they are moments, as newer versions read them, and otherwise shares of the valence. */
static void magnetize(reader *r, ritz_atom *atoms, int count)
{
    const setting *given = r->set.starting_magnetization;
    bool are_moments = false;
    for (int s = 0; s < r->input->shown.crystal.species_count; s++) are_moments |= fabs(given[s].number) > 1;
    for (ritz_atom *atom = atoms; atom < atoms + count; atom++) {
        const double unit = are_moments ? ritz_pseudo_describe(r->input->species[atom->species]).valence : 1;
        atom->magnetization = fmax(-1, fmin(1, given[atom->species].number / unit));
    }
}

static void read_atoms(reader *r)
{
    ritz_crystal *crystal = &r->input->shown.crystal;
    const int count = count_of(r, r->set.nat, "nat", MOST_ATOMS);
    const double unit = unit_of_positions(r, open_card(r, ATOMIC_POSITIONS));
    if (failed(r->ctx) || !check_crystal(r->ctx, crystal)) return; /* the cell alone, before it is inverted */
    const cell c = cell_of(crystal);
    ritz_atom *atoms = pool_keep(r->ctx, pool_take(r->ctx, HOST_MEMORY, count, sizeof *atoms));
    crystal->atoms = atoms;
    crystal->atom_count = count;
    for (int a = 0; a < count && next_row(r, ATOMIC_POSITIONS, "it has nat atoms"); a++)
        atoms[a] = read_atom(r, &c, unit);
    close_card(r, ATOMIC_POSITIONS, "nat atoms");
    if (!failed(r->ctx) && r->set.nspin.number == 2) magnetize(r, atoms, count);
}

void read_structure(reader *r)
{
    read_cell(r);
    read_species(r);
    read_atoms(r);
    if (!failed(r->ctx)) check_crystal(r->ctx, &r->input->shown.crystal);
}
