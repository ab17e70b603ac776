// A hash table with open addressing.
#include "numerics/common.h"

__device__ unsigned home(unsigned key) { return (key ^ key >> 15) * 0x85ebca6bu; }

__global__ void insert(uint2 *slots, unsigned mask, const uint2 *pairs, int count) {
  if (thread_index() >= count) return;
  uint2 pair = pairs[thread_index()];
  for (unsigned at = home(pair.x);; at++) {
    unsigned key = atomicCAS(&slots[at & mask].x, 0, pair.x);
    if (key == 0 || key == pair.x) return void(slots[at & mask].y = pair.y);
  }
}

Buffer<uint2> hash_table(const std::map<unsigned, unsigned> &entries) {
  std::vector<uint2> list;
  for (auto [key, value] : entries) list.push_back({key, value});
  int capacity = 2;
  while (capacity < 2 * int(list.size())) capacity *= 2;
  Buffer<uint2> pairs(list), slots(capacity);
  insert<<<blocks(pairs.size()), THREADS>>>(slots.data(), capacity - 1, pairs.data(), pairs.size());
  return slots;
}
