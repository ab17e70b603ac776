// The median of bytes, from their histogram.
#include "numerics/common.h"

__global__ void count_bytes(const uint8_t *bytes, int count, unsigned *bins) {
  __shared__ unsigned own[256];
  own[threadIdx.x] = 0;
  __syncthreads();
  for (int i = thread_index(); i < count; i += gridDim.x * blockDim.x) atomicAdd(&own[bytes[i]], 1);
  __syncthreads();
  atomicAdd(&bins[threadIdx.x], own[threadIdx.x]);
}

int median(const Buffer<uint8_t> &bytes) {
  Buffer<unsigned> bins(256);
  count_bytes<<<64, 256>>>(bytes.data(), bytes.size(), bins.data());
  auto below = bins.download();
  std::partial_sum(below.begin(), below.end(), below.begin());
  return std::upper_bound(below.begin(), below.end(), below.back() / 2) - below.begin();
}
