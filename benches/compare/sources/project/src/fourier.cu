// A radix-2 Stockham transform.
#include "numerics/common.h"

__global__ void butterflies(const float2 *from, float2 *to, int half, int span) {
  int i = thread_index(), k = i & (span - 1);
  if (i >= half) return;
  float sine, cosine;
  sincospif(-float(k) / span, &sine, &cosine);
  float2 a = from[i], b = from[i + half];
  b = {b.x * cosine - b.y * sine, b.x * sine + b.y * cosine};
  to[2 * i - k] = {a.x + b.x, a.y + b.y};
  to[2 * i - k + span] = {a.x - b.x, a.y - b.y};
}

void fourier(Buffer<float2> &signal) {
  Buffer<float2> spare(signal.size());
  for (int span = 1, half = signal.size() / 2; span <= half; span *= 2) {
    butterflies<<<blocks(half), THREADS>>>(signal.data(), spare.data(), half, span);
    std::swap(signal, spare);
  }
}
