#include "bench.h"

const bench_case expv_cases[] = {{0}};
