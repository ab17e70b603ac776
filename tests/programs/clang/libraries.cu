// Uses the toolkit's header libraries, and the parts of libstdc++ that break some clangs.
#include <memory>
#include <string>

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_pipeline_primitives.h>

namespace cg = cooperative_groups;

__global__ void groups(int *p, const __half2 *h, __nv_bfloat16 *b) {
  __shared__ int staged[32];
  auto tile = cg::tiled_partition<32>(cg::this_thread_block());
  __pipeline_memcpy_async(staged + tile.thread_rank(), p, sizeof(int));
  __pipeline_commit();
  __pipeline_wait_prior(0);
  *p = cg::reduce(tile, staged[tile.thread_rank()], cg::plus<int>());
  *b = __float2bfloat16(__low2float(__hadd2(__ldg(h), __ldcs(h + 1))));
}

#ifdef CCCL
#include <cub/block/block_reduce.cuh>
#include <thrust/device_ptr.h>
#include <thrust/fill.h>

__global__ void block_sum(int *p) {
  using Reduce = cub::BlockReduce<int, 128>;
  __shared__ Reduce::TempStorage storage;
  *p = Reduce(storage).Sum(p[threadIdx.x]);
}

void fill(thrust::device_ptr<int> p) { thrust::fill(p, p + 100, 7); }
#endif
