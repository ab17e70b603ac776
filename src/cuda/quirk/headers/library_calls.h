/* What the C++ library's constexpr functions call, and only the host has. Each of these is compiled
 * only into a source that needs it. */
#ifdef __CUDA_ARCH__

/* clang turns __builtin_memcmp and its kin into calls of the C library. Under other names in C++,
 * these give way to a source that defines its own, and with -rdc to another unit that does. */
#ifdef __CUDACC_RDC__
#define __CUDRIVE_C_ATTRIBUTES __attribute__((device, weak))
#else
#define __CUDRIVE_C_ATTRIBUTES __attribute__((device))
#endif
#define __CUDRIVE_C_FUNCTION(__result, __name, __parameters) \
  inline __CUDRIVE_C_ATTRIBUTES __result __cudrive_##__name __parameters __asm__(#__name); \
  inline __CUDRIVE_C_ATTRIBUTES __result __cudrive_##__name __parameters

__CUDRIVE_C_FUNCTION(void, abort, ()) { __builtin_trap(); }

__CUDRIVE_C_FUNCTION(int, memcmp, (const void *__a, const void *__b, __SIZE_TYPE__ __size)) {
  const unsigned char *__x = (const unsigned char *)__a, *__y = (const unsigned char *)__b;
  for (; __size; --__size, ++__x, ++__y)
    if (*__x != *__y)
      return *__x - *__y;
  return 0;
}

__CUDRIVE_C_FUNCTION(const void *, memchr, (const void *__a, int __byte, __SIZE_TYPE__ __size)) {
  for (const unsigned char *__x = (const unsigned char *)__a; __size; --__size, ++__x)
    if (*__x == (unsigned char)__byte)
      return __x;
  return 0;
}

__CUDRIVE_C_FUNCTION(__SIZE_TYPE__, strlen, (const char *__text)) {
  __SIZE_TYPE__ __size = 0;
  while (__text[__size])
    ++__size;
  return __size;
}

__CUDRIVE_C_FUNCTION(int, strcmp, (const char *__x, const char *__y)) {
  while (*__x && *__x == *__y)
    ++__x, ++__y;
  return (unsigned char)*__x - (unsigned char)*__y;
}

#undef __CUDRIVE_C_FUNCTION
#undef __CUDRIVE_C_ATTRIBUTES

/* A GPU has no exceptions, so where libstdc++ would throw one, the kernel stops. */
#if __cplusplus >= 201103L
#define __CUDRIVE_STOPS(__signature) \
  __attribute__((device, noreturn)) inline void __signature { __builtin_trap(); }
namespace std {
template <class... _Args> __CUDRIVE_STOPS(__throw_out_of_range_fmt(const char *, _Args...))
__CUDRIVE_STOPS(__throw_out_of_range(const char *))
__CUDRIVE_STOPS(__throw_bad_optional_access())
__CUDRIVE_STOPS(__throw_bad_variant_access(bool))
__CUDRIVE_STOPS(__throw_bad_variant_access(int))
__CUDRIVE_STOPS(__throw_bad_variant_access(unsigned))
__CUDRIVE_STOPS(__throw_bad_variant_access(const char *))
/* libstdc++ 11 reports a failed assertion through this one. */
__CUDRIVE_STOPS(__replacement_assert(const char *, int, const char *, const char *))
}
#undef __CUDRIVE_STOPS
#endif

#endif
