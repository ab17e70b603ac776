/* With a default stream per thread, the runtime's headers rename cudaLaunchKernel by macro, but
 * clang's stubs call it by its plain name: every launch would go to the legacy stream. */
#if defined(CUDA_API_PER_THREAD_DEFAULT_STREAM) && defined(cudaLaunchKernel)
static cudaError_t __cudrive_launch(const void *, dim3, dim3, void **, size_t, cudaStream_t)
    __asm__("cudaLaunchKernel");
__attribute__((used)) static cudaError_t __cudrive_launch(const void *__stub, dim3 __grid,
                                                          dim3 __block, void **__arguments,
                                                          size_t __shared, cudaStream_t __stream) {
  return cudaLaunchKernel_ptsz(__stub, __grid, __block, __arguments, __shared, __stream);
}
#endif
