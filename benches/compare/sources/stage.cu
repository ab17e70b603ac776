// One file of the benchmark's project; each copy gets a number of its own.
#include <cuda_fp16.h>
#include <stdio.h>
#include <vector>

#include "field.h"

__global__ void blur_NUMBER(Field from, Field to) {
  int x = threadIdx.x + 1, y = blockIdx.x + 1;
  float sum = 0;
  for (int i = 0; i < 9; i++) sum += from.at(x + i % 3 - 1, y + i / 3 - 1);
  to.set(x, y, sum / (9 + NUMBER));
}

bool stage_NUMBER(const std::vector<Field> &fields) {
  for (size_t i = 1; i < fields.size(); i++) blur_NUMBER<<<62, 62>>>(fields[i - 1], fields[i]);
  return report("stage NUMBER");
}
