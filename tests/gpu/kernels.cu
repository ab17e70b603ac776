// Each kind of kernel and variable in one file. Needs --extended-lambda.
#include "check.h"

__constant__ int weights[2];
static __device__ int hidden = 40;

__global__ void weighted(int *out) { *out = weights[0] * 10 + weights[1]; }
static __global__ void internal(int *out, int n) { *out = hidden + n; }
extern "C" __global__ void count_threads(int *out) { atomicAdd(out, 1); }

namespace {
__global__ void read_only(int *out, const int4 *in) { *out = __ldg(in).z; }
}

template <class T> __global__ void sum_of_lanes(int *out, T step) {
  extern __shared__ float lanes[];
  lanes[threadIdx.x] = threadIdx.x * step;
  __syncthreads();
  float sum = lanes[31 - threadIdx.x];
  for (int distance = 16; distance > 0; distance /= 2) sum += __shfl_xor_sync(~0u, sum, distance);
  *out = sum;
}

template <class F> __global__ void apply(int *out, F f) { *out = f(81.f); }

int main() {
  int *out = shared_zeros<int>(7);
  int4 *in = shared_zeros<int4>(1);
  in->z = 7;
  const int digits[] = {1, 2}, offset = 100;
  EXPECT(cudaMemcpyToSymbol(weights, digits, sizeof digits) == cudaSuccess);

  weighted<<<1, 1>>>(out);
  internal<<<1, 1>>>(out + 1, 2);
  count_threads<<<dim3(3, 2), dim3(8, 4, 2)>>>(out + 2);
  read_only<<<1, 1>>>(out + 3, in);
  sum_of_lanes<<<1, 32, 32 * sizeof(float)>>>(out + 4, 2);
  sum_of_lanes<<<1, 32, 32 * sizeof(float)>>>(out + 5, 0.5f);
  apply<<<1, 1>>>(out + 6, [=] __device__(float x) { return offset + __float2int_rn(sqrtf(x)); });
  EXPECT(finished());

  EXPECT(out[0] == 12);
  EXPECT(out[1] == 42);
  EXPECT(out[2] == 384);
  EXPECT(out[3] == 7);
  EXPECT(out[4] == 992);
  EXPECT(out[5] == 248);
  EXPECT(out[6] == 109);
}
