/* The commands of the ritz program. argv[0] is the command's name. */
#ifndef CLI_COMMANDS_H
#define CLI_COMMANDS_H

#include "job.h"

void run_eigs(job *j, int argc, const char **argv);
void run_solve(job *j, int argc, const char **argv);
void run_svd(job *j, int argc, const char **argv);
void run_expv(job *j, int argc, const char **argv);
void run_circuit(job *j, int argc, const char **argv);
void run_gauge(job *j, int argc, const char **argv);
void run_propagator(job *j, int argc, const char **argv);
void run_modes(job *j, int argc, const char **argv);
void run_scf(job *j, int argc, const char **argv);
void run_bands(job *j, int argc, const char **argv);
void run_info(job *j, int argc, const char **argv);

#endif
