// A PyTorch extension: one kernel for three types, its checks, and its Python module.
#include <torch/extension.h>

#include <c10/cuda/CUDAGuard.h>
#include <c10/cuda/CUDAStream.h>

template <class T> __global__ void gate_kernel(const T *values, const T *gates, T *results, int64_t count) {
  int64_t i = blockIdx.x * int64_t(blockDim.x) + threadIdx.x;
  if (i >= count) return;
  float gate = static_cast<float>(gates[i]) * (KERNEL_EDIT / 1024.f);
  results[i] = static_cast<float>(values[i]) * gate / (1 + expf(-gate));
}

torch::Tensor gate(const torch::Tensor &values, const torch::Tensor &gates) {
  TORCH_CHECK(values.is_cuda() && values.is_contiguous(), "values must be contiguous and on the GPU");
  TORCH_CHECK(gates.sizes() == values.sizes(), "gates have the shape ", gates.sizes());
  c10::cuda::CUDAGuard guard(values.device());
  auto results = torch::empty_like(values);
  int64_t count = values.numel();
  AT_DISPATCH_FLOATING_TYPES_AND_HALF(values.scalar_type(), "gate", [&] {
    gate_kernel<<<(count + 255) / 256, 256, 0, c10::cuda::getCurrentCUDAStream()>>>(
        values.data_ptr<scalar_t>(), gates.data_ptr<scalar_t>(), results.data_ptr<scalar_t>(), count);
  });
  C10_CUDA_KERNEL_LAUNCH_CHECK();
  return results;
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) { m.def("gate", &gate); }
