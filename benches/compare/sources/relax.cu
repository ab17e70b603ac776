// Revision COMMENT_EDIT.
#include "solver.h"

__global__ void relax(Cells<float> from, Cells<float> to) {
  int x = threadIdx.x + 1, y = blockIdx.x + 1;
  float around = from(x - 1, y) + from(x + 1, y) + from(x, y - 1) + from(x, y + 1);
  to(x, y) = (around + KERNEL_EDIT * from(x, y)) / 1024;
}

void smooth(Grid<float> &grid, Grid<float> &spare) {
  for (int sweep = 0; sweep < HOST_EDIT; sweep++) {
    relax<<<grid.height - 2, grid.width - 2>>>(grid.cells(), spare.cells());
    grid.values.swap(spare.values);
  }
}
