target_sources(ritz PRIVATE bravais.c cards.c keywords.c kpoints.c namelists.c options.c path.c read.c structure.c
  words.c)
