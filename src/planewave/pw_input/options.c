/* From the keywords, with pw.x's defaults and in its units, to the options of self-consistency. */
#include "planewave/pw_input/reader.h"
#include "planewave/scf/functional.h"

static const double default_conv_thr = 1e-6;

/* Zero, which is the default of every option, if it is not given. */
static double positive(reader *r, setting s, const char *name)
{
    if (s.at && s.number <= 0) refuse_at(r, s.at, "%s must be positive", name);
    return s.number;
}

/* The same for a keyword whose default pw.x writes as zero too. */
static double positive_or_zero(reader *r, setting s, const char *name)
{
    return s.number == 0 ? 0 : positive(r, s, name);
}

static word text_or(setting s, const char *otherwise)
{
    return whole_text(s.text ? s.text : otherwise);
}

static void choose_calculation(reader *r)
{
    const word calculation = text_or(r->set.calculation, "scf");
    if (!is_among(calculation, "scf bands"))
        refuse_at(r, r->set.calculation.at, "calculation = %s is not supported, but only 'scf' and 'bands'%s",
                  quote_word(calculation).text,
                  is_among(calculation, "relax md") ? "; Ritz's calculator for ASE moves atoms" : "");
    r->input->shown.wants_bands = reads_as(calculation, "bands");
    r->input->shown.wants_stress = r->set.tstress.number != 0;
}

static void choose_basis(reader *r, ritz_scf_options *o)
{
    const settings *s = &r->set;
    if (!s->ecutwfc.at) refuse_at(r, NULL, "&system lacks ecutwfc");
    o->cutoff = HARTREES_PER_RYDBERG * positive(r, s->ecutwfc, "ecutwfc");
    o->density_cutoff = HARTREES_PER_RYDBERG * positive_or_zero(r, s->ecutrho, "ecutrho");
    if (o->density_cutoff != 0 && o->density_cutoff < 4 * o->cutoff)
        refuse_at(r, s->ecutrho.at, "ecutrho below 4 ecutwfc is not supported");
    o->grid[0] = (int)positive_or_zero(r, s->nr1, "nr1");
    o->grid[1] = (int)positive_or_zero(r, s->nr2, "nr2");
    o->grid[2] = (int)positive_or_zero(r, s->nr3, "nr3");
    o->no_symmetry = s->nosym.number != 0;
}

static void choose_functional(reader *r, ritz_scf_options *o)
{
    const word name = text_or(r->set.input_dft, "none");
    if (!name.length || reads_as(name, "none")) return;
    o->functional = pool_keep(r->ctx, copy_of(r, name));
    if (failed(r->ctx)) return;

    /* It is tried here, so that a complaint has its line. */
    begin_call(r->ctx, NULL);
    let_go_of_functional(r->ctx, hold_functional(r->ctx, o->functional, NULL, 1));
    if (end_call(r->ctx) != RITZ_OK) refuse_at(r, r->set.input_dft.at, "input_dft: %s", ritz_message(r->ctx));
}

static ritz_smearing smearing_of(reader *r)
{
    static const char *const names[] = {[RITZ_FERMI_DIRAC] = "fermi-dirac f-d fd",
                                        [RITZ_GAUSSIAN] = "gaussian gauss",
                                        [RITZ_MARZARI_VANDERBILT] = "marzari-vanderbilt cold m-v mv",
                                        [RITZ_METHFESSEL_PAXTON] = "methfessel-paxton m-p mp"};
    const word name = text_or(r->set.smearing, "gaussian");
    for (ritz_smearing kind = RITZ_FERMI_DIRAC; kind <= RITZ_METHFESSEL_PAXTON; kind++)
        if (is_among(name, names[kind])) return kind;
    refuse_at(r, r->set.smearing.at, "smearing must be 'gaussian', 'm-p', 'm-v' or 'f-d', not %s",
              quote_word(name).text);
    return RITZ_NO_SMEARING;
}

static void choose_occupations(reader *r, ritz_scf_options *o)
{
    const settings *s = &r->set;
    const word occupations = text_or(s->occupations, "fixed");
    o->bands = (int)positive_or_zero(r, s->nbnd, "nbnd");
    o->charge = s->tot_charge.number;
    if (reads_as(occupations, "fixed")) return; /* and pw.x then ignores degauss */
    if (!reads_as(occupations, "smearing"))
        refuse_at(r, s->occupations.at, "occupations = %s is not supported, but only 'fixed' and 'smearing'",
                  quote_word(occupations).text);
    o->smearing = smearing_of(r);
    o->width = HARTREES_PER_RYDBERG * s->degauss.number;
    if (o->width <= 0) refuse_at(r, s->occupations.at, "occupations = 'smearing' needs a positive degauss");
}

static void choose_spin(reader *r, ritz_scf_options *o)
{
    const settings *s = &r->set;
    const setting total = s->tot_magnetization;
    if (s->nspin.at && s->nspin.number != 1 && s->nspin.number != 2)
        refuse_at(r, s->nspin.at, "nspin = %.0f is not supported, but only 1 and 2", s->nspin.number);
    o->spin_polarized = s->nspin.number == 2;

    /* pw.x 6 writes "not fixed" as -1, and pw.x 7 as -10000. */
    const bool is_set = total.at && total.number != -10000;
    if (!o->spin_polarized) {
        if (is_set && total.number != 0 && total.number != -1)
            refuse_at(r, total.at, "tot_magnetization needs nspin = 2");
        return;
    }
    if (total.number == -1)
        refuse_at(r, total.at,
                  "versions of pw.x differ on tot_magnetization = -1; leave it out to free it, or write 1");
    o->fixed_magnetization = is_set;
    o->magnetization = is_set ? total.number : 0;

    bool has_start = is_set;
    for (int i = 0; i < MOST_SPECIES && i < s->ntyp.number; i++) has_start |= s->starting_magnetization[i].at != NULL;
    if (!has_start && s->ntyp.number >= 1)
        refuse_at(r, s->nspin.at,
                  "nspin = 2 needs tot_magnetization, or a starting_magnetization with an index up to ntyp");
}

static void choose_iteration(reader *r, ritz_scf_options *o)
{
    const settings *s = &r->set;
    o->tolerance = HARTREES_PER_RYDBERG * (s->conv_thr.at ? positive(r, s->conv_thr, "conv_thr") : default_conv_thr);
    o->max_iterations = (int)positive(r, s->electron_maxstep, "electron_maxstep");
    o->mixing = positive(r, s->mixing_beta, "mixing_beta");
    o->history = (int)positive(r, s->mixing_ndim, "mixing_ndim");
}

void choose_options(reader *r)
{
    ritz_scf_options *o = &r->input->shown.options;
    choose_calculation(r);
    choose_basis(r, o);
    choose_functional(r, o);
    choose_occupations(r, o);
    choose_spin(r, o);
    choose_iteration(r, o);
}
