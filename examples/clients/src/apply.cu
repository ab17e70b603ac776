// Calls a device function of another unit, so it needs separable compilation.
#include "scale.h"

__device__ float multiply(float a, float b);
__device__ float applied[32];

__global__ void apply() { applied[threadIdx.x] = multiply(threadIdx.x, SCALE); }

int launch_apply() {
  apply<<<1, 32>>>();
  return SCALE;
}
