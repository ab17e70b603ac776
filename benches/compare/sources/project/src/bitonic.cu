// A bitonic sort of a power of two of keys.
#include "numerics/common.h"

template <class Key> __global__ void exchange(Key *keys, int span, int distance) {
  int i = thread_index(), other = i ^ distance;
  if (other <= i) return;
  Key a = keys[i], b = keys[other];
  if ((a > b) == ((i & span) == 0)) keys[i] = b, keys[other] = a;
}

template <class Key> void bitonic_sort(Buffer<Key> &keys) {
  for (int span = 2; span <= keys.size(); span *= 2)
    for (int distance = span / 2; distance > 0; distance /= 2)
      exchange<<<blocks(keys.size()), THREADS>>>(keys.data(), span, distance);
  check("sort");
}

template void bitonic_sort(Buffer<float> &);
template void bitonic_sort(Buffer<uint64_t> &);
