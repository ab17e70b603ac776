// The Mandelbrot set as text.
#include "numerics/common.h"

#include <sstream>

__global__ void escape_times(int *times, int side, double2 corner, double step) {
  int i = thread_index(), time = 0;
  if (i >= side * side) return;
  double2 c = {corner.x + i % side * step, corner.y + i / side * step}, z = {};
  for (; time < 1000 && z.x * z.x + z.y * z.y < 4; time++) z = {z.x * z.x - z.y * z.y + c.x, 2 * z.x * z.y + c.y};
  times[i] = time;
}

std::string mandelbrot(int side) {
  Buffer<int> times(side * side);
  escape_times<<<blocks(times.size()), THREADS>>>(times.data(), side, {-2, -1.5}, 3.0 / side);
  std::ostringstream image;
  image << "P2 " << side << ' ' << side << " 1000\n";
  for (int time : times.download()) image << time << '\n';
  return image.str();
}
