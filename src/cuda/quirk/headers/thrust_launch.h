/* This toolkit's Thrust names cudaLaunchDevice in a device function that only the host pass sees.
 * clang takes that for a launch, which needs -rdc. The function is never emitted, so any value does. */
#pragma once
#if !defined(__CUDA_ARCH__) && !defined(__CUDACC_RDC__)
#define cudaLaunchDevice(...) cudaErrorNotSupported
#include_next <thrust/system/cuda/detail/core/triple_chevron_launch.h>
#undef cudaLaunchDevice
#else
#include_next <thrust/system/cuda/detail/core/triple_chevron_launch.h>
#endif
