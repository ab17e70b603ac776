/* libdevice asks the compiler whether sqrtf must be correctly rounded, and this clang always says
 * no. A definition here takes the place of libdevice's. */
#ifndef __CUDRIVE_APPROXIMATE_SQRT__
extern "C" inline __attribute__((device, always_inline)) float __nv_sqrtf(float __x) {
  return __builtin_sqrtf(__x);
}
#endif
