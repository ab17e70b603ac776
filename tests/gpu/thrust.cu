#include <thrust/execution_policy.h>
#include <thrust/reduce.h>

#include "check.h"

int main() {
  const int n = 1 << 20;
  int *values = shared_zeros<int>(n);
  for (int i = 0; i < n; i++) values[i] = i % 4;
  EXPECT(thrust::reduce(thrust::device, values, values + n) == n / 4 * 6);
}
