// A convolution of an image with a kernel in constant memory.
#include "numerics/common.h"

constexpr int RADIUS = 3, WIDTH = 2 * RADIUS + 1;
__constant__ float weights[WIDTH * WIDTH];

__global__ void convolve(const uint8_t *from, uint8_t *to, int width, int height) {
  int i = thread_index(), x = i % width, y = i / width;
  if (y >= height) return;
  float sum = 0;
#pragma unroll
  for (int k = 0; k < WIDTH * WIDTH; k++) {
    int column = min(max(x + k % WIDTH - RADIUS, 0), width - 1), row = min(max(y + k / WIDTH - RADIUS, 0), height - 1);
    sum += weights[k] * from[row * width + column];
  }
  to[i] = __float2uint_rn(sum);
}

Buffer<uint8_t> blur(const Buffer<uint8_t> &image, int width, const std::array<float, WIDTH * WIDTH> &kernel) {
  check("weights", cudaMemcpyToSymbol(weights, kernel.data(), sizeof weights));
  Buffer<uint8_t> result(image.size());
  convolve<<<blocks(image.size()), THREADS>>>(image.data(), result.data(), width, image.size() / width);
  return result;
}
