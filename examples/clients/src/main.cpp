#include <cstdio>

#include <cuda_runtime_api.h>

#include "scale.h"

int main() {
  std::printf("fill %d, apply %d\n", launch_fill(), launch_apply());
  std::fprintf(stderr, "launches: %s\n", cudaGetErrorName(cudaDeviceSynchronize()));
}
