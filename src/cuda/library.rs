//! The optional parts of a toolkit, by the names that `--with` takes.

use std::collections::BTreeSet;

use crate::error::{Error, Result};
use crate::text::{joined, nearest};

/// The first major release whose nvcc is on conda-forge.
pub const FIRST_MAJOR_ON_CONDA: u32 = 12;

/// A library or tool that a toolkit may lack.
#[derive(Debug, PartialEq, Eq)]
pub struct Library {
    pub name: &'static str,
    /// Its packages on conda-forge.
    conda: &'static str,
    /// The files that a toolkit with it has: headers, `bin/PROGRAM` or `lib/FILE`.
    marks: &'static str,
    /// Its other entry headers and its libraries. They are whole names, since a project's own
    /// headers begin alike.
    others: &'static str,
    /// Whether NVIDIA releases it apart from CUDA. The others are extras of the `cuda-toolkit` wheel.
    pub is_separate: bool,
}

const fn part(
    name: &'static str,
    conda: &'static str,
    marks: &'static str,
    others: &'static str,
) -> Library {
    Library {
        name,
        conda,
        marks,
        others,
        is_separate: false,
    }
}

const fn separate(library: Library) -> Library {
    Library {
        is_separate: true,
        ..library
    }
}

#[rustfmt::skip]
const LIBRARIES: &[Library] = &[
    part("cublas", "libcublas-dev", "cublas_v2.h", "cublas.h cublas_api.h cublasLt.h cublasXt.h libcublas libcublasLt"),
    part("cufft", "libcufft-dev", "cufft.h", "cufftXt.h cufftw.h libcufft libcufftw"),
    part("cufile", "libcufile-dev", "cufile.h", "libcufile"),
    part("cupti", "cuda-cupti-dev", "cupti.h", "libcupti"),
    part("curand", "libcurand-dev", "curand.h", "curand_kernel.h libcurand"),
    part("cusolver", "libcusolver-dev libcublas-dev libcusparse-dev", "cusolverDn.h", "cusolverSp.h cusolverRf.h cusolver_common.h libcusolver"),
    part("cusparse", "libcusparse-dev", "cusparse.h", "cusparse_v2.h libcusparse"),
    part("npp", "libnpp-dev", "npp.h", "nppi.h npps.h libnppc"),
    part("nvfatbin", "libnvfatbin-dev", "nvFatbin.h", "libnvfatbin"),
    part("nvjitlink", "libnvjitlink-dev", "nvJitLink.h", "libnvJitLink"),
    part("nvjpeg", "libnvjpeg-dev", "nvjpeg.h", "libnvjpeg"),
    part("nvml", "cuda-nvml-dev", "nvml.h", ""),
    part("nvptxcompiler", "cuda-nvcc-impl", "nvPTXCompiler.h", "libnvptxcompiler_static"),
    part("nvrtc", "cuda-nvrtc-dev", "nvrtc.h", "libnvrtc"),
    part("nvtx", "cuda-nvtx-dev", "nvtx3/nvToolsExt.h", "nvtx3/nvtx3.hpp"),
    part("profiler", "cuda-profiler-api", "cuda_profiler_api.h", ""),
    separate(part("cudnn", "libcudnn-dev", "cudnn.h", "cudnn_version.h libcudnn")),
    separate(part("cusparselt", "cusparselt", "cusparseLt.h", "libcusparseLt")),
    separate(part("nccl", "nccl", "nccl.h", "libnccl")),
    part("cccl", "cuda-cccl", "thrust/version.h", "thrust/device_vector.h thrust/host_vector.h cub/cub.cuh nv/target"),
    part("crt", "cuda-nvcc-impl", "crt/host_defines.h", ""),
    part("cudart", "cuda-cudart-dev cuda-cudart-static", "cuda_runtime.h", "libcudart libcudart_static libcudadevrt"),
    part("cudla", "libcudla-dev", "cudla.h", "libcudla"),
    part("culibos", "cuda-culibos-static", "lib/libculibos.a", ""),
    part("cuobjdump", "cuda-cuobjdump", "bin/cuobjdump", ""),
    part("cuxxfilt", "cuda-cuxxfilt", "bin/cu++filt", ""),
    part("nvcc", "cuda-nvcc-impl", "bin/ptxas", ""),
    part("nvdisasm", "cuda-nvdisasm", "bin/nvdisasm", ""),
    part("nvvm", "cuda-nvcc-impl", "bin/cicc", ""),
    part("opencl", "cuda-opencl-dev", "CL/cl.h", ""),
    part("sanitizer", "cuda-sanitizer-api", "bin/compute-sanitizer", ""),
    part("tileiras", "cuda-tileiras", "bin/tileiras", ""),
    part("all", "cuda-libraries-dev", "cublas_v2.h cufft.h curand.h cusolverDn.h cusparse.h nvrtc.h", ""),
];

impl serde::Serialize for Library {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name)
    }
}

impl Library {
    pub fn all() -> impl Iterator<Item = &'static Self> {
        LIBRARIES.iter()
    }

    /// The libraries that projects use the most.
    pub fn popular() -> impl Iterator<Item = &'static Self> {
        const NAMES: [&str; 8] = [
            "cublas", "cufft", "curand", "cusolver", "cusparse", "nvrtc", "cudnn", "nccl",
        ];
        Self::all().filter(|library| NAMES.contains(&library.name))
    }

    pub fn named(name: &str) -> Result<&'static Self> {
        let names = || Self::all().map(|library| library.name);
        let found = Self::all().find(|library| library.name == name);
        found.ok_or_else(|| {
            Error::new(format!("`{name}` is not a library of CUDA's")).fix(format!(
                "did you mean {}? There are {}",
                nearest(name, names()).unwrap_or_default(),
                joined(names(), ", ")
            ))
        })
    }

    /// The one that provides a header, or a library such as `libcublas`.
    pub fn providing(file: &str) -> Option<&'static Self> {
        Self::all().find(|library| {
            (library.marks().chain(library.others.split_whitespace())).any(|name| name == file)
        })
    }

    pub fn marks(&self) -> impl Iterator<Item = &'static str> {
        self.marks.split(' ')
    }

    pub fn conda_packages(&self) -> impl Iterator<Item = &'static str> {
        self.conda.split(' ')
    }

    /// The requirements that give pip the libraries of these names, with `range` for the
    /// `cuda-toolkit` wheel. A name that is unknown here is taken for an extra of that wheel.
    pub fn wheels_for<'a>(
        names: impl Iterator<Item = &'a str>,
        cuda_major: u32,
        range: &str,
    ) -> Vec<String> {
        let (separate, mut extras): (BTreeSet<&str>, _) =
            names.partition(|name| Self::named(name).is_ok_and(|it| it.is_separate));
        // cuDNN's wheel depends on any cuBLAS, and would bring that of the newest release.
        if separate.contains("cudnn") {
            extras.insert("cublas");
        }
        let toolkit =
            (!extras.is_empty()).then(|| format!("cuda-toolkit[{}]{range}", joined(extras, ",")));
        let own = separate
            .iter()
            .map(|name| format!("nvidia-{name}-cu{cuda_major}"));
        toolkit.into_iter().chain(own).collect()
    }
}
