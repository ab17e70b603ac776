// Layer normalisation in half precision, with a warp for each row.
#include "numerics/common.h"

__global__ void normalise(__half2 *rows, const __half2 *gains, int pairs) {
  __half2 *row = rows + blockIdx.x * pairs;
  float sum = 0, squares = 0;
  for (int i = threadIdx.x; i < pairs; i += 32) {
    float2 pair = __half22float2(row[i]);
    sum += pair.x + pair.y, squares += pair.x * pair.x + pair.y * pair.y;
  }
  float mean = warp_sum(sum) / (2 * pairs), scale = rsqrtf(warp_sum(squares) / (2 * pairs) - mean * mean + 1e-5f);
  for (int i = threadIdx.x; i < pairs; i += 32)
    row[i] = __hmul2(gains[i], __hfma2(row[i], __float2half2_rn(scale), __float2half2_rn(-mean * scale)));
}

void layer_norm(Buffer<__half2> &rows, const Buffer<__half2> &gains, cudaStream_t stream) {
  normalise<<<rows.size() / gains.size(), 32, 0, stream>>>(rows.data(), gains.data(), gains.size());
  check("layer norm");
}
