// y = a * x + y on the GPU.
//
//     cudrive examples/saxpy.cu -o saxpy && ./saxpy
#include <stdio.h>
#include <stdlib.h>

__global__ void saxpy(int n, float a, const float *x, float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}

static void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  fprintf(stderr, "saxpy: %s\n", cudaGetErrorString(status));
  exit(1);
}

int main() {
  int gpus = 0;
  cudaError_t status = cudaGetDeviceCount(&gpus);
  if (status != cudaSuccess || gpus == 0) {
    printf("saxpy: the program is built, but there is no usable GPU here, so its kernel did not run (%s)\n",
           cudaGetErrorName(status));
    return 0;
  }

  const int n = 1 << 20, block = 256;
  float *x, *y;
  check(cudaMallocManaged(&x, n * sizeof *x));
  check(cudaMallocManaged(&y, n * sizeof *y));
  for (int i = 0; i < n; i++) x[i] = i, y[i] = 1;

  saxpy<<<n / block, block>>>(n, 2, x, y);
  check(cudaGetLastError());
  check(cudaDeviceSynchronize());

  int wrong = 0;
  for (int i = 0; i < n; i++) wrong += y[i] != 2 * i + 1;
  printf("saxpy: %d of %d results are right\n", n - wrong, n);
  return wrong != 0;
}
