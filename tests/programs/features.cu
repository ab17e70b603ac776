// One kernel or variable of each kind whose name, linkage or launch is special. Needs --extended-lambda.
#include "factor.h"

__device__ int counter;
__constant__ float weights[4];
static __device__ int hidden;

__global__ void plain(float *p, int n) { p[n] *= FACTOR * weights[n]; }
static __global__ void internal(int n) { hidden += n; }
extern "C" __global__ void unmangled() { atomicAdd(&counter, 1); }

namespace outer {
__global__ void nested(double x) { counter = sqrt(x); }
}

namespace {
__device__ __noinline__ int twice(int n) { return 2 * n; }
__global__ void anonymous(int n) { counter = twice(n); }
}

template <class T> __global__ void generic(T x) {
  extern __shared__ float tile[];
  tile[threadIdx.x] = x;
  __syncthreads();
  counter = tile[0];
}

template <class F> __global__ void apply(F f, int n) { f(n); }

int main() {
  const float initial[4] = {};
  cudaMemcpyToSymbol(weights, initial, sizeof initial);
  plain<<<1, 32>>>((float *)0x1000, 1);
  internal<<<2, 1>>>(2);
  unmangled<<<dim3(3, 2), dim3(4, 4, 2)>>>();
  outer::nested<<<4, 1>>>(4.5);
  anonymous<<<5, 1>>>(5);
  generic<<<6, 1, 64>>>(6);
  generic<<<7, 1, 64>>>(7.5f);
  int captured = 8;
  apply<<<8, 1>>>([=] __device__(int n) { counter = n + captured; }, 8);
}
