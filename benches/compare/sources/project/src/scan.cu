// Running sums, with CUB's scan of a block.
#include "numerics/common.h"

#include <cub/block/block_scan.cuh>

__global__ void scan_blocks(int *values, int *totals) {
  using Scan = cub::BlockScan<int, THREADS>;
  __shared__ Scan::TempStorage room;
  int &value = values[thread_index()], total;
  Scan(room).ExclusiveSum(value, value, total);
  if (threadIdx.x == 0) totals[blockIdx.x] = total;
}

__global__ void shift_blocks(int *values, const int *offsets) { values[thread_index()] += offsets[blockIdx.x]; }

void running_sums(Buffer<int> &values) {
  int count = blocks(values.size());
  Buffer<int> totals(blocks(count) * THREADS);
  scan_blocks<<<count, THREADS>>>(values.data(), totals.data());
  if (count == 1) return;
  running_sums(totals);
  shift_blocks<<<count, THREADS>>>(values.data(), totals.data());
}
