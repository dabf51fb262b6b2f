/* Programmatic dependent launch: from sm_90 on, a kernel is set up while the one before it is ending. */
#ifndef RUNTIME_CUDA_CHAIN_CUH
#define RUNTIME_CUDA_CHAIN_CUH

/* Every kernel calls this before it touches memory. It returns once all earlier work is complete and visible. */
static __device__ __forceinline__ void await_predecessor()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

/* Lets the next kernel's blocks start as soon as there is room, and do what needs nothing from this one. */
static __device__ __forceinline__ void let_successor_start()
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

#endif
