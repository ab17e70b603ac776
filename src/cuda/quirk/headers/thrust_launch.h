/* This toolkit's Thrust names cudaLaunchDevice in a device function that it calls only with -rdc.
 * clang takes the name for a launch, and refuses it without -rdc. The function is unused then, so any value does. */
#pragma once
#ifndef __CUDACC_RDC__
#define cudaLaunchDevice(...) cudaErrorNotSupported
#include_next <thrust/system/cuda/detail/core/triple_chevron_launch.h>
#undef cudaLaunchDevice
#else
#include_next <thrust/system/cuda/detail/core/triple_chevron_launch.h>
#endif
