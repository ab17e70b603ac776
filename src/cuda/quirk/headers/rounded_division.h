/* This clang turns __fdiv_rn and __frcp_rn into ordinary divisions, which -prec-div=false then
 * approximates. Definitions here take the place of libdevice's. */
#ifdef __CUDRIVE_FTZ__
#define __CUDRIVE_ROUNDED ".rn.ftz.f32"
#else
#define __CUDRIVE_ROUNDED ".rn.f32"
#endif

extern "C" inline __attribute__((device, always_inline)) float __nv_fdiv_rn(float __x, float __y) {
  __asm__("div" __CUDRIVE_ROUNDED " %0, %1, %2;" : "=f"(__x) : "f"(__x), "f"(__y));
  return __x;
}

extern "C" inline __attribute__((device, always_inline)) float __nv_frcp_rn(float __x) {
  __asm__("rcp" __CUDRIVE_ROUNDED " %0, %1;" : "=f"(__x) : "f"(__x));
  return __x;
}

#undef __CUDRIVE_ROUNDED
