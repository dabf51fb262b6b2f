#include "bench.h"

const bench_case precondition_cases[] = {{0}};
