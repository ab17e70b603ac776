/* With --use_fast_math, nvcc replaces ten functions by their intrinsics. clang's own option for
 * this covers only some of them. */
#pragma once

#ifdef __CUDRIVE_FAST_MATH__
#define __nv_cosf __nv_fast_cosf
#define __nv_exp10f __nv_fast_exp10f
#define __nv_expf __nv_fast_expf
#define __nv_log10f __nv_fast_log10f
#define __nv_log2f __nv_fast_log2f
#define __nv_logf __nv_fast_logf
#define __nv_powf __nv_fast_powf
#define __nv_sincosf __nv_fast_sincosf
#define __nv_sinf __nv_fast_sinf
#define __nv_tanf __nv_fast_tanf
#endif

#include_next <__clang_cuda_math.h>
