// One kernel, to see whether the driver loads it.
#include "check.h"

__global__ void answer(int *out) { *out = 42; }

int main() {
  int *out = shared_zeros<int>(1);
  answer<<<1, 1>>>(out);
  EXPECT(finished());
  EXPECT(*out == 42);
}
