//! The names of NVIDIA's shared libraries.

/// What follows `lib` in a library's name, up to the first dot or hyphen.
#[rustfmt::skip]
const NAMES: &[&str] = &[
    "cuda", "cudart", "cudla", "cudss", "cuinj64", "cupti", "curand", "nccl", "nvblas", "nvcuvid",
    "nvfatbin", "nvidia", "nvJitLink", "nvoptix", "nvrtc", "nvToolsExt", "nvtx3interop", "nvvm",
];

/// How the names of libraries that come in several parts begin, such as `libcudnn_ops`.
#[rustfmt::skip]
const FAMILIES: &[&str] = &[
    "cublas", "cudnn", "cufft", "cufile", "cusolver", "cusparse", "custatevec", "cutensor", "nppc",
    "nppi", "npps", "nvcomp", "nvinfer", "nvjpeg", "nvonnxparser", "nvperf", "nvshmem",
];

/// The name by which programs ask for the driver's library.
pub const DRIVER_SONAME: &str = "libcuda.so.1";

/// What follows `lib` in `soname`. auditwheel adds a hash after a hyphen to each library that it
/// copies into a wheel.
fn stem(soname: &str) -> Option<&str> {
    soname.strip_prefix("lib")?.split(['.', '-']).next()
}

/// Whether `soname` is a library of the toolkit or the driver, or one of NVIDIA's on top of them.
pub fn is_cuda_library(soname: &str) -> bool {
    stem(soname).is_some_and(|stem| {
        NAMES.contains(&stem) || FAMILIES.iter().any(|family| stem.starts_with(family))
    })
}

/// The major release of the runtime, if `soname` is a runtime's.
pub fn runtime_major(soname: &str) -> Option<u32> {
    soname_major(soname).filter(|_| stem(soname) == Some("cudart"))
}

/// The first number after `.so.`.
pub fn soname_major(soname: &str) -> Option<u32> {
    soname.split_once(".so.")?.1.split('.').next()?.parse().ok()
}

#[test]
fn nvidias_libraries_are_told_from_those_with_similar_names() {
    let own = "libcuda.so.1 libcublasLt.so.12 libcudart-9335f6a2.so.12.2.140 libnvidia-ml.so.1";
    assert!(own.split(' ').all(is_cuda_library));
    let others = "libcurl.so.4 libcups.so.2 libcuda_utils.so libtorch_cuda.so libnvme.so.1";
    assert!(!others.split(' ').any(is_cuda_library));
    let majors = own.split(' ').map(runtime_major);
    assert!(majors.eq([None, None, Some(12), None]));
}
