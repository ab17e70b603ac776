// A unit that is built twice, with another NAME and VALUE. Its private names differ only by the module id.
namespace {
struct Private {};
__device__ int calls;
__constant__ int step;
} // namespace

template <class Tag> __global__ void store(int *out) { *out = VALUE + ++calls * step; }

void NAME(int *out) {
  const int ten = 10;
  cudaMemcpyToSymbol(step, &ten, sizeof ten);
  store<Private><<<1, 1>>>(out);
}
