// A matrix product on tiles in shared memory.
#include "numerics/common.h"

template <class T, int TILE> __global__ void multiply(const T *a, const T *b, T *c, int side) {
  __shared__ T left[TILE][TILE], right[TILE][TILE];
  int x = threadIdx.x, y = threadIdx.y, row = blockIdx.y * TILE + y, column = blockIdx.x * TILE + x;
  T sum = 0;
  for (int first = 0; first < side; first += TILE) {
    left[y][x] = a[row * side + first + x], right[y][x] = b[(first + y) * side + column];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < TILE; k++) sum += left[y][k] * right[k][x];
    __syncthreads();
  }
  c[row * side + column] = sum;
}

template <class T> Buffer<T> product(const Buffer<T> &a, const Buffer<T> &b, int side) {
  Buffer<T> c(side * side);
  if (side % 32 == 0) multiply<T, 32><<<dim3(side / 32, side / 32), dim3(32, 32)>>>(a.data(), b.data(), c.data(), side);
  else multiply<T, 8><<<dim3(side / 8, side / 8), dim3(8, 8)>>>(a.data(), b.data(), c.data(), side);
  return c;
}

template Buffer<float> product(const Buffer<float> &, const Buffer<float> &, int);
template Buffer<double> product(const Buffer<double> &, const Buffer<double> &, int);
