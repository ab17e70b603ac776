// One time step of bodies that attract each other.
#include "numerics/common.h"

__global__ void accelerate(const float4 *bodies, float3 *speeds, int count, float step) {
  __shared__ float4 tile[THREADS];
  float4 own = bodies[thread_index()];
  float3 &speed = speeds[thread_index()], pull = {};
  for (int first = 0; first < count; first += THREADS) {
    tile[threadIdx.x] = bodies[first + threadIdx.x];
    __syncthreads();
#pragma unroll 16
    for (float4 other : tile) {
      float x = other.x - own.x, y = other.y - own.y, z = other.z - own.z;
      float near = rsqrtf(x * x + y * y + z * z + 1e-6f), force = other.w * near * near * near;
      pull = {pull.x + x * force, pull.y + y * force, pull.z + z * force};
    }
    __syncthreads();
  }
  speed = {speed.x + step * pull.x, speed.y + step * pull.y, speed.z + step * pull.z};
}

void attract(const Buffer<float4> &bodies, Buffer<float3> &speeds, float step) {
  accelerate<<<blocks(bodies.size()), THREADS>>>(bodies.data(), speeds.data(), bodies.size(), step);
  check("attract");
}
