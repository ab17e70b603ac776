// Calls each family of the device wrappers that clang has supplied itself since CUDA 9.
#include <cuda_fp16.h>
#include <mma.h>

extern "C" __global__ void integers(unsigned *u, long long *l) {
  u[0] = __popc(u[0]) + __clz(u[1]) + __ffs(u[2]) + __brev(u[3]) + __byte_perm(u[0], u[1], u[2]);
  u[1] = __mulhi(u[4], u[5]) + __umul24(u[4], u[5]) + __usad(u[4], u[5], u[6]) + __uhadd(u[4], u[5]);
  u[2] = __funnelshift_l(u[7], u[8], 3) + __dp4a(u[7], u[8], u[9]);
  l[0] = __popcll(l[0]) + __mul64hi(l[1], l[2]) + llabs(l[3]) + min(l[4], l[5]);
}

extern "C" __global__ void simd(unsigned *u) {
  u[0] = __vadd2(u[0], u[1]) + __vsub4(u[0], u[1]) + __vabsdiffs4(u[2], u[3]) + __vmaxu2(u[2], u[3]) +
         __vcmpeq4(u[4], u[5]) + __vhaddu2(u[4], u[5]);
}

extern "C" __global__ void floats(float *f, double *d) {
  f[0] = __sinf(f[0]) + __expf(f[1]) + __fdividef(f[2], f[3]) + __saturatef(f[4]) + __fmaf_rz(f[5], f[6], f[7]);
  f[1] = sinf(f[8]) + powf(f[9], f[10]) + erff(f[11]) + rsqrtf(f[12]) + sinpif(f[13]) + normcdff(f[14]);
  d[0] = __dadd_ru(d[0], d[1]) + __dsqrt_rd(d[2]) + log(d[3]) + cbrt(d[4]) + rhypot(d[5], d[6]);
  d[1] = nan("") + nanf("");
}

extern "C" __global__ void conversions(float *f, double *d, int *i) {
  i[0] = __float2int_rn(f[0]) + __float_as_int(f[1]) + __double2hiint(d[0]) + __double2ll_rz(d[1]);
  f[0] = __int2float_ru(i[1]) + __double2float_rd(d[2]) + __half2float(__float2half(f[2]));
}

extern "C" __global__ void atomics(int *i, float *f, unsigned long long *l) {
  atomicAdd(f, 1.f);
  atomicMax(l, 2);
  atomicCAS(i, atomicExch(i + 1, 1), atomicAdd_block(i + 2, 1) + atomicOr_system(i + 3, 1));
}

extern "C" __global__ void warps(int *i) {
  __syncthreads();
  __threadfence();
  __syncwarp();
  i[0] = __shfl_xor_sync(~0u, i[0], 1) + __ballot_sync(~0u, i[1]) + __match_any_sync(~0u, i[2]) +
         __syncthreads_count(i[3]) + __activemask() + __reduce_add_sync(~0u, i[4]) + clock();
}

extern "C" __global__ void services(cudaTextureObject_t texture, float **f) {
  *f = static_cast<float *>(malloc(sizeof(float)));
  assert(*f);
  **f = tex2D<float>(texture, 0.5f, 0.5f);
  printf("%f\n", **f);
}

// The shape that was missing from clang's support for CUDA 9.1.
extern "C" __global__ void tensor(const half *a, const half *b, float *c) {
  using namespace nvcuda::wmma;
  fragment<matrix_a, 32, 8, 16, half, row_major> left;
  fragment<matrix_b, 32, 8, 16, half, col_major> right;
  fragment<accumulator, 32, 8, 16, float> sum;
  fill_fragment(sum, 0.f);
  load_matrix_sync(left, a, 16);
  load_matrix_sync(right, b, 16);
  mma_sync(sum, left, right, sum);
  store_matrix_sync(c, sum, 8, mem_row_major);
}
