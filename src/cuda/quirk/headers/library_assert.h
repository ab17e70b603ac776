/* libstdc++'s constexpr functions, such as std::clamp, call a host function when an assertion
 * fails. These overloads serve the device, unless clang has its own. */
#if __has_include(<bits/c++config.h>) && !__has_include(<cuda_wrappers/bits/c++config.h>)
/* Without this macro, libstdc++ settles on __float128, which no GPU has. */
#define __CUDACC__
#include <bits/c++config.h>
#undef __CUDACC__
namespace std {
__attribute__((device, noreturn)) inline void __glibcxx_assert_fail() _GLIBCXX_NOEXCEPT {
  __builtin_trap();
}
__attribute__((device, noreturn)) inline void
__glibcxx_assert_fail(const char *, int, const char *, const char *) _GLIBCXX_NOEXCEPT {
  __builtin_trap();
}
}
#endif
