/* Kernels for small dense problems, whose steps depend on each other. Such a kernel is a function
 *
 *     RITZ_INLINE void name(const name_args *a, int64_t group, void *room)
 *
 * that a crew runs for each group: a block of threads on the GPU, made of teams, and one thread on the CPU. Its packs
 * are single numbers, so it is compiled where LANES is 1. Its arguments have a workroom named room. */
#ifndef RUNTIME_CREW_H
#define RUNTIME_CREW_H

#include "runtime/kernel.h"

enum { LARGEST_CREW = 1024, MOST_TEAMS = 32 };

/* Scratch memory for each group. */
typedef struct workroom {
    char *spill; /* device memory for all the groups; NULL where shared memory holds it */
    int64_t bytes;
} workroom;

#ifdef RITZ_BUILD
#include "runtime/element.h"

#ifdef __CUDACC__

/* For a loop whose loads should overlap. */
#define UNROLL_SOME _Pragma("unroll 4")

RITZ_INLINE int crew_size(void)
{
    return blockDim.x;
}

RITZ_INLINE int crew_rank(void)
{
    return threadIdx.x;
}

RITZ_INLINE void crew_sync(void)
{
    __syncthreads();
}

/* These two synchronise as well. */
RITZ_INLINE int crew_count(bool condition)
{
    return __syncthreads_count(condition);
}

RITZ_INLINE double crew_max(double x)
{
    __shared__ double of_team[MOST_TEAMS];
    x = team_max(x);
    if (team_rank() == 0) of_team[crew_rank() / TEAM] = x;
    crew_sync();
    x = team_max(team_rank() * TEAM < crew_size() ? of_team[team_rank()] : x);
    crew_sync();
    return x;
}

/* Inlined twice, so that the compiler knows which memory the room is in. */
#define CREW_KERNEL(name, args_type)                                                                          \
    static __global__ void __launch_bounds__(LARGEST_CREW) name##_kernel(const __grid_constant__ args_type a) \
    {                                                                                                         \
        extern __shared__ __align__(16) char shared_room[];                                                   \
        await_predecessor();                                                                                  \
        if (a.room.spill)                                                                                     \
            name(&a, blockIdx.x, a.room.spill + blockIdx.x * a.room.bytes);                                   \
        else                                                                                                  \
            name(&a, blockIdx.x, shared_room);                                                                \
    }                                                                                                         \
    RITZ_API const kernel KERNEL_SYMBOL(name) = {sizeof(args_type), 0, 1, 1, NULL, NULL, (const void *)name##_kernel}

#else

#define UNROLL_SOME

RITZ_INLINE int crew_size(void)
{
    return 1;
}

RITZ_INLINE int crew_rank(void)
{
    return 0;
}

RITZ_INLINE void crew_sync(void)
{
}

RITZ_INLINE int crew_count(bool condition)
{
    return condition;
}

RITZ_INLINE double crew_max(double x)
{
    return x;
}

#define CREW_KERNEL(name, args_type)                                                                    \
    static bool name##_sweep(const void *args, int64_t group, int64_t first, int64_t end, double *sums) \
    {                                                                                                   \
        (void)first, (void)end, (void)sums;                                                             \
        const args_type own = *(const args_type *)args;                                                 \
        name(&own, group, own.room.bytes ? own.room.spill + group *own.room.bytes : own.room.spill);    \
        return true;                                                                                    \
    }                                                                                                   \
    RITZ_API const kernel KERNEL_SYMBOL(name) = {sizeof(args_type), 0, 1, 1, name##_sweep, NULL, NULL}

#endif

/* A range shared among the threads of the crew, among its teams, or among the threads of each team. */
RITZ_INLINE int crew_teams(void)
{
    return crew_size() / TEAM;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): i is a name */
#define BY_CREW(i, first, end) for (int i = (first) + crew_rank(); i < (end); i += crew_size())
#define BY_TEAMS(i, first, end) for (int i = (first) + crew_rank() / TEAM; i < (end); i += crew_teams())
#define IN_TEAM(i, first, end) for (int i = (first) + team_rank(); i < (end); i += TEAM)
/* NOLINTEND(bugprone-macro-parentheses) */

#endif
#endif
