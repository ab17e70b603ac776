//! The package indexes that the tests install from.

use std::io::Write;

use zip::write::SimpleFileOptions;

use crate::support::{Sandbox, tool};

/// The extras of a skeleton CUDA 13, each with its wheel and that wheel's files.
pub const THIRTEEN: &[(&str, &str, &[&str])] = &[
    (
        "nvcc",
        "nvidia-cuda-nvcc",
        &[
            "cu13/bin/nvcc",
            "cu13/bin/ptxas",
            "cu13/bin/cudafe++",
            "cu13/bin/fatbinary",
            "cu13/include/crt/host_defines.h",
        ],
    ),
    (
        "nvvm",
        "nvidia-nvvm",
        &["cu13/nvvm/libdevice/libdevice.10.bc", "cu13/nvvm/bin/cicc"],
    ),
    (
        "cudart",
        "nvidia-cuda-runtime",
        &["cu13/include/cuda_runtime.h", "cu13/lib/libcudart_static.a"],
    ),
    ("cublas", "nvidia-cublas", &["cu13/include/cublas_v2.h"]),
];

pub fn wheel(sandbox: &Sandbox, name: &str, version: &str, metadata: &str, files: &[&str]) {
    tagged_wheel(sandbox, name, version, "any", metadata, files);
}

/// Writes a wheel of empty files into the index. pip prefers one whose `platform` is its own to one for `any`.
pub fn tagged_wheel(
    sandbox: &Sandbox,
    name: &str,
    version: &str,
    platform: &str,
    metadata: &str,
    files: &[&str],
) {
    let stem = format!("{}-{version}", name.replace('-', "_"));
    let path = sandbox.write(format!("index/{stem}-py3-none-{platform}.whl"), "");
    let mut archive = zip::ZipWriter::new(fs_err::File::create(path).unwrap());
    let records = [
        (
            "METADATA",
            format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}"),
        ),
        (
            "WHEEL",
            format!("Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-{platform}\n"),
        ),
        ("RECORD", String::new()),
    ];
    let records = records.map(|(file, text)| (format!("{stem}.dist-info/{file}"), text));
    for (file, text) in files
        .iter()
        .map(|file| (format!("nvidia/{file}"), String::new()))
        .chain(records)
    {
        archive
            .start_file(file, SimpleFileOptions::default())
            .unwrap();
        archive.write_all(text.as_bytes()).unwrap();
    }
    archive.finish().unwrap();
}

/// A `cuda-toolkit` wheel, and for each of its extras a wheel with these files.
pub fn release(sandbox: &Sandbox, version: &str, build: &str, extras: &[(&str, &str, &[&str])]) {
    let mut metadata = String::new();
    for (extra, name, files) in extras {
        wheel(sandbox, name, build, "", files);
        metadata += &format!(
            "Provides-Extra: {extra}\nRequires-Dist: {name}=={build}; extra == '{extra}'\n"
        );
    }
    wheel(sandbox, "cuda-toolkit", version, &metadata, &[]);
}

pub fn with_index() -> Sandbox {
    let mut sandbox = Sandbox::new();
    release(&sandbox, "13.0.3.0", "13.0.88", THIRTEEN);
    release(&sandbox, "13.1.0", "13.1.80", THIRTEEN);
    let twelve: &[(&str, &str, &[&str])] = &[
        (
            "nvcc",
            "nvidia-cuda-nvcc-cu12",
            &[
                "cuda_nvcc/bin/ptxas",
                "cuda_nvcc/nvvm/libdevice/libdevice.10.bc",
            ],
        ),
        (
            "cudart",
            "nvidia-cuda-runtime-cu12",
            &["cuda_runtime/include/cuda_runtime.h"],
        ),
    ];
    release(&sandbox, "12.4.1", "12.4.131", twelve);
    let index = sandbox.path("index");
    pip(&sandbox, "");
    sandbox
        .set("PIP_NO_INDEX", "1")
        .set("PIP_FIND_LINKS", index)
        .prepend_path("bin");
    sandbox
}

/// Puts the pip of the `python3` that set the tests up on the sandbox's PATH, with a command to run after it.
pub fn pip(sandbox: &Sandbox, afterwards: &str) {
    let python = duct::cmd!("python3", "-c", "import sys; print(sys.executable)")
        .read()
        .unwrap();
    sandbox.script(
        "bin/pip3",
        &format!("'{python}' -m pip \"$@\" || exit\n{afterwards}"),
    );
}

/// A machine whose pip and micromamba reach the real indexes, with the user's proxy and caches.
pub fn online() -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.use_real_pip().prepend_path("bin");
    sandbox
}

/// Puts the conda client that set the tests up on the sandbox's PATH.
pub fn conda_client(sandbox: &Sandbox) {
    let name = ["micromamba", "mamba"]
        .into_iter()
        .find(|name| which::which(name).is_ok());
    let name = name.unwrap_or("conda");
    sandbox.script(
        format!("bin/{name}"),
        &format!(r#"exec '{}' "$@""#, tool(name).display()),
    );
}
