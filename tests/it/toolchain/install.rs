//! `install`, with the real pip. The index is a directory of skeleton wheels in all tests but the last.

use std::io::Write;

use insta::assert_snapshot;
use zip::write::SimpleFileOptions;

use super::{columns, listed};
use crate::support::{KERNEL, Sandbox, matrix};

fn wheel(sandbox: &Sandbox, name: &str, version: &str, metadata: &str, files: &[&str]) {
    let stem = format!("{}-{version}", name.replace('-', "_"));
    let path = sandbox.write(format!("index/{stem}-py3-none-any.whl"), "");
    let mut archive = zip::ZipWriter::new(fs_err::File::create(path).unwrap());
    let records = [
        (
            "METADATA",
            format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{metadata}"),
        ),
        (
            "WHEEL",
            "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n".to_owned(),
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
fn release(sandbox: &Sandbox, version: &str, build: &str, extras: &[(&str, &str, &[&str])]) {
    let mut metadata = String::new();
    for (extra, name, files) in extras {
        wheel(sandbox, name, build, "", files);
        metadata += &format!(
            "Provides-Extra: {extra}\nRequires-Dist: {name}=={build}; extra == '{extra}'\n"
        );
    }
    wheel(sandbox, "cuda-toolkit", version, &metadata, &[]);
}

fn with_index() -> Sandbox {
    let mut sandbox = Sandbox::new();
    let thirteen: &[(&str, &str, &[&str])] = &[
        (
            "nvcc",
            "nvidia-cuda-nvcc",
            &["cu13/bin/nvcc", "cu13/bin/ptxas"],
        ),
        (
            "nvvm",
            "nvidia-nvvm",
            &["cu13/nvvm/libdevice/libdevice.10.bc"],
        ),
        (
            "cudart",
            "nvidia-cuda-runtime",
            &["cu13/include/cuda_runtime.h"],
        ),
        ("cublas", "nvidia-cublas", &["cu13/include/cublas_v2.h"]),
    ];
    release(&sandbox, "13.0.3.0", "13.0.88", thirteen);
    release(&sandbox, "13.1.0", "13.1.80", thirteen);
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
fn pip(sandbox: &Sandbox, afterwards: &str) {
    let python = duct::cmd!("python3", "-c", "import sys; print(sys.executable)")
        .read()
        .unwrap();
    sandbox.script(
        "bin/pip3",
        &format!("'{python}' -m pip \"$@\" || exit\n{afterwards}"),
    );
}

fn installed(sandbox: &Sandbox) -> String {
    columns(
        &listed(sandbox.cudrive("list --json")),
        &["/version", "/origin"],
    )
}

#[test]
fn installs_extends_and_removes() {
    let sandbox = with_index();
    assert_snapshot!(sandbox.cudrive("install 13.0").run(), @r"
    status: 0
    --- stdout
    Installed CUDA 13.0.88 in [SANDBOX]/data/cudrive/toolkits/13.0/nvidia/cu13
    ");
    let offline = sandbox.cudrive("install 13").env("PATH", "/nowhere");
    offline.ok().says(&["Already installed: CUDA 13.0.88"]);

    assert_snapshot!(sandbox.cudrive("install --with cubals").run(), @r"
    status: 2
    --- stderr
    cudrive: error: CUDA 13.0.3.0 has no wheel called `cubals`
      fix: did you mean cublas? It has cublas, cudart, nvcc, nvvm
    ");
    sandbox
        .cudrive("install --with CUBLAS")
        .ok()
        .says(&["Installed CUDA 13.0.88"]);
    let shelf = sandbox.root().join("data/cudrive/toolkits");
    assert!(shelf.join("13.0/nvidia/cu13/include/cublas_v2.h").is_file());

    sandbox.cudrive("install 12").ok().says(&[
        "Installed CUDA 12.4.131",
        "These wheels have no nvcc",
        "comes first",
    ]);
    assert_eq!(
        installed(&sandbox),
        "13.0.88 | cudrive install\n12.4.131 | cudrive install\n"
    );

    assert_snapshot!(sandbox.cudrive("install --remove").run(), @r"
    status: 2
    --- stderr
    cudrive: error: --remove needs a version; cudrive has installed CUDA 12.4, 13.0
      fix: name one: `cudrive install 12.4 --remove`
    ");
    sandbox.cudrive("install 13.0.1 --remove").exits(2);
    sandbox
        .cudrive("install")
        .ok()
        .says(&["Installed CUDA 13.1."]);
    sandbox.cudrive("install 13.1 --remove").ok();
    sandbox
        .cudrive("install 13.0 --remove")
        .ok()
        .says(&["Removed CUDA 13.0"]);
    sandbox
        .cudrive("install --remove")
        .ok()
        .says(&["Removed CUDA 12.4"]);
    assert_eq!(sandbox.files(shelf), [std::path::Path::new(".lock")]);
}

#[test]
fn an_interrupted_install_leaves_nothing_that_looks_installed() {
    let sandbox = with_index();
    pip(&sandbox, "case $* in *nvcc*) kill -KILL $PPID ;; esac");
    assert_ne!(sandbox.cudrive("install").run().status, 0);
    let report = sandbox.cudrive("list --json").ok().json();
    assert!(
        report["toolkits"][0].is_null() && report["skipped"][0].is_null(),
        "{report}"
    );

    pip(&sandbox, "");
    sandbox
        .cudrive("install")
        .ok()
        .says(&["Installed CUDA 13.1.80"]);
    let left = sandbox.files(sandbox.root().join("data/cudrive/toolkits"));
    assert!(
        left.iter()
            .all(|file| file.starts_with("13.1") || file.ends_with(".lock")),
        "{left:?}"
    );
}

#[test]
fn commands_that_start_together_install_once() {
    let sandbox = with_index();
    let outputs = std::thread::scope(|scope| {
        [(); 3]
            .map(|()| {
                scope.spawn(|| {
                    sandbox
                        .cudrive("list --toolkit 13.0 --install-toolkit")
                        .ok()
                })
            })
            .map(|thread| thread.join().unwrap())
    });
    assert_eq!(
        outputs
            .iter()
            .filter(|output| output.stderr.contains("installed CUDA 13.0.88"))
            .count(),
        1
    );
    assert!(
        outputs
            .iter()
            .all(|output| output.stdout.contains("*  13.0.88"))
    );
}

#[test]
fn what_cannot_be_installed_is_explained() {
    let sandbox = with_index();
    assert_snapshot!(sandbox.cudrive("install 10.2").run(), @r"
    status: 2
    --- stderr
    cudrive: error: there are no wheels of CUDA 10.2: they start with CUDA 11
      fix: install a newer version, or use NVIDIA's own installer
    ");
    assert_snapshot!(sandbox.cudrive("install").env("PATH", "/nowhere").run(), @r"
    status: 2
    --- stderr
    cudrive: error: installing a toolkit needs uv or pip, and neither is on PATH
      fix: install pip (`apt install python3-pip`) or uv
    ");
    sandbox.cudrive("install 13.9").exits(2).says(&[
        "could not install cuda-toolkit>=13.9,<13.10",
        "No matching distribution",
    ]);
    sandbox
        .cudrive("list --toolkit nowhere --install-toolkit")
        .exits(1);
    assert_eq!(installed(&sandbox), "");
}

#[test]
fn a_compile_fetches_a_real_toolkit_when_asked() {
    for release in matrix(&["13.0"], &["13.0", "12.4"]) {
        let mut sandbox = Sandbox::new();
        pip(&sandbox, "");
        sandbox.prepend_path("bin");
        // pip's index, proxy and cache are the user's.
        for (name, value) in std::env::vars().filter(|(name, _)| is_for_pip(name)) {
            sandbox.set(name, value);
        }
        sandbox.write("k.cu", KERNEL);
        let compile = || {
            sandbox
                .cudrive("--install-toolkit -arch=sm_80 -c k.cu --toolkit")
                .arg(release)
        };
        compile()
            .ok()
            .says(&[&format!("installed CUDA {release}.")]);
        compile().silent();
    }
}

fn is_for_pip(variable: &str) -> bool {
    let name = variable.to_uppercase();
    name == "HOME"
        || name.starts_with("PIP_")
        || name.ends_with("_PROXY")
        || name.contains("CERT")
        || name.ends_with("CA_BUNDLE")
}

#[test]
fn an_update_whose_compiler_was_withdrawn_gives_way_to_the_one_before() {
    let sandbox = with_index();
    let metadata = "Provides-Extra: cudart\nProvides-Extra: nvvm\nProvides-Extra: nvcc\n\
                    Requires-Dist: nvidia-cuda-nvcc==13.1.99; extra == 'nvcc'\n";
    wheel(&sandbox, "cuda-toolkit", "13.1.1", metadata, &[]);
    sandbox
        .cudrive("install")
        .ok()
        .says(&["Installed CUDA 13.1.80"]);
    sandbox.cudrive("install 13.1.1").exits(2);
}
