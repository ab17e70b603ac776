// With callee.cu, a program that needs a device link.
extern __device__ int total;
__device__ int triple(int n);
void launch_callee();

static __global__ void same_name(int n) { total = triple(n); }

int main() {
  same_name<<<1, 1>>>(1);
  launch_callee();
}
