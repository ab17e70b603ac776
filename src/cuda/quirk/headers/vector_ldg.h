/* From LLVM 20 the __ldg builtins are plain loads with a mark, and the optimiser drops that mark
 * from vectors. Scalars keep the builtin, whose address can fold an offset. */
#define __CUDRIVE_BUILTIN_LOAD(__name, __T, ...)                                                   \
  __CUDRIVE_INTRINSIC __T __name(const __T *__p) { return __clang_ldg(__p); }

__CUDRIVE_SCALARS(__CUDRIVE_BUILTIN_LOAD, __ldg)
__CUDRIVE_VECTORS(__CUDRIVE_LOAD2, __CUDRIVE_LOAD4, __ldg, "nc", __CUDRIVE_MOVABLE)
