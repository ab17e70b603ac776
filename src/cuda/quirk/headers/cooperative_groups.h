/* The one asm statement in this toolkit's details/memory.h writes % for %%, which clang rejects
 * for sm_80 and later. It is read with a well-formed statement of the same meaning in its place. */
#pragma once
#if defined(__CUDACC__) && defined(__cplusplus)
#include <cooperative_groups/details/info.h>
#include <cooperative_groups/details/driver_abi.h>
#include <cooperative_groups/details/helpers.h>
#define asm(...)                                                                                   \
  unsigned __offset;                                                                               \
  __asm__("mov.u32 %0, %%reserved_smem_offset_1;" : "=r"(__offset));                               \
  ptr = __cvta_shared_to_generic(__offset)
#include <cooperative_groups/details/memory.h>
#undef asm
#endif
#include_next <cooperative_groups.h>
