// Revision COMMENT_EDIT.
#include <thrust/device_vector.h>
#include <thrust/sort.h>

__global__ void scramble(int *keys) { keys[threadIdx.x] *= KERNEL_EDIT; }

int smallest(thrust::device_vector<int> &keys) {
  scramble<<<1, 256>>>(thrust::raw_pointer_cast(keys.data()));
  thrust::sort(keys.begin(), keys.end());
  return keys[0] + HOST_EDIT;
}
