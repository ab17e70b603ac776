project('clients', 'cpp', 'cuda')

add_project_arguments('-arch=sm_80', language: 'cuda')
add_project_link_arguments('-arch=sm_80', language: 'cuda')

fill = shared_library('fill', 'src/fill.cu')

executable(
  'app',
  'src/main.cpp',
  'src/apply.cu',
  'src/multiply.cu',
  cuda_args: '-rdc=true',
  link_with: fill,
  dependencies: dependency('cuda'),
)
