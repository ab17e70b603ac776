// Revision COMMENT_EDIT.
// Matrix products on register tiles, fully unrolled: little source, and much work for ptxas.
template <int TILE, int DEPTH> __global__ void product(const float *a, const float *b, float *c, int stride) {
  float sums[TILE][TILE] = {};
#pragma unroll
  for (int k = 0; k < DEPTH; k++) {
#pragma unroll
    for (int i = 0; i < TILE; i++) {
#pragma unroll
      for (int j = 0; j < TILE; j++) sums[i][j] += a[threadIdx.x + k * stride + i] / b[threadIdx.y + k * stride + j];
    }
  }
#pragma unroll
  for (int i = 0; i < TILE * TILE; i++) c[threadIdx.x + i * stride] = sums[i / TILE][i % TILE] * KERNEL_EDIT;
}

int launch(const float *a, const float *b, float *c, int stride) {
  product<4, 24><<<1, 32>>>(a, b, c, stride);
  product<6, 12><<<1, 32>>>(a, b, c, stride);
  product<8, 8><<<1, 32>>>(a, b, c, stride);
  return HOST_EDIT;
}
