// What every GPU test program shares. Exit status: 0 right results, 1 wrong ones, 2 no GPU.
#include <stdio.h>
#include <stdlib.h>

#define EXPECT(condition) expect(condition, #condition, __LINE__)

inline void expect(bool holds, const char *condition, int line) {
  if (holds) return;
  fprintf(stderr, "line %d: expected %s (%s)\n", line, condition, cudaGetErrorString(cudaGetLastError()));
  exit(1);
}

// Zeroed memory that both sides can use. Every program asks for it first.
template <class T> T *shared_zeros(int count) {
  int gpus = 0;
  cudaError_t status = cudaGetDeviceCount(&gpus);
  if (status != cudaSuccess || gpus == 0) {
    fprintf(stderr, "no usable GPU: %s\n", cudaGetErrorString(status));
    exit(2);
  }
  T *values;
  EXPECT(cudaMallocManaged(&values, count * sizeof(T)) == cudaSuccess);
  for (int i = 0; i < count; i++) values[i] = T();
  return values;
}

inline bool finished() { return cudaGetLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess; }
