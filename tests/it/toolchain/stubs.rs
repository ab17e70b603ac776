//! The stubs of the driver's libraries that a view makes.

use std::collections::BTreeSet;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use object::{Object, ObjectSymbol};

use crate::support::{Sandbox, Toolkit, extra, matrix, tool};

const PLATFORM: &str = "targets/x86_64-linux";

/// A program that calls a versioned function, and one that has a variant for per-thread streams.
const DRIVER_CALLS: &str = "#include <cuda.h>\n\
    int use() { CUdeviceptr p; return cuInit(0) + cuMemAlloc(&p, 1) + cuMemcpyHtoD(p, &p, 1); }\n";

fn stubs_of(sandbox: &Sandbox) -> PathBuf {
    let home = sandbox.cudrive("env -- printenv CUDA_HOME").ok().stdout;
    Path::new(home.trim_end()).join("lib64/stubs")
}

fn functions(library: &Path) -> BTreeSet<String> {
    let bytes = fs_err::read(library).unwrap();
    let file = object::File::parse(&*bytes).unwrap();
    let symbols = file.dynamic_symbols().filter(|it| it.is_definition());
    symbols.map(|it| it.name().unwrap().to_owned()).collect()
}

#[test]
fn they_have_the_functions_of_nvidias_own() {
    let mut sandbox = Sandbox::on(Toolkit::Conda12_9);
    let (own, nvidia) = (
        sandbox.linked_toolkit().join(PLATFORM),
        extra("driver-stubs").join(PLATFORM),
    );
    symlink(nvidia.join("include/nvml.h"), own.join("include/nvml.h")).unwrap();
    let (ours, theirs) = (stubs_of(&sandbox), nvidia.join("lib/stubs"));
    let only_in = |one: &Path, other: &Path, name| {
        Vec::from_iter(&functions(&one.join(name)) - &functions(&other.join(name)))
    };
    // The debugger's entry points are in no header of the API, and only Jetson's driver has the other.
    let lacking = only_in(&theirs, &ours, "libcuda.so");
    assert!(
        lacking.iter().all(|name| name.starts_with("cudbg")),
        "{lacking:?}"
    );
    assert_eq!(
        only_in(&ours, &theirs, "libcuda.so"),
        ["cuEventCreateFromEGLSync"]
    );
    // The header turns the first two into other names, and lacks the third.
    assert_eq!(
        only_in(&theirs, &ours, "libnvidia-ml.so"),
        [
            "nvmlGetBlacklistDeviceCount",
            "nvmlGetBlacklistDeviceInfoByIndex",
            "nvmlInternalGetExportTable"
        ]
    );
    assert_eq!(only_in(&ours, &theirs, "libnvidia-ml.so"), [""; 0]);

    // A toolkit's own stub is kept.
    symlink(&theirs, own.join("lib/stubs")).unwrap();
    assert_eq!(only_in(&theirs, &stubs_of(&sandbox), "libcuda.so"), [""; 0]);
}

#[test]
fn every_linker_takes_the_stub_and_the_loader_never_does() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.write("use.cpp", DRIVER_CALLS);
    sandbox.write("main.cpp", "int use();\nint main() { return use(); }\n");
    sandbox.script(
        "ld.lld",
        &format!("exec {} \"$@\"", tool("ld.lld-22").display()),
    );
    for options in [
        "--default-stream per-thread",
        "--frontend=clang",
        "-Xcompiler -fuse-ld=gold",
        "-Xcompiler -B.,-fuse-ld=lld",
    ] {
        sandbox
            .cudrive(&format!("{options} main.cpp use.cpp -lcuda"))
            .silent();
        sandbox
            .command("readelf", "-d a.out")
            .ok()
            .says(&["[libcuda.so.1]"]);
    }
    // A plain compiler links a library against the driver, and then a program against that library.
    let script = "g++ -shared -fPIC -I$CUDA_HOME/include use.cpp -lcuda -o libuse.so
        g++ main.cpp $LDFLAGS ./libuse.so; ldd a.out";
    let needs = sandbox.cudrive("env -- sh -ec").arg(script).ok().stdout;
    assert!(
        needs.contains("libcuda.so.1 => ") && !needs.contains("stubs"),
        "{needs}"
    );

    let forced = stubs_of(&sandbox).join("by-soname");
    sandbox
        .command("./a.out", "")
        .env("LD_LIBRARY_PATH", forced)
        .exits(127);
}

#[test]
fn cmake_links_the_driver_and_gives_no_run_path_to_the_stub() {
    let project = "cmake_minimum_required(VERSION 3.25)\nproject(p CXX)\nfind_package(CUDAToolkit REQUIRED)\n\
        add_library(use SHARED use.cpp)\ntarget_link_libraries(use PRIVATE CUDA::cuda_driver)\n\
        add_executable(app main.cpp)\ntarget_link_libraries(app use)\n";
    for cmake in matrix(&["cmake-3.25"], &["cmake-3.25", "cmake"]) {
        let sandbox = Sandbox::on(Toolkit::Conda12_9);
        sandbox.write("CMakeLists.txt", project);
        sandbox.write("use.cpp", DRIVER_CALLS);
        sandbox.write("main.cpp", "int use();\nint main() { return use(); }\n");
        sandbox
            .cudrive("env --")
            .arg(tool(cmake))
            .args(["-B", "build"])
            .ok();
        sandbox.command(tool(cmake), "--build build").ok();
        let table = sandbox
            .command("readelf", "-d build/libuse.so build/app")
            .ok()
            .stdout;
        assert!(
            table.contains("[libcuda.so.1]") && !table.contains("stubs"),
            "{table}"
        );
    }
}
