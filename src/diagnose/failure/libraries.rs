//! Headers and libraries of CUDA's that are not installed.

use super::Failure;
use crate::diagnose::subject::Subject;
use crate::diagnose::{Code, Finding};
use crate::toolchain::Layout;

/// How each library's headers and files begin, with its extra of the `cuda-toolkit` wheel and its
/// conda package.
#[rustfmt::skip]
const LIBRARIES: &[(&[&str], &str, &str)] = &[
    (&["cublas"], "cublas", "libcublas-dev"),
    (&["cufft"], "cufft", "libcufft-dev"),
    (&["cufile"], "cufile", "libcufile-dev"),
    (&["cupti"], "cupti", "cuda-cupti-dev"),
    (&["curand"], "curand", "libcurand-dev"),
    (&["cusolver"], "cusolver", "libcusolver-dev"),
    (&["cusparse.", "cusparse_"], "cusparse", "libcusparse-dev"),
    (&["npp"], "npp", "libnpp-dev"),
    (&["nvjpeg."], "nvjpeg", "libnvjpeg-dev"),
    (&["nvJitLink"], "nvjitlink", "libnvjitlink-dev"),
    (&["nvrtc"], "nvrtc", "cuda-nvrtc-dev"),
    (&["nvtx3/"], "nvtx", "cuda-nvtx-dev"),
    (&["cuda_profiler_api."], "profiler", "cuda-profiler-api"),
    (&["thrust/version.", "thrust/device_vector.", "cub/cub.", "nv/target"], "cccl", "cuda-cccl"),
    (&["cuda_runtime", "cudart", "cudadevrt"], "cudart", "cuda-cudart-dev"),
];

pub fn missing_header(subject: &Subject, failure: &Failure) -> Option<Finding> {
    let header = (failure.between("fatal error: ", ": No such file"))
        .or_else(|| failure.between("fatal error: '", "' file not found"))?;
    let is_input = |input: crate::args::Input| input.path.as_os_str() == header;
    if failure.invocation.inputs().any(is_input) {
        return None;
    }
    not_installed(subject, header, header)
}

pub fn missing_library(subject: &Subject, failure: &Failure) -> Option<Finding> {
    let (_, rest) = (failure.text.split_once("cannot find -l"))
        .or_else(|| failure.text.split_once("unable to find library -l"))?;
    let name = rest.split([':', '\n', ' ']).next()?;
    if name == "cuda" {
        let message = format!(
            "libcuda comes with the driver, and {} has no stub of it",
            subject.toolkit()
        );
        let fix = "name the directory of a libcuda.so with -L\nor load the driver's functions with cudaGetDriverEntryPoint";
        return Some(Finding::error(Code::ComponentMissing, message).fix(fix));
    }
    not_installed(subject, &format!("lib{name}"), &format!("{name}."))
}

fn not_installed(subject: &Subject, shown: &str, file: &str) -> Option<Finding> {
    let (_, extra, conda) = (LIBRARIES.iter())
        .find(|(starts, ..)| starts.iter().any(|start| file.starts_with(start)))?;
    let toolkit = subject.toolkit();
    let release = toolkit.release();
    let is_ours = toolkit.root.starts_with(&subject.machine.settings.data_dir);
    let fix = match toolkit.layout {
        _ if is_ours => format!("cudrive install {release} --with {extra}"),
        Layout::Wheels | Layout::SplitWheels => {
            format!("pip install 'cuda-toolkit[{extra}]=={release}.*'")
        }
        Layout::Conda => format!("conda install {conda} cuda-version={release}"),
        _ => format!("install the {extra} development package of CUDA {release}"),
    };
    Some(Finding::error(Code::ComponentMissing, format!("{toolkit} lacks {shown}")).fix(fix))
}
