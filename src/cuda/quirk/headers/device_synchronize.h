/* The CUB of CUDA 11.6 to 11.8 calls this device function from a host function, in a branch that
 * only the device pass sees. nvcc does not look at host functions there; clang does. */
static inline __host__ cudaError_t __cudaDeviceSynchronizeDeprecationAvoidance() {
  return cudaDeviceSynchronize();
}
