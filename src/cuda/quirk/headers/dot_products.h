/* Newer toolkits write __dp4a and __dp2a in terms of functions that only cicc knows. */
#define __CUDRIVE_DOT_PRODUCT(name, type, instruction)                                        \
  extern "C" inline __attribute__((device, always_inline)) type name(type __a, type __b, type __c) { \
    __asm__(instruction " %0, %1, %2, %3;" : "=r"(__c) : "r"(__a), "r"(__b), "r"(__c));       \
    return __c;                                                                               \
  }

__CUDRIVE_DOT_PRODUCT(__nv_idp4a_s_s_impl, int, "dp4a.s32.s32")
__CUDRIVE_DOT_PRODUCT(__nv_idp4a_u_u_impl, unsigned int, "dp4a.u32.u32")
__CUDRIVE_DOT_PRODUCT(__nv_idp2a_lo_s_s_impl, int, "dp2a.lo.s32.s32")
__CUDRIVE_DOT_PRODUCT(__nv_idp2a_lo_u_u_impl, unsigned int, "dp2a.lo.u32.u32")
__CUDRIVE_DOT_PRODUCT(__nv_idp2a_hi_s_s_impl, int, "dp2a.hi.s32.s32")
__CUDRIVE_DOT_PRODUCT(__nv_idp2a_hi_u_u_impl, unsigned int, "dp2a.hi.u32.u32")

#undef __CUDRIVE_DOT_PRODUCT
