/* clang ignores an attribute that it does not implement, with a warning at most, and the program
 * would then do something else. Using one of these is an error instead, except in an editor,
 * which only reads code that nvcc will compile. */
#ifdef __CUDRIVE_EDITOR__
#define __CUDRIVE_REFUSE(text)
#else
#define __CUDRIVE_REFUSE(text) _Pragma(#text)
#endif

#undef __managed__
#define __managed__ __attribute__((device)) \
  __CUDRIVE_REFUSE(GCC error "clang has no __managed__ variables: use cudaMallocManaged, or --frontend=nvidia on a toolkit with nvcc")

#if !__has_attribute(grid_constant)
#undef __grid_constant__
#define __grid_constant__ \
  __CUDRIVE_REFUSE(GCC error "__grid_constant__ needs clang 20 or later: use --clang, or --frontend=nvidia on a toolkit with nvcc")
#endif

/* clang 22 accepts this one, and writes nothing of it into PTX. */
#undef __cluster_dims__
#define __cluster_dims__(...) \
  __CUDRIVE_REFUSE(GCC error "clang has no __cluster_dims__: give the size to cudaLaunchKernelEx, or use --frontend=nvidia on a toolkit with nvcc")

#undef __maxnreg__
#define __maxnreg__(...) \
  __CUDRIVE_REFUSE(GCC error "clang has no __maxnreg__: use __launch_bounds__, -maxrregcount, or --frontend=nvidia on a toolkit with nvcc")

#undef __block_size__
#define __block_size__(...) \
  __CUDRIVE_REFUSE(GCC error "clang has no __block_size__: give the size at the launch, or use --frontend=nvidia on a toolkit with nvcc")

/* Newer toolkits leave this one to clang, which has the keyword from version 15. */
#if !defined(__noinline__) && __is_identifier(__noinline__)
#define __noinline__ __attribute__((noinline))
#endif
