//! Headers and libraries of CUDA's that are not installed.

use super::FailedCompile;
use crate::diagnose::checker::Checker;
use crate::diagnose::{Code, Finding};
use crate::toolchain::Layout;

/// Each library's extra of the `cuda-toolkit` wheel, its conda package, and its entry headers and
/// library names. They are whole names, since a project's own headers begin alike.
#[rustfmt::skip]
const LIBRARIES: &[(&str, &str, &str)] = &[
    ("cublas", "libcublas-dev", "cublas.h cublas_v2.h cublas_api.h cublasLt.h cublasXt.h libcublas libcublasLt"),
    ("cufft", "libcufft-dev", "cufft.h cufftXt.h cufftw.h libcufft libcufftw"),
    ("cufile", "libcufile-dev", "cufile.h libcufile"),
    ("cupti", "cuda-cupti-dev", "cupti.h libcupti"),
    ("curand", "libcurand-dev", "curand.h curand_kernel.h libcurand"),
    ("cusolver", "libcusolver-dev", "cusolverDn.h cusolverSp.h cusolverRf.h cusolver_common.h libcusolver"),
    ("cusparse", "libcusparse-dev", "cusparse.h cusparse_v2.h libcusparse"),
    ("npp", "libnpp-dev", "npp.h nppi.h npps.h libnppc"),
    ("nvjpeg", "libnvjpeg-dev", "nvjpeg.h libnvjpeg"),
    ("nvjitlink", "libnvjitlink-dev", "nvJitLink.h libnvJitLink"),
    ("nvrtc", "cuda-nvrtc-dev", "nvrtc.h libnvrtc"),
    ("nvtx", "cuda-nvtx-dev", "nvtx3/nvToolsExt.h nvtx3/nvtx3.hpp"),
    ("profiler", "cuda-profiler-api", "cuda_profiler_api.h"),
    ("cccl", "cuda-cccl", "thrust/device_vector.h thrust/host_vector.h cub/cub.cuh nv/target"),
    ("cudart", "cuda-cudart-dev", "cuda_runtime.h libcudart"),
    ("cudart", "cuda-cudart-static", "libcudart_static libcudadevrt"),
];

pub fn missing_header(checker: &Checker, failure: &FailedCompile) -> Option<Finding> {
    let header = (failure.between("fatal error: ", ": No such file"))
        .or_else(|| failure.between("fatal error: '", "' file not found"))?;
    let is_input = |input: crate::args::Input| input.path.as_os_str() == header;
    if failure.request.inputs().any(is_input) {
        return None;
    }
    not_installed(checker, header)
}

pub fn missing_library(checker: &Checker, failure: &FailedCompile) -> Option<Finding> {
    let (_, rest) = (failure.text.split_once("cannot find -l"))
        .or_else(|| failure.text.split_once("unable to find library -l"))?;
    let name = rest.split([':', '\n', ' ']).next()?;
    if name == "cuda" {
        let message = format!(
            "libcuda comes with the driver, and {} has no stub of it",
            checker.toolkit()
        );
        let fix = "name the directory of a libcuda.so with -L\nor load the driver's functions with cudaGetDriverEntryPoint";
        return Some(Finding::error(Code::ComponentMissing, message).fix(fix));
    }
    not_installed(checker, &format!("lib{name}"))
}

fn not_installed(checker: &Checker, file: &str) -> Option<Finding> {
    let (extra, conda, _) =
        (LIBRARIES.iter()).find(|(.., files)| files.split(' ').any(|name| name == file))?;
    let toolkit = checker.toolkit();
    let release = toolkit.release();
    let is_ours = toolkit.root.starts_with(&checker.machine.settings.data_dir);
    let fix = match toolkit.layout {
        _ if is_ours => format!("cudrive install {release} --with {extra}"),
        Layout::Wheels | Layout::SplitWheels => {
            format!("pip install 'cuda-toolkit[{extra}]=={release}.*'")
        }
        Layout::Conda => format!("conda install {conda} cuda-version={release}"),
        _ => format!("install the {extra} development package of CUDA {release}"),
    };
    Some(Finding::error(Code::ComponentMissing, format!("{toolkit} lacks {file}")).fix(fix))
}
