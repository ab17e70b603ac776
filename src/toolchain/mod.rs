//! What is on the machine: toolkits, host compilers and clang.
