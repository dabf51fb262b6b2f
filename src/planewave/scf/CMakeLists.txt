target_sources(ritz PRIVATE bands.c density_table.c exchange_correlation.c fields.c functional.c ions.c mixing.c
  orbitals.c potential.c results.c run.c scf.c)
