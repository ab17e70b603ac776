// An option's price, by Monte Carlo.
#include "numerics/common.h"

__device__ double uniform(uint64_t &state) {
  state = state * 6364136223846793005ull + 1442695040888963407ull;
  return ((state >> 11) + 1) * 0x1p-53;
}

__global__ void payoffs(double spot, double strike, double volatility, double *total) {
  uint64_t state = thread_index() * 0x9e3779b97f4a7c15ull;
  double normal = sqrt(-2 * log(uniform(state))) * cospi(2 * uniform(state));
  double sum = warp_sum(fmax(spot * exp(volatility * (normal - volatility / 2)) - strike, 0.0));
  if (threadIdx.x % 32 == 0) atomicAdd(total, sum);
}

double european_call(double spot, double strike, double volatility, int paths) {
  Buffer<double> total(1);
  payoffs<<<blocks(paths), THREADS>>>(spot, strike, volatility, total.data());
  return total.download()[0] / (blocks(paths) * THREADS);
}
