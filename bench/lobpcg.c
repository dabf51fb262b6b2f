#include "bench.h"

const bench_case lobpcg_cases[] = {{0}};
