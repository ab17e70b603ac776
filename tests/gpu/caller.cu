// Launches a kernel of callee.cu and, with relocatable device code, calls a device function of it.
#include "check.h"

__device__ int triple(int n);
__global__ void store_triple(int *out, int n);
void identify_callee(int *out);

static __global__ void identify(int *out) {
#ifdef __CUDACC_RDC__
  *out = triple(1) - 2;
#else
  *out = 1;
#endif
}

int main() {
  int *out = shared_zeros<int>(3);
  identify<<<1, 1>>>(out);
  identify_callee(out + 1);
  EXPECT(finished());
  EXPECT(out[0] == 1);
  EXPECT(out[1] == 2);

  store_triple<<<1, 1>>>(out + 2, 14);
  EXPECT(finished());
  EXPECT(out[2] == 42);
}
