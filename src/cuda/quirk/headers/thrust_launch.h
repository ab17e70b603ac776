/* This toolkit's Thrust names cudaLaunchDevice in a device function that only the host pass sees.
 * clang takes a direct call of it for a launch, which needs -rdc. A call through a pointer is none. */
#pragma once
#if !defined(__CUDA_ARCH__) && !defined(__CUDACC_RDC__)
#define cudaLaunchDevice(...) (+cudaLaunchDevice)(__VA_ARGS__)
#include_next <thrust/system/cuda/detail/core/triple_chevron_launch.h>
#undef cudaLaunchDevice
#else
#include_next <thrust/system/cuda/detail/core/triple_chevron_launch.h>
#endif
