// Heat that spreads through a cube.
#include "numerics/common.h"

__global__ void diffuse(const double *__restrict__ from, double *__restrict__ to, int side, double rate) {
  int x = threadIdx.x + 1, y = blockIdx.x + 1, plane = side * side;
  for (int z = 1; z < side - 1; z++) {
    int i = z * plane + y * side + x;
    double around = from[i - 1] + from[i + 1] + from[i - side] + from[i + side] + from[i - plane] + from[i + plane];
    to[i] = from[i] + rate * (around - 6 * from[i]);
  }
}

double mean_temperature(Buffer<double> cube, int side, int steps) {
  Buffer<double> next(cube.size());
  for (; steps > 0; steps--, std::swap(cube, next)) diffuse<<<side - 2, side - 2>>>(cube.data(), next.data(), side, 0.1);
  auto cells = cube.download();
  return std::accumulate(cells.begin(), cells.end(), 0.0) / cells.size();
}
