// The nearest centre of each point.
#include "numerics/common.h"

template <int AXES> __global__ void nearest(const float *points, int count, const float *centres, int choices, int *labels) {
  int i = thread_index();
  float best = INFINITY;
  for (int choice = 0; i < count && choice < choices; choice++) {
    float distance = 0;
#pragma unroll
    for (int axis = 0; axis < AXES; axis++) {
      float gap = points[i * AXES + axis] - centres[choice * AXES + axis];
      distance += gap * gap;
    }
    if (distance < best) best = distance, labels[i] = choice;
  }
}

std::vector<int> assign(const Buffer<float> &points, const Buffer<float> &centres, int axes) {
  static const std::map<int, decltype(&nearest<2>)> kernels = {{2, nearest<2>}, {3, nearest<3>}, {16, nearest<16>}};
  Buffer<int> labels(points.size() / axes);
  auto kernel = kernels.at(axes);
  kernel<<<blocks(labels.size()), THREADS>>>(points.data(), labels.size(), centres.data(), centres.size() / axes, labels.data());
  return labels.download();
}
