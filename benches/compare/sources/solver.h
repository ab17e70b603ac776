// A project's one large header: Thrust, much of the standard library, and types of its own.
#pragma once

#include <cuda_fp16.h>
#include <thrust/device_vector.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <string>
#include <vector>

// A view of a grid's cells, for kernels.
template <class T> struct Cells {
  T *first;
  int width;
  __device__ T &operator()(int x, int y) const { return first[y * width + x]; }
};

template <class T> struct Grid {
  thrust::device_vector<T> values;
  int width, height;
  Cells<T> cells() { return {thrust::raw_pointer_cast(values.data()), width}; }
};

// The time that each stage of a solver has taken.
class Stopwatch {
public:
  void time(const std::string &stage, const std::function<void()> &work) {
    auto start = std::chrono::steady_clock::now();
    work();
    cudaDeviceSynchronize();
    totals_[stage] += std::chrono::steady_clock::now() - start;
  }
  void print() const {
    for (const auto &[stage, total] : totals_) std::cout << stage << ": " << total.count() << " s\n";
  }

private:
  std::map<std::string, std::chrono::duration<double>> totals_;
};
