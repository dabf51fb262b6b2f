target_sources(ritz PRIVATE complaints.c conditions.c declarations.c expansion.c expressions.c gates.c library.c names.c
  operands.c read.c statements.c tokens.c)
