/* This clang's debug information names the text of __PRETTY_FUNCTION__ with a dot, which ptxas
 * rejects. So an assertion reports its function's plain name, which is an ordinary string. */
#if defined(__CUDA_ARCH__) && defined(__CUDACC_DEBUG__)

/* CCCL and PyTorch declare __assert_fail again, and a declaration must keep its last parameter.
 * There the line starts with `unsigned`. A line that starts with a cast cannot be pasted to find
 * that out, and is replaced by 0 for the question. */
#define __assert_fail(__test, __file, __line, __function) \
  __assert_fail(__test, __file, __line,                   \
                __CUDRIVE_FOR(__CUDRIVE_SECOND(__CUDRIVE_CAST __line, __line, ))(__function))
#define __CUDRIVE_CAST(...) , 0,
#define __CUDRIVE_FOR(__line) __CUDRIVE_FOR_PASTED(__line)
#define __CUDRIVE_FOR_PASTED(__line) __CUDRIVE_SECOND(__CUDRIVE_LINE_##__line, __CUDRIVE_CALL, )
#define __CUDRIVE_LINE_unsigned , __CUDRIVE_DECLARATION,
#define __CUDRIVE_DECLARATION(__function) __function
#define __CUDRIVE_CALL(__function) __builtin_FUNCTION()
#define __CUDRIVE_SECOND(...) __CUDRIVE_SECOND_OF(__VA_ARGS__)
#define __CUDRIVE_SECOND_OF(__first, __second, ...) __second

/* libstdc++ asserts in host functions too, which the device pass also reads. */
namespace std {
__attribute__((host, device, noreturn)) inline void __cudrive_assert_fail() { __builtin_trap(); }
}
#define __replacement_assert(...) __cudrive_assert_fail()
#define __glibcxx_assert_fail(...) __cudrive_assert_fail()
#endif
