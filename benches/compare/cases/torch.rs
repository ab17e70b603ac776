//! A PyTorch extension, with PyTorch's headers and flags.

use std::ffi::OsString;

use super::edits::Edits;
use crate::contender::Contender::*;
use crate::race::{Entrant, Race};
use crate::row::Goal::Faster;
use crate::row::Row;
use crate::setup::{ask_python, extra};
use crate::unit::{FILE, Place};

/// What `BuildExtension` of PyTorch 2.16 puts after the files, with `TORCH_CUDA_ARCH_LIST=8.0`.
const FLAGS: &[&str] = &[
    "-D__CUDA_NO_HALF_OPERATORS__",
    "-D__CUDA_NO_HALF_CONVERSIONS__",
    "-D__CUDA_NO_BFLOAT16_CONVERSIONS__",
    "-D__CUDA_NO_HALF2_OPERATORS__",
    "--expt-relaxed-constexpr",
    "--compiler-options",
    "'-fPIC'",
    "-DTORCH_API_INCLUDE_EXTENSION_H",
    "-DTORCH_EXTENSION_NAME=gate",
    "-gencode=arch=compute_80,code=sm_80",
    "-std=c++20",
];

pub fn extension(race: &Race) -> Vec<Row> {
    let torch = extra("torch").join("torch/include");
    let python = ask_python("sysconfig.get_path('include')");
    let command = |Entrant { contender, lab, .. }: &Entrant| {
        let home = lab.cuda_home(*contender);
        let headers = [
            torch.clone(),
            torch.join("torch/csrc/api/include"),
            home.join("include"),
            python.clone().into(),
        ];
        let path = |name| OsString::from(lab.sandbox.path(name));
        let mut words = vec![home.join("bin/nvcc").into()];
        words.extend(["-MD".into(), "-MF".into(), path("unit.o.d")]);
        words.extend(headers.map(|dir| OsString::from_iter(["-I".as_ref(), dir.as_os_str()])));
        words.extend(["-c".into(), path(FILE), "-o".into(), path("unit.o")]);
        words.extend(FLAGS.iter().map(OsString::from));
        words
    };
    let edits = Edits {
        name: "PyTorch extension",
        template: include_str!("../sources/extension.cu"),
        command: &command,
        contenders: &[Nvcc, CudriveNvidia, CudriveClang],
        uncached: &[CudriveClang],
        edits: &[(
            Place::Kernel,
            &[
                (CudriveNvidia, Faster(2.2, Nvcc)),
                (CudriveClang, Faster(12.0, Nvcc)),
            ],
        )],
        unchanged: Some(&[]),
    };
    edits.run(race)
}
