/* nvcc offers min, max and a few more of its math functions to host code too. clang declares them
 * for the device alone, and lets a host function overload them. */
#define __CUDRIVE_HOST static inline __attribute__((host, unused))

#define __CUDRIVE_INTEGERS(__min, __max, __Result, __A, __B)                                       \
  __CUDRIVE_HOST __Result __min(__A __a, __B __b) {                                                \
    return (__Result)__a < (__Result)__b ? __a : __b;                                              \
  }                                                                                                \
  __CUDRIVE_HOST __Result __max(__A __a, __B __b) {                                                \
    return (__Result)__a > (__Result)__b ? __a : __b;                                              \
  }

#define __CUDRIVE_SIGNS(__T)                                                                       \
  __CUDRIVE_INTEGERS(min, max, __T, __T, __T)                                                      \
  __CUDRIVE_INTEGERS(min, max, unsigned __T, unsigned __T, unsigned __T)                           \
  __CUDRIVE_INTEGERS(min, max, unsigned __T, __T, unsigned __T)                                    \
  __CUDRIVE_INTEGERS(min, max, unsigned __T, unsigned __T, __T)

#define __CUDRIVE_FLOATS(__suffix, __Result, __A, __B)                                             \
  __CUDRIVE_HOST __Result min(__A __a, __B __b) { return __builtin_fmin##__suffix(__a, __b); }     \
  __CUDRIVE_HOST __Result max(__A __a, __B __b) { return __builtin_fmax##__suffix(__a, __b); }

__CUDRIVE_SIGNS(int)
__CUDRIVE_SIGNS(long)
__CUDRIVE_SIGNS(long long)
__CUDRIVE_INTEGERS(umin, umax, unsigned, unsigned, unsigned)
__CUDRIVE_INTEGERS(llmin, llmax, long long, long long, long long)
__CUDRIVE_INTEGERS(ullmin, ullmax, unsigned long long, unsigned long long, unsigned long long)
__CUDRIVE_FLOATS(f, float, float, float)
__CUDRIVE_FLOATS(, double, double, double)
__CUDRIVE_FLOATS(, double, float, double)
__CUDRIVE_FLOATS(, double, double, float)

#undef __CUDRIVE_FLOATS
#undef __CUDRIVE_SIGNS
#undef __CUDRIVE_INTEGERS
#undef __CUDRIVE_HOST
