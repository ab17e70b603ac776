# A library of unlike kernels behind one header, for two GPU targets, and a program that links it.
cmake_minimum_required(VERSION 3.25)
set(CMAKE_CUDA_ARCHITECTURES 80 90)
project(numerics CXX CUDA)
set(CMAKE_CUDA_STANDARD 17)

file(GLOB sources src/*.cu)
add_library(numerics STATIC ${sources})
target_include_directories(numerics PUBLIC include)

add_executable(demo main.cpp)
target_link_libraries(demo numerics)
install(TARGETS demo)
