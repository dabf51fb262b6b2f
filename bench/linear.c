#include "bench.h"

const bench_case linear_cases[] = {{0}};
