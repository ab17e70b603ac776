/* The device's vtable of an abstract class names these two. Under other names in C++, they give way
 * to a source that defines its own. */
#ifdef __CUDA_ARCH__
inline __device__ void __cudrive_pure_virtual() __asm__("__cxa_pure_virtual");
inline __device__ void __cudrive_pure_virtual() { __builtin_trap(); }
inline __device__ void __cudrive_deleted_virtual() __asm__("__cxa_deleted_virtual");
inline __device__ void __cudrive_deleted_virtual() { __builtin_trap(); }
#endif
