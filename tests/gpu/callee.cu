// What caller.cu uses from another file.
__device__ int triple(int n) { return 3 * n; }
__global__ void store_triple(int *out, int n) { *out = triple(n); }

// The same name as in caller.cu, with another body.
static __global__ void identify(int *out) { *out = 2; }
void identify_callee(int *out) { identify<<<1, 1>>>(out); }
