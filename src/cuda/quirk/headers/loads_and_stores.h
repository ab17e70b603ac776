/* clang replaces the toolkit's sm_32_intrinsics.h in order to build __ldg from builtins, and loses
 * the loads and stores with cache hints on the way. Those that newer clangs have are renamed, so
 * that every clang gets the same set. */
#pragma once

#if __has_include(<cudrive/vector_ldg.h>)
#define __ldg __clang_ldg
#endif
#define __ldca __clang_ldca
#define __ldcg __clang_ldcg
#define __ldcs __clang_ldcs
#define __ldcv __clang_ldcv
#define __ldlu __clang_ldlu
#define __stcg __clang_stcg
#define __stcs __clang_stcs
#define __stwb __clang_stwb
#define __stwt __clang_stwt
#include_next <__clang_cuda_intrinsics.h>
#undef __ldg
#undef __ldca
#undef __ldcg
#undef __ldcs
#undef __ldcv
#undef __ldlu
#undef __stcg
#undef __stcs
#undef __stwb
#undef __stwt

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 320

template <class __T>
__device__ __T __ldg(const __T *) __attribute__((
    unavailable("the read-only data cache needs sm_32 or later: raise -arch, or read through the pointer")));

#else

/* Each list calls __F with its own arguments, then: the type, its elements' name in PTX, the type of
 * a register that holds one element, and that register's constraint. */
#define __CUDRIVE_SCALARS(__F, ...)                                                                \
  __F(__VA_ARGS__, char, "s8", int, "r")                                                           \
  __F(__VA_ARGS__, signed char, "s8", int, "r")                                                    \
  __F(__VA_ARGS__, short, "s16", short, "h")                                                       \
  __F(__VA_ARGS__, int, "s32", int, "r")                                                           \
  __F(__VA_ARGS__, long, "s64", long, "l")                                                         \
  __F(__VA_ARGS__, long long, "s64", long, "l")                                                    \
  __F(__VA_ARGS__, unsigned char, "u8", int, "r")                                                  \
  __F(__VA_ARGS__, unsigned short, "u16", short, "h")                                              \
  __F(__VA_ARGS__, unsigned int, "u32", int, "r")                                                  \
  __F(__VA_ARGS__, unsigned long, "u64", long, "l")                                                \
  __F(__VA_ARGS__, unsigned long long, "u64", long, "l")                                           \
  __F(__VA_ARGS__, float, "f32", float, "f")                                                       \
  __F(__VA_ARGS__, double, "f64", double, "d")

#define __CUDRIVE_NARROW_VECTORS(__n, __F, ...)                                                    \
  __F(__VA_ARGS__, char##__n, "s8", int, "r")                                                      \
  __F(__VA_ARGS__, short##__n, "s16", short, "h")                                                  \
  __F(__VA_ARGS__, int##__n, "s32", int, "r")                                                      \
  __F(__VA_ARGS__, uchar##__n, "u8", int, "r")                                                     \
  __F(__VA_ARGS__, ushort##__n, "u16", short, "h")                                                 \
  __F(__VA_ARGS__, uint##__n, "u32", int, "r")                                                     \
  __F(__VA_ARGS__, float##__n, "f32", float, "f")

#define __CUDRIVE_VECTORS(__F2, __F4, ...)                                                         \
  __CUDRIVE_NARROW_VECTORS(2, __F2, __VA_ARGS__)                                                   \
  __CUDRIVE_NARROW_VECTORS(4, __F4, __VA_ARGS__)                                                   \
  __F2(__VA_ARGS__, longlong2, "s64", long, "l")                                                   \
  __F2(__VA_ARGS__, ulonglong2, "u64", long, "l")                                                  \
  __F2(__VA_ARGS__, double2, "f64", double, "d")

#define __CUDRIVE_INTRINSIC inline __attribute__((device, always_inline))

/* A load with a cache hint stays where it is written. A read-only load may move. */
#define __CUDRIVE_ORDERED(...) __asm__ volatile(__VA_ARGS__ : "memory")
#define __CUDRIVE_MOVABLE(...) __asm__(__VA_ARGS__)

#define __CUDRIVE_LOAD(__name, __hint, __ASM, __T, __ptx, __Register, __c)                         \
  __CUDRIVE_INTRINSIC __T __name(const __T *__p) {                                                 \
    __Register __x;                                                                                \
    __ASM("ld.global." __hint "." __ptx " %0, [%1];" : "=" __c(__x) : "l"(__p));                   \
    return (__T)__x;                                                                               \
  }

#define __CUDRIVE_LOAD2(__name, __hint, __ASM, __T, __ptx, __Register, __c)                        \
  __CUDRIVE_INTRINSIC __T __name(const __T *__p) {                                                 \
    __Register __x, __y;                                                                           \
    __ASM("ld.global." __hint ".v2." __ptx " {%0, %1}, [%2];"                                      \
          : "=" __c(__x), "=" __c(__y) : "l"(__p));                                                \
    return make_##__T(__x, __y);                                                                   \
  }

#define __CUDRIVE_LOAD4(__name, __hint, __ASM, __T, __ptx, __Register, __c)                        \
  __CUDRIVE_INTRINSIC __T __name(const __T *__p) {                                                 \
    __Register __x, __y, __z, __w;                                                                 \
    __ASM("ld.global." __hint ".v4." __ptx " {%0, %1, %2, %3}, [%4];"                              \
          : "=" __c(__x), "=" __c(__y), "=" __c(__z), "=" __c(__w) : "l"(__p));                    \
    return make_##__T(__x, __y, __z, __w);                                                         \
  }

#define __CUDRIVE_STORE(__name, __hint, __T, __ptx, __Register, __c)                               \
  __CUDRIVE_INTRINSIC void __name(__T *__p, __T __v) {                                             \
    __CUDRIVE_ORDERED("st.global." __hint "." __ptx " [%0], %1;"                                   \
                      : : "l"(__p), __c((__Register)__v));                                         \
  }

#define __CUDRIVE_STORE2(__name, __hint, __T, __ptx, __Register, __c)                              \
  __CUDRIVE_INTRINSIC void __name(__T *__p, __T __v) {                                             \
    __CUDRIVE_ORDERED("st.global." __hint ".v2." __ptx " [%0], {%1, %2};"                          \
                      : : "l"(__p), __c((__Register)__v.x), __c((__Register)__v.y));               \
  }

#define __CUDRIVE_STORE4(__name, __hint, __T, __ptx, __Register, __c)                              \
  __CUDRIVE_INTRINSIC void __name(__T *__p, __T __v) {                                             \
    __CUDRIVE_ORDERED("st.global." __hint ".v4." __ptx " [%0], {%1, %2, %3, %4};"                  \
                      : : "l"(__p), __c((__Register)__v.x), __c((__Register)__v.y),                \
                          __c((__Register)__v.z), __c((__Register)__v.w));                         \
  }

#define __CUDRIVE_LOADS(__hint)                                                                    \
  __CUDRIVE_SCALARS(__CUDRIVE_LOAD, __ld##__hint, #__hint, __CUDRIVE_ORDERED)                      \
  __CUDRIVE_VECTORS(__CUDRIVE_LOAD2, __CUDRIVE_LOAD4, __ld##__hint, #__hint, __CUDRIVE_ORDERED)

#define __CUDRIVE_STORES(__hint)                                                                   \
  __CUDRIVE_SCALARS(__CUDRIVE_STORE, __st##__hint, #__hint)                                        \
  __CUDRIVE_VECTORS(__CUDRIVE_STORE2, __CUDRIVE_STORE4, __st##__hint, #__hint)

__CUDRIVE_LOADS(ca)
__CUDRIVE_LOADS(cg)
__CUDRIVE_LOADS(cs)
__CUDRIVE_LOADS(cv)
__CUDRIVE_LOADS(lu)
__CUDRIVE_STORES(cg)
__CUDRIVE_STORES(cs)
__CUDRIVE_STORES(wb)
__CUDRIVE_STORES(wt)

#if __has_include(<cudrive/vector_ldg.h>)
#include <cudrive/vector_ldg.h>
#endif

#endif
