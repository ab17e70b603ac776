// For each of the 30 types, a kernel named after its size that reads through __ldg, and one that
// uses every load and store with a cache hint. No pointer is __restrict__.
#define KERNELS(name, T, size)                                                                     \
  static_assert(sizeof(T) == size, "");                                                            \
  extern "C" __global__ void ldg_##name##_##size(T *o, const T *p) { *o = __ldg(p + 1); }          \
  extern "C" __global__ void hints_##name##_##size(T *o, const T *p) {                             \
    __stwb(o, __ldca(p));                                                                          \
    __stcg(o + 1, __ldcg(p + 1));                                                                  \
    __stcs(o + 2, __ldcs(p + 2));                                                                  \
    __stwt(o + 3, __ldcv(p + 3));                                                                  \
    o[4] = __ldlu(p + 4);                                                                          \
  }

#define SCALARS(name, T, size) KERNELS(scalar_##name, T, size) KERNELS(scalar_u##name, unsigned T, size)
#define VECTOR(T, size) KERNELS(vector_##T, T, size)
#define VECTORS(T, size) VECTOR(T, size) VECTOR(u##T, size)

SCALARS(char, char, 1)
SCALARS(short, short, 2)
SCALARS(int, int, 4)
SCALARS(long, long, 8)
SCALARS(longlong, long long, 8)
KERNELS(scalar_schar, signed char, 1)
KERNELS(scalar_float, float, 4)
KERNELS(scalar_double, double, 8)
VECTORS(char2, 2)
VECTORS(char4, 4)
VECTORS(short2, 4)
VECTORS(short4, 8)
VECTORS(int2, 8)
VECTORS(int4, 16)
VECTORS(longlong2, 16)
VECTOR(float2, 8)
VECTOR(float4, 16)
VECTOR(double2, 16)
