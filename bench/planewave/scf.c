/* Ground states, from the crystal to the energy and the forces. The answers are those of pw.x 6.7. */
#include "../bench.h"

#include <ritz/scf.h>

#include <math.h>

static const char silicon[] = "Si GTH-PADE-q4\n2 2\n0.44 1 -7.33610297\n2\n"
                              "0.42273813 2 5.90692831 -1.26189397\n3.25819622\n0.48427842 1 2.72701346\n";
static const char aluminium[] = "Al GTH-PADE-q3\n2 1\n0.45 1 -8.49135116\n2\n"
                                "0.46010427 2 5.08833953 -1.03784325\n2.67969975\n0.53674439 1 2.19343827\n";

enum { MOST_ATOMS = 64 };

typedef struct ground_state {
    const char *pseudo;
    double side; /* of the cubic cell */
    void (*build)(double side, ritz_crystal *crystal, ritz_atom *atoms);
    ritz_scf_options options;
    double energy, lowest_level, first_force[3];
} ground_state;

static void face_centred(double side, ritz_crystal *crystal, ritz_atom *atoms)
{
    for (int i = 0; i < 3; i++)
        for (int j = 0; j < 3; j++) crystal->cell[i][j] = i == j ? 0 : side / 2;
    atoms[crystal->atom_count++] = (ritz_atom){0};
}

static void diamond(double side, ritz_crystal *crystal, ritz_atom *atoms)
{
    face_centred(side, crystal, atoms);
    atoms[crystal->atom_count++] = (ritz_atom){.position = {0.25, 0.25, 0.25}};
}

/* Eight cubes of eight atoms, the first of which is out of place. */
static void disturbed_diamond(double side, ritz_crystal *crystal, ritz_atom *atoms)
{
    crystal->atom_count = 64;
    for (int axis = 0; axis < 3; axis++) {
        crystal->cell[axis][axis] = 2 * side;
        for (int a = 0; a < 64; a++) {
            const int cube = a / 8 >> axis & 1, face = a % 4 != 0 && a % 4 != axis + 1, second = a / 4 % 2;
            atoms[a].position[axis] = (cube + 0.5 * face + 0.25 * second) / 2;
        }
    }
    atoms[0] = (ritz_atom){.position = {0.01, 0.005, -0.0075}};
}

typedef struct scf_job {
    ritz_context *ctx;
    const ground_state *known;
    ritz_crystal crystal;
    ritz_scf_options options;
    double energy_error, level_error, force_error; /* the worst of any call */
} scf_job;

static ritz_status converge(void *data, int repetition, ritz_report *report)
{
    scf_job *job = data;
    ritz_scf *scf;
    job->options.seed = (uint64_t)repetition;
    require(job->ctx, ritz_scf_create(job->ctx, &job->crystal, &job->options, &scf));
    const ritz_status status = ritz_scf_run(scf, report);
    const ritz_scf_info info = ritz_scf_describe(scf);
    if (info.iterations) {
        job->energy_error = worse(job->energy_error, fabs(info.energy.total - job->known->energy));
        job->level_error = worse(job->level_error, fabs(info.eigenvalues[0] - job->known->lowest_level));
        for (int i = 0; i < 3; i++)
            job->force_error = worse(job->force_error, fabs(info.forces[i] - job->known->first_force[i]));
    }
    ritz_scf_destroy(scf);
    return status;
}

static void run_ground_state(trial *t, const void *parameters)
{
    const ground_state *known = parameters;
    ritz_pseudo *pseudo;
    require(t->ctx, ritz_pseudo_parse(t->ctx, known->pseudo, &pseudo));
    ritz_atom atoms[MOST_ATOMS] = {0};
    scf_job job = {.ctx = t->ctx,
                   .known = known,
                   .crystal = {.species_count = 1, .atoms = atoms, .species = &pseudo},
                   .options = known->options};
    known->build(known->side, &job.crystal, atoms);
    job.options.functional = "pw";
    job.options.mixing = 0.7;
    job.options.single_precision = t->real == RITZ_F32;
    if (job.options.single_precision) job.options.tolerance = 0;

    measure(t, (workload){converge, &job, RITZ_OK, 1});
    const double slack = job.options.single_precision ? 30 : 1;
    t->error = job.energy_error / job.crystal.atom_count;
    expect_at_most(t, "the energy's error for each atom", t->error, slack * 1e-6);
    expect_at_most(t, "the lowest level's error", job.level_error, slack * 1e-5);
    expect_at_most(t, "the first force's error", job.force_error, slack * 1e-5);
    ritz_pseudo_destroy(pseudo);
}

static const ground_state si2 = {
    .pseudo = silicon,
    .side = 10.26,
    .build = diamond,
    .options = {.cutoff = 20, .grid = {32, 32, 32}, .kgrid = {4, 4, 4}, .bands = 8, .tolerance = 5e-14},
    .energy = -7.9274834415,
    .lowest_level = -0.21686531};

static const ground_state al = {.pseudo = aluminium,
                                .side = 7.6,
                                .build = face_centred,
                                .options = {.cutoff = 20,
                                            .grid = {24, 24, 24},
                                            .kgrid = {8, 8, 8},
                                            .bands = 8,
                                            .smearing = RITZ_FERMI_DIRAC,
                                            .width = 0.01,
                                            .tolerance = 5e-14},
                                .energy = -2.1002672924,
                                .lowest_level = -0.12336143};

static const ground_state si64 = {.pseudo = silicon,
                                  .side = 10.26,
                                  .build = disturbed_diamond,
                                  .options = {.cutoff = 15, .grid = {72, 72, 72}, .bands = 128, .tolerance = 5e-11},
                                  .energy = -253.6246708246,
                                  .lowest_level = -0.21672721,
                                  .first_force = {-0.02476314, -0.00864514, 0.01724683}};

const bench_case scf_cases[] = {
    {"scf/si2", run_ground_state, &si2},
    {"scf/al", run_ground_state, &al},
    {"scf/si64", run_ground_state, &si64},
    {0},
};
