// A dot product, reduced with cooperative groups.
#include "numerics/common.h"

#include <cooperative_groups.h>

namespace cg = cooperative_groups;

__global__ void dot_kernel(const float *a, const float *b, int count, float *total) {
  auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  float sum = 0;
  for (int i = thread_index(); i < count; i += gridDim.x * blockDim.x) sum += a[i] * b[i];
  for (int step = warp.size() / 2; step > 0; step /= 2) sum += warp.shfl_down(sum, step);
  if (warp.thread_rank() == 0) atomicAdd(total, sum);
}

float dot(const Buffer<float> &a, const Buffer<float> &b) {
  if (a.size() != b.size()) throw std::invalid_argument("sizes " + std::to_string(a.size()) + " and " + std::to_string(b.size()));
  Buffer<float> total(1);
  dot_kernel<<<std::min(blocks(a.size()), 1024), THREADS>>>(a.data(), b.data(), a.size(), total.data());
  return total.download()[0];
}
