/* This clang's debug information names the text of __PRETTY_FUNCTION__ with a dot, which ptxas
 * rejects. So an assertion reports its function's plain name, which is an ordinary string. */
#if defined(__CUDA_ARCH__) && defined(__CUDACC_DEBUG__)
#define __assert_fail(__test, __file, __line, __function) \
  __assert_fail(__test, __file, __line, __builtin_FUNCTION())
#define __replacement_assert(...) __glibcxx_assert_fail()
#define __glibcxx_assert_fail(...) __glibcxx_assert_fail()
#endif
