// Revision COMMENT_EDIT.
__global__ void saxpy(int n, float a, const float *x, float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i] + KERNEL_EDIT;
}

int launch(int n, const float *x, float *y) {
  saxpy<<<(n + 255) / 256, 256>>>(n, 2.f, x, y);
  return HOST_EDIT;
}
