/* The keywords of pw.x 6 and 7: those that Ritz follows, those that cannot change its result, and those that would. */
#include "planewave/pw_input/reader.h"

#include <stddef.h>

/* clang-format off */
#define FOLLOWED(namelist, name, type) \
    {namelist, #name, type, offsetof(settings, name), sizeof(((settings *)0)->name)}

static const struct {
    const char *namelist, *name;
    int type;
    size_t offset, bytes;
} followed[] = {
    FOLLOWED("control", calculation, STRING), FOLLOWED("control", pseudo_dir, STRING),
    FOLLOWED("control", tstress, LOGICAL),
    FOLLOWED("system", ibrav, INTEGER), FOLLOWED("system", celldm, REAL),
    FOLLOWED("system", a, REAL), FOLLOWED("system", b, REAL), FOLLOWED("system", c, REAL),
    FOLLOWED("system", cosab, REAL), FOLLOWED("system", cosac, REAL), FOLLOWED("system", cosbc, REAL),
    FOLLOWED("system", nat, INTEGER), FOLLOWED("system", ntyp, INTEGER),
    FOLLOWED("system", ecutwfc, REAL), FOLLOWED("system", ecutrho, REAL),
    FOLLOWED("system", nr1, INTEGER), FOLLOWED("system", nr2, INTEGER), FOLLOWED("system", nr3, INTEGER),
    FOLLOWED("system", nosym, LOGICAL), FOLLOWED("system", input_dft, STRING),
    FOLLOWED("system", nbnd, INTEGER), FOLLOWED("system", tot_charge, REAL),
    FOLLOWED("system", occupations, STRING), FOLLOWED("system", smearing, STRING), FOLLOWED("system", degauss, REAL),
    FOLLOWED("system", nspin, INTEGER), FOLLOWED("system", starting_magnetization, REAL),
    FOLLOWED("system", tot_magnetization, REAL),
    FOLLOWED("electrons", conv_thr, REAL), FOLLOWED("electrons", electron_maxstep, INTEGER),
    FOLLOWED("electrons", mixing_beta, REAL), FOLLOWED("electrons", mixing_ndim, INTEGER)};
/* clang-format on */

static const struct {
    const char *namelist, *names;
    int type;
} others[] = {
    /* Files, printing, and the ways in which pw.x reaches its result. */
    {"control",
     "title verbosity restart_mode wf_collect iprint tprnfor outdir wfcdir prefix lkpoint_dir max_seconds "
     "disk_io",
     IGNORED},
    {"system",
     "nr1s nr2s nr3s nr1b nr2b nr3b noinv no_t_rev force_symmorphic use_all_frac starting_charge report la2f "
     "spline_ps",
     IGNORED},
    {"electrons",
     "scf_must_converge mixing_mode diagonalization diago_thr_init diago_cg_maxiter diago_ppcg_maxiter "
     "diago_david_ndim diago_rmm_ndim diago_rmm_conv diago_gs_nblock diago_full_acc startingpot "
     "startingwfc tqr",
     IGNORED},

    /* The motion of ions, which a calculation that is supported does not have. */
    {"control", "nstep dt etot_conv_thr forc_conv_thr", IGNORED},
    {"ions",
     "ion_positions ion_velocities ion_dynamics pot_extrapolation wfc_extrapolation remove_rigid_rot "
     "ion_temperature tempw tolp delta_t nraise refold_pos upscale bfgs_ndim trust_radius_max trust_radius_min "
     "trust_radius_ini w_1 w_2 fire_alpha_init fire_falpha fire_nmin fire_f_inc fire_f_dec fire_dtmax",
     IGNORED},
    {"cell", "cell_dynamics press wmass cell_factor press_conv_thr cell_dofree", IGNORED},

    /* What is not supported. */
    {"control", "tefield dipfield lelfield lorbm lberry gate twochem lfcp lfcpopt trism", LOGICAL},
    {"system",
     "nosym_evc one_atom_occupations noncolin lspinorb lforcet lda_plus_u dmft ensemble_energies lgcscf "
     "london xdm ts_vdw mbd_vdw sic_energy",
     LOGICAL},
    {"system",
     "qcutz hubbard_u hubbard_j0 hubbard_j hubbard_v hubbard_alpha hubbard_beta b_field exx_fraction "
     "sic_gamma sci_vb sci_cb space_group nextffield",
     REAL},
    {"system", "assume_isolated constrained_magnetization vdw_corr", STRING},
    {"electrons", "real_space", LOGICAL},

    /* The parameters of that, and of hybrid functionals, which do nothing while it is off. */
    {"control", "nberrycyc gdir nppstr", IGNORED},
    {"system",
     "nbnd_cond degauss_cond nelec_cond ecutfock ace screening_parameter exxdiv_treatment "
     "x_gamma_extrapolation ecutvcut nqx1 nqx2 nqx3 localization_thr starting_spin_angle angle1 angle2 "
     "pol_type ecfixed q2sigma lda_plus_u_kind u_projection_type hubbard_occ starting_ns_eigenvalue "
     "dmft_prefix edir emaxpos eopreg eamp fixed_magnetization lambda esm_bc esm_w esm_efield esm_nfit "
     "fcp_mu gcscf_mu gcscf_conv_thr gcscf_beta london_s6 london_c6 london_rvdw london_rcut dftd3_version "
     "dftd3_threebody ts_vdw_econv_thr ts_vdw_isolated xdm_a1 xdm_a2 uniqueb origin_choice rhombohedral "
     "zgate relaxz block block_1 block_2 block_height",
     IGNORED},
    {"electrons",
     "exx_maxstep adaptive_thr conv_thr_init conv_thr_multi mixing_fixed_ns efield efield_cart "
     "efield_phase",
     IGNORED}};

void check_namelist(reader *r, word namelist)
{
    /* ASE writes &fcp and &rism into every file, with nothing in them. */
    if (!is_among(namelist, "control system electrons ions cell fcp rism"))
        refuse_at(r, namelist.text, "pw.x has no namelist %s", quote_word(namelist).text);
}

static keyword look_up(reader *r, word name, const char **namelist)
{
    for (size_t i = 0; i < sizeof followed / sizeof *followed; i++) {
        if (!reads_as(name, followed[i].name)) continue;
        *namelist = followed[i].namelist;
        setting *first = (setting *)((char *)&r->set + followed[i].offset);
        return (keyword){followed[i].type, first, followed[i].bytes / sizeof *first};
    }
    for (size_t i = 0; i < sizeof others / sizeof *others; i++) {
        if (!is_among(name, others[i].names)) continue;
        *namelist = others[i].namelist;
        return (keyword){others[i].type, NULL, 0};
    }
    return (keyword){0};
}

keyword find_keyword(reader *r, word namelist, word name)
{
    const char *home = NULL;
    const keyword found = look_up(r, name, &home);
    if (!home)
        refuse_at(r, name.text, "the keyword %s is unknown", quote_word(name).text);
    else if (!reads_as(namelist, home))
        refuse_at(r, name.text, "%s belongs in &%s", quote_word(name).text, home);
    return found;
}
