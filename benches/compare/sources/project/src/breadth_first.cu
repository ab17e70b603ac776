// Distances in a graph, one level at a time.
#include "numerics/common.h"

__global__ void expand(const int *starts, const int *edges, int *levels, int nodes, int level, int *grew) {
  int node = thread_index();
  if (node >= nodes || levels[node] != level) return;
  for (int edge = starts[node]; edge < starts[node + 1]; edge++)
    if (atomicCAS(&levels[edges[edge]], -1, level + 1) == -1) *grew = 1;
}

std::vector<int> distances(const Buffer<int> &starts, const Buffer<int> &edges, int origin) {
  std::vector<int> first(starts.size() - 1, -1);
  first.at(origin) = 0;
  Buffer<int> levels(first);
  for (int level = 0;; level++) {
    Buffer<int> grew(1);
    expand<<<blocks(levels.size()), THREADS>>>(starts.data(), edges.data(), levels.data(), levels.size(), level, grew.data());
    if (!grew.download()[0]) return levels.download();
  }
}
