// One operation per kernel, for comparing the instructions that the two front ends choose.
#define KERNEL(name, T, expression)                                                                \
  extern "C" __global__ void name(T *p) {                                                          \
    [[maybe_unused]] T x = p[0], y = p[1], z = p[2];                                               \
    p[0] = expression;                                                                             \
  }

KERNEL(root, float, sqrtf(x))
KERNEL(quotient, float, x / y)
KERNEL(fused, float, x * y + z)
KERNEL(fused_double, double, x * y + z)
KERNEL(unfused, float, __fadd_rn(__fmul_rn(x, y), z))
KERNEL(unfused_double, double, __dadd_rn(__dmul_rn(x, y), z))
KERNEL(rounded_quotient, float, __fdiv_rn(x, y))
KERNEL(rounded_reciprocal, float, __frcp_rn(x))
KERNEL(rounded_root, float, __fsqrt_rn(x))

#ifdef TRANSCENDENTALS
KERNEL(sine, float, sinf(x))
KERNEL(cosine, float, cosf(x))
KERNEL(tangent, float, tanf(x))
KERNEL(power, float, powf(x, y))
KERNEL(power_of_e, float, expf(x))
KERNEL(power_of_10, float, exp10f(x))
KERNEL(logarithm, float, logf(x))
KERNEL(logarithm_2, float, log2f(x))
KERNEL(logarithm_10, float, log10f(x))
#endif
