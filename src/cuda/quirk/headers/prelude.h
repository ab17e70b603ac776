/* Stands in front of the header that clang includes before every CUDA source.
 * Each cudrive/ header is there only where its quirk applies. */
#ifndef __CUDRIVE_PRELUDE_H__
#define __CUDRIVE_PRELUDE_H__

#if __has_include(<cudrive/rsqrt_specifier.h>)
#include <cudrive/rsqrt_specifier.h>
#endif
#if __has_include(<cudrive/library_assert.h>)
#include <cudrive/library_assert.h>
#endif
#include <cudrive/library_calls.h>
#if __has_include(<cudrive/precise_sqrt.h>)
#include <cudrive/precise_sqrt.h>
#endif
#if __has_include(<cudrive/dot_products.h>)
#include <cudrive/dot_products.h>
#endif
#if __has_include(<cudrive/rounded_division.h>)
#include <cudrive/rounded_division.h>
#endif

/* clang includes cuda.h for two macros and a type. nvcc does not, so a source may use its names:
 * its guard keeps it out until the source asks for it. clang's own headers use the name N. */
#include <stdint.h>
typedef uint32_t cuuint32_t;
#define __cuda_cuda_h__
#define CU_DEVICE_INVALID
#pragma push_macro("N")
#undef N
/* With this macro the toolkit includes <new> before clang has declared the device's malloc. */
#pragma push_macro("__CUDACC_EXTENDED_LAMBDA__")
#undef __CUDACC_EXTENDED_LAMBDA__
#include_next <__clang_cuda_runtime_wrapper.h>
#pragma pop_macro("__CUDACC_EXTENDED_LAMBDA__")
#pragma pop_macro("N")
#undef CU_DEVICE_INVALID
#undef __cuda_cuda_h__

/* nvcc includes these too, and sources rely on it. */
#include <assert.h>
#include <math.h>
#include <new>
#include <stdio.h>
#include <time.h>
#ifdef __CUDACC_EXTENDED_LAMBDA__
#include <functional>
#endif

/* clang declares these two for the device and never defines them, which ptxas then reports. */
static inline __device__ double nan(const char *__tag) { return __nv_nan((const signed char *)__tag); }
static inline __device__ float nanf(const char *__tag) { return __nv_nanf((const signed char *)__tag); }

#include <cudrive/attributes.h>
#include <cudrive/host_math.h>
#include <cudrive/per_thread_stream.h>
#include <cudrive/pure_virtual.h>
#if __has_include(<cudrive/debug_assert.h>)
#include <cudrive/debug_assert.h>
#endif
#if __has_include(<cudrive/device_synchronize.h>)
#include <cudrive/device_synchronize.h>
#endif
#if __has_include(<cudrive/sm_80_intrinsics.h>)
#include <cudrive/sm_80_intrinsics.h>
#endif

#endif
