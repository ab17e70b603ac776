//! The view: its shape, and that it is made safely and repairs itself.

use std::path::PathBuf;

use insta::assert_snapshot;

use super::{columns, listed, machine, symlink};
use crate::support::{CUDRIVE, Sandbox, Toolkit};

const USE: &str = "--dryrun -c k.cu";
const VIEWS: &str = "../data/cudrive/views";

/// The sandbox's one view, after a command that uses it. A skeleton's nvcc cannot make that command succeed.
fn view(sandbox: &Sandbox) -> PathBuf {
    sandbox.cudrive(USE).run();
    let views = fs_err::read_dir(sandbox.path(VIEWS)).unwrap();
    let views: Vec<PathBuf> = views.map(|view| view.unwrap().path()).collect();
    assert_eq!(views.len(), 1, "{views:?}");
    views[0].canonicalize().unwrap()
}

fn contents(sandbox: &Sandbox) -> String {
    let files = sandbox.files(view(sandbox));
    files
        .iter()
        .map(|file| format!("{}\n", file.display()))
        .collect()
}

#[test]
fn over_debian_it_takes_only_cuda_from_the_system_directories() {
    assert_snapshot!(contents(&machine("layouts/debian")), @r"
    .cudrive-seal
    bin/crt
    bin/cudafe++
    bin/fatbinary
    bin/nvcc
    bin/nvlink
    bin/ptxas
    cudrive-view.toml
    include
    lib
    lib64
    nvvm/bin/cicc
    nvvm/libdevice
    targets/x86_64-linux/include/crt
    targets/x86_64-linux/include/cuda.h
    targets/x86_64-linux/include/cuda_runtime.h
    targets/x86_64-linux/lib/libcudart.so
    targets/x86_64-linux/lib/libcudart.so.11.8.89
    targets/x86_64-linux/lib/libcudart_static.a
    version.txt
    ");
}

#[test]
fn it_joins_components_that_lie_apart() {
    for (layout, files) in [
        ("hpc-sdk", ["include/cublas_v2.h", "lib64/libcublas.so"]),
        ("nix", ["include/cuda.h", "lib64/libcudart.so"]),
        (
            "conda",
            ["include/thrust/version.h", "nvvm/libdevice/libdevice.10.bc"],
        ),
        (
            "jetson",
            [
                "targets/aarch64-linux/include/cuda.h",
                "targets/sbsa-linux/lib/libcudart.so",
            ],
        ),
    ] {
        let sandbox = machine(&format!("layouts/{layout}"));
        let view = view(&sandbox);
        assert!(
            files.iter().all(|file| view.join(file).is_file()),
            "{layout}: {}",
            contents(&sandbox)
        );
        assert!(!view.join("include/zlib.h").exists());
    }
}

#[test]
fn the_rest_of_nvidias_tree_comes_through_but_no_host_compiler() {
    let sandbox = machine("layouts/jetson");
    let view = view(&sandbox);
    let root = sandbox.root().join("system/usr/local/cuda-12.6");
    let added = [
        "bin/ncu-ui",
        "compute-sanitizer/libsanitizer-public.so",
        "extras/CUPTI/include/cupti.h",
        "lib64/stubs/libcublas.so",
        "nvvm/libnvvm-samples/README.md",
        "share/gdb/syscalls",
        "targets/aarch64-linux/res/data",
    ];
    for file in added.iter().chain(&["bin/gcc", "include/cupti.h"]) {
        sandbox.write(root.join(file), "");
    }
    let before = sandbox.files(&root);
    sandbox.cudrive(USE).run();
    for file in added {
        assert!(view.join(file).is_file(), "{file}");
    }
    assert!(!view.join("bin/gcc").exists());
    assert_eq!(sandbox.files(&root), before);
}

#[test]
fn cupti_among_the_libraries_is_also_under_extras() {
    let sandbox = machine("layouts/debian");
    sandbox.write("../system/usr/include/cupti.h", "");
    sandbox.write("../system/usr/lib/x86_64-linux-gnu/libcupti.so.11", "");
    let cupti = view(&sandbox).join("extras/CUPTI");
    assert!(cupti.join("include/cupti.h").is_file() && cupti.join("lib64/libcupti.so").is_file());
}

#[test]
fn nvcc_finds_a_library_whose_wheel_lies_apart() {
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let site = sandbox.linked_toolkit();
    sandbox.write(site.join("nvidia/nccl/include/nccl.h"), "int count();\n");
    sandbox.write(site.join("nvidia/nccl/lib/.keep"), "");
    sandbox.write("nccl.cpp", "int count() { return 0; }\n");
    let library = site.join("nvidia/nccl/lib/libnccl.so.2");
    (sandbox.command("g++", "-shared nccl.cpp -o").arg(library)).silent();
    sandbox.write(
        "main.cpp",
        "#include <nccl.h>\nint main() { return count(); }\n",
    );
    sandbox.cudrive("main.cpp -lnccl").silent();

    sandbox.write("own/nccl.h", "the_projects_own\n");
    let preprocessed = sandbox.cudrive("-isystem own -E main.cpp").ok();
    preprocessed.says(&["the_projects_own"]);
}

#[test]
fn it_repairs_itself() {
    let sandbox = machine("layouts/debian");
    let (view, whole) = (view(&sandbox), contents(&sandbox));
    let launcher = sandbox.text(view.join("bin/nvcc"));
    for damage in [
        "rm include/cuda.h",
        "rm lib64",
        "rm -r targets",
        "rm -r bin && touch bin",
        "touch include/stray.h",
        ": > bin/nvcc",
        "chmod -x bin/nvcc",
        "echo garbage > .cudrive-seal && rm version.txt",
        "rm -r \"$PWD\"",
    ] {
        sandbox.command("sh", "-c").arg(damage).cwd(&view).silent();
        assert_eq!(contents(&sandbox), whole, "after `{damage}`");
        assert_eq!(
            sandbox.text(view.join("bin/nvcc")),
            launcher,
            "after `{damage}`"
        );
        sandbox
            .command("test", "-x")
            .arg(view.join("bin/nvcc"))
            .silent();
    }
}

#[test]
fn it_keeps_its_path_when_the_toolkit_or_cudrive_moves_on() {
    let sandbox = machine("layouts/jetson");
    let before = view(&sandbox);
    let root = sandbox.root().join("system/usr/local/cuda-12.6");
    sandbox.write(
        root.join("version.json"),
        r#"{"cuda_nvcc": {"version": "12.6.85"}}"#,
    );
    sandbox.write(root.join("include/cublas_v2.h"), "");
    assert_eq!(view(&sandbox), before);
    assert!(before.join("include/cublas_v2.h").is_file());
    assert_eq!(
        sandbox.text(before.join("version.txt")),
        "CUDA Version 12.6.85\n"
    );

    let moved = sandbox.copy(CUDRIVE, "moved");
    sandbox.command(&moved, USE).run();
    assert!(
        sandbox
            .text(before.join("bin/nvcc"))
            .contains(moved.to_str().unwrap())
    );
}

#[test]
fn its_nvcc_is_pinned_wherever_it_lies() {
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let data = sandbox.path("it's $(odd), \"isn't\" it");
    fs_err::create_dir(&data).unwrap();
    fs_err::remove_dir(sandbox.root().join("data")).unwrap();
    symlink(&data, sandbox.root().join("data"));
    sandbox.set("XDG_DATA_HOME", data);
    let view = view(&sandbox);
    let nvcc = sandbox.command(view.join("bin/nvcc"), "--version");
    nvcc.env("CUDRIVE_TOOLKIT", Toolkit::WheelsNewest.root())
        .ok()
        .says(&["release 13.0"]);

    sandbox
        .unset("CUDRIVE_TOOLKIT")
        .prepend_path(view.join("bin"));
    assert_eq!(
        columns(
            &listed(sandbox.cudrive("list --json")),
            &["/layout", "/origin"]
        ),
        "wheels | PATH\n"
    );
}

#[test]
fn builds_that_start_together_all_see_a_whole_view() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let links = r#"for file in bin/nvcc include/vector_types.h lib64/libcudart.so; do test -f "$0"/*/$file || exit; done"#;
    std::thread::scope(|scope| {
        for _ in 0..8 {
            scope.spawn(|| {
                sandbox.cudrive(USE).ok();
                sandbox.command("sh", "-c").args([links, VIEWS]).silent();
            });
        }
    });
}

#[test]
fn a_data_directory_that_cannot_hold_it_stops_no_compile() {
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.write(VIEWS, "a file is in the way");
    let temporary = sandbox.path("");
    sandbox.set("TMPDIR", temporary);
    sandbox.cudrive("main.cpp -cudart shared -o app").silent();
}
