// What every file of the project begins with.
#pragma once

#include <cuda_fp16.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <numeric>
#include <stdexcept>
#include <string>
#include <vector>

inline void check(const char *what, cudaError_t status = cudaGetLastError()) {
  if (status != cudaSuccess) throw std::runtime_error(std::string(what) + ": " + cudaGetErrorString(status));
}

// An array on the device.
template <class T> class Buffer {
public:
  explicit Buffer(int count) : count_(count) {
    T *cells;
    check("allocate", cudaMalloc(&cells, count * sizeof(T)));
    cells_.reset(cells);
    check("clear", cudaMemset(cells, 0, count * sizeof(T)));
  }
  explicit Buffer(const std::vector<T> &values) : Buffer(static_cast<int>(values.size())) {
    check("upload", cudaMemcpy(data(), values.data(), count_ * sizeof(T), cudaMemcpyHostToDevice));
  }
  std::vector<T> download() const {
    std::vector<T> values(count_);
    check("download", cudaMemcpy(values.data(), data(), count_ * sizeof(T), cudaMemcpyDeviceToHost));
    return values;
  }
  T *data() const { return cells_.get(); }
  int size() const { return count_; }

private:
  struct Free {
    void operator()(T *cells) const { cudaFree(cells); }
  };
  std::unique_ptr<T, Free> cells_;
  int count_;
};

constexpr int THREADS = 256;
inline int blocks(int count) { return (count + THREADS - 1) / THREADS; }
__device__ inline int thread_index() { return blockIdx.x * blockDim.x + threadIdx.x; }

template <class T> __device__ T warp_sum(T value) {
  for (int step = 16; step > 0; step /= 2) value += __shfl_xor_sync(~0u, value, step);
  return value;
}
