// A sparse matrix times a vector.
#include "numerics/common.h"

__global__ void rows_times(const int *starts, const int *columns, const double *values, const double *x, double *y) {
  double sum = 0;
  for (int i = starts[blockIdx.x] + threadIdx.x; i < starts[blockIdx.x + 1]; i += 32) sum += values[i] * __ldg(&x[columns[i]]);
  sum = warp_sum(sum);
  if (threadIdx.x == 0) y[blockIdx.x] = sum;
}

Buffer<double> times(const std::map<std::pair<int, int>, double> &matrix, const Buffer<double> &x) {
  std::vector<int> starts(x.size() + 1), columns;
  std::vector<double> values;
  for (const auto &[place, value] : matrix) starts.at(place.first + 1)++, columns.push_back(place.second), values.push_back(value);
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  Buffer<int> device_starts(starts), device_columns(columns);
  Buffer<double> device_values(values), y(x.size());
  rows_times<<<x.size(), 32>>>(device_starts.data(), device_columns.data(), device_values.data(), x.data(), y.data());
  return y;
}
