#include "bench.h"

const bench_case coupled_cases[] = {{0}};
