#include "bench.h"

const bench_case spectral_cases[] = {{0}};
