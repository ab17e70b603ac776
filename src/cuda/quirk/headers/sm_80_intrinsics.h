/* Intrinsics of sm_80 that this clang lacks. Cooperative groups, CUB and the pipeline primitives
 * call them. */
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800

#define __CUDRIVE_REDUCE(__operation, __T, __ptx)                                                  \
  inline __device__ __T __reduce_##__operation##_sync(unsigned __mask, __T __value) {              \
    __asm__ volatile("redux.sync." #__operation "." __ptx " %0, %1, %2;"                           \
                     : "=r"(__value) : "r"(__value), "r"(__mask));                                 \
    return __value;                                                                                \
  }

__CUDRIVE_REDUCE(add, int, "s32")
__CUDRIVE_REDUCE(min, int, "s32")
__CUDRIVE_REDUCE(max, int, "s32")
__CUDRIVE_REDUCE(add, unsigned, "u32")
__CUDRIVE_REDUCE(min, unsigned, "u32")
__CUDRIVE_REDUCE(max, unsigned, "u32")
__CUDRIVE_REDUCE(and, unsigned, "b32")
__CUDRIVE_REDUCE(or, unsigned, "b32")
__CUDRIVE_REDUCE(xor, unsigned, "b32")

#define __CUDRIVE_COPY(__size, __hint)                                                             \
  inline __device__ void __nv_memcpy_async_shared_global_##__size(void *__to, const void *__from,  \
                                                                  unsigned __length) {             \
    __asm__ volatile("cp.async." __hint ".shared.global [%0], [%1], " #__size ", %2;"              \
                     : : "r"((unsigned)__cvta_generic_to_shared(__to)),                            \
                         "l"(__cvta_generic_to_global(__from)), "r"(__length) : "memory");         \
  }

__CUDRIVE_COPY(4, "ca")
__CUDRIVE_COPY(8, "ca")
__CUDRIVE_COPY(16, "cg")

#undef __CUDRIVE_COPY
#undef __CUDRIVE_REDUCE

#endif
