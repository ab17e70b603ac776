/* CUDA 12 removed texture references. This clang's texture intrinsics still name their template. */
#pragma once
template <class __T, int __dimensions, enum cudaTextureReadMode __mode> struct texture;
#include_next <__clang_cuda_texture_intrinsics.h>
