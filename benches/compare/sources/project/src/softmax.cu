// Softmax in one pass over each row.
#include "numerics/common.h"

template <class T> __global__ void softmax_rows(T *rows, int width) {
  T *row = rows + blockIdx.x * width;
  float highest = -INFINITY, sum = 0;
  for (int i = threadIdx.x; i < width; i += 32) {
    float value = row[i], higher = fmaxf(highest, value);
    sum = sum * __expf(highest - higher) + __expf(value - higher), highest = higher;
  }
  float top = highest;
  for (int step = 16; step > 0; step /= 2) top = fmaxf(top, __shfl_xor_sync(~0u, top, step));
  sum = warp_sum(sum * __expf(highest - top));
  for (int i = threadIdx.x; i < width; i += 32) row[i] = __expf(float(row[i]) - top) / sum;
}

void softmax(Buffer<float> &rows, int width) { softmax_rows<<<rows.size() / width, 32>>>(rows.data(), width); }
void softmax(Buffer<__half> &rows, int width) { softmax_rows<<<rows.size() / width, 32>>>(rows.data(), width); }
