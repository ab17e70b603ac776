cmake_minimum_required(VERSION 3.25)
project(clients LANGUAGES CXX)

set(CMAKE_CUDA_ARCHITECTURES 80 CACHE STRING "GPU targets")
enable_language(CUDA)
find_package(CUDAToolkit REQUIRED)

add_library(fill SHARED src/fill.cu)
set_target_properties(fill PROPERTIES
  CUDA_ARCHITECTURES all-major
  CUDA_RUNTIME_LIBRARY Shared
  # Lets the linker and the loader find the shared runtime without LD_LIBRARY_PATH.
  BUILD_RPATH "${CUDAToolkit_LIBRARY_DIR}")

add_library(apply STATIC src/apply.cu src/multiply.cu)
set_target_properties(apply PROPERTIES CUDA_SEPARABLE_COMPILATION ON)

add_executable(app src/main.cpp)
target_link_libraries(app PRIVATE fill apply CUDA::cudart_static)
