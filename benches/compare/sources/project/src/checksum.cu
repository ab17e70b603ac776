// The CRC-32 of each page of a buffer.
#include "numerics/common.h"

__global__ void crc32(const uint8_t *bytes, int page, uint32_t *sums, int pages) {
  __shared__ uint32_t table[256];
  uint32_t entry = threadIdx.x;
  for (int bit = 0; bit < 8; bit++) entry = entry >> 1 ^ (entry & 1 ? 0xedb88320 : 0);
  table[threadIdx.x] = entry;
  __syncthreads();
  int i = thread_index();
  if (i >= pages) return;
  uint32_t sum = ~0u;
  for (int at = 0; at < page; at++) sum = table[(sum ^ bytes[i * page + at]) & 255] ^ sum >> 8;
  sums[i] = ~sum;
}

std::map<uint32_t, std::vector<int>> pages_by_checksum(const Buffer<uint8_t> &bytes, int page) {
  Buffer<uint32_t> sums(bytes.size() / page);
  crc32<<<blocks(sums.size()), 256>>>(bytes.data(), page, sums.data(), sums.size());
  std::map<uint32_t, std::vector<int>> pages;
  int number = 0;
  for (uint32_t sum : sums.download()) pages[sum].push_back(number++);
  return pages;
}
