// What every file of the benchmark's project shares.
#pragma once

struct Field {
  __half *cells;
  int width;
  __device__ float at(int x, int y) const { return __half2float(cells[y * width + x]); }
  __device__ void set(int x, int y, float value) { cells[y * width + x] = __float2half(value); }
};

inline bool report(const char *stage) {
  cudaError_t status = cudaGetLastError();
  if (status != cudaSuccess) fprintf(stderr, "%s: %s\n", stage, cudaGetErrorString(status));
  return status == cudaSuccess;
}
