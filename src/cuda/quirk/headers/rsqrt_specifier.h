/* From CUDA 13.2, crt/math_functions.hpp needs a macro from a header that clang skips. It must
 * agree with the C library, which declares rsqrt from glibc 2.42 on. */
#include <limits.h>
#if defined(__GLIBC__) && __GLIBC__ * 100 + __GLIBC_MINOR__ >= 242
#define _NV_RSQRT_SPECIFIER noexcept(true)
#else
#define _NV_RSQRT_SPECIFIER
#endif
