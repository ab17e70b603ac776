// A whole-program unit: it needs no device link.
#include "scale.h"

__device__ float filled[32];

__global__ void fill() { filled[threadIdx.x] = SCALE; }

int launch_fill() {
  fill<<<1, 32>>>();
  return SCALE;
}
