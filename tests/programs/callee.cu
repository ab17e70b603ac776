__device__ int total;
__device__ int triple(int n) { return 3 * n; }

static __global__ void same_name(int n) { total += n; }

void launch_callee() { same_name<<<2, 1>>>(2); }
