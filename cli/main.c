/* The ritz program: picks a command, runs it, and reports how it ended. */
#include "commands.h"
#include "report.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name, *summary;
    void (*run)(job *j, int argc, const char **argv);
} commands[] = {
    {"eigs", "find a few eigenvalues and eigenvectors of a matrix", run_eigs},
    {"solve", "solve a linear system A x = b", run_solve},
    {"svd", "find a few singular values and vectors of a matrix", run_svd},
    {"expv", "apply the exponential of a matrix to vectors", run_expv},
#ifdef RITZ_QUBITS
    {"circuit", "simulate an OpenQASM circuit, and give its likeliest outcomes", run_circuit},
#endif
#ifdef RITZ_LATTICE
    {"gauge", "check a gauge file, give its plaquette, or convert it", run_gauge},
    {"propagator", "solve for a quark propagator, and give its pion correlator", run_propagator},
    {"modes", "find the lowest modes of a Dirac operator", run_modes},
#endif
#ifdef RITZ_PLANEWAVE
    {"scf", "find the ground state of a crystal, from an input of pw.x", run_scf},
    {"bands", "find a crystal's bands along a path, and plot them", run_bands},
#endif
    {"info", "show the version, the CPU kernels, the BLAS and the GPUs", run_info},
};

enum { COMMANDS = sizeof commands / sizeof *commands };

static void print_usage(FILE *stream)
{
    fputs("Usage: ritz COMMAND [OPTION...]\n"
          "Krylov solvers for GPUs and CPUs, on Matrix Market and .npy files.\n\n",
          stream);
    for (int c = 0; c < COMMANDS; c++) fprintf(stream, "  %-12s%s\n", commands[c].name, commands[c].summary);
    fputs("\n'ritz COMMAND --help' lists a command's options, and 'ritz --version' prints the version.\n"
          "Exit status: 0 done, 1 not converged, 2 bad input or usage, 3 out of memory or a device fault.\n",
          stream);
}

static void run_command(job *j, int argc, const char **argv)
{
    for (int c = 0; c < COMMANDS; c++) {
        if (strcmp(argv[0], commands[c].name) != 0) continue;
        commands[c].run(j, argc, argv);
        return;
    }
    for (int i = 0; i < argc; i++) j->json |= strcmp(argv[i], "--json") == 0;
    refuse(j, "'%s' is not a command; 'ritz --help' lists them", argv[0]);
}

int main(int argc, const char **argv)
{
    job j = start_job();
    if (argc < 2) {
        print_usage(stderr);
        refuse(&j, "no command was given");
    } else if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 || strcmp(argv[1], "help") == 0) {
        print_usage(stdout);
    } else if (strcmp(argv[1], "--version") == 0) {
        printf("ritz %s\n", ritz_version());
    } else {
        run_command(&j, argc - 1, argv + 1);
    }
    const int exit_status = report_ending(&j);
    free_job(&j);
    return exit_status;
}
