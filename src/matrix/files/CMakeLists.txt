target_sources(ritz PRIVATE
  assemble.c host_matrix.c input.c market_read.c market_write.c npy_read.c npy_write.c output.c read.c scanner.c
  write.c)
