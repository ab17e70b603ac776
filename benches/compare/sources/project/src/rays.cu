// The depth of a scene of spheres.
#include "numerics/common.h"

struct Sphere {
  float3 centre;
  float radius;
  __device__ float distance(float3 ray) const {
    float along = ray.x * centre.x + ray.y * centre.y + ray.z * centre.z, far = norm3df(centre.x, centre.y, centre.z);
    float inside = radius * radius - far * far + along * along;
    return inside < 0 ? INFINITY : along - sqrtf(inside);
  }
};

__global__ void trace(const Sphere *spheres, int count, float *depths) {
  float x = 2.f * threadIdx.x / blockDim.x - 1, y = 2.f * blockIdx.x / gridDim.x - 1, scale = rnorm3df(x, y, 1), depth = INFINITY;
  for (int i = 0; i < count; i++) depth = fminf(depth, spheres[i].distance({x * scale, y * scale, scale}));
  depths[thread_index()] = depth;
}

std::vector<float> render(std::vector<Sphere> scene, int side) {
  std::sort(scene.begin(), scene.end(), [](const Sphere &a, const Sphere &b) { return a.centre.z < b.centre.z; });
  Buffer<Sphere> spheres(scene);
  Buffer<float> depths(side * side);
  trace<<<side, side>>>(spheres.data(), spheres.size(), depths.data());
  return depths.download();
}
