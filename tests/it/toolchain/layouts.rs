//! `list` on the skeleton installs: every era, every layout, and the broken ones.

use std::os::unix::fs::PermissionsExt;

use insta::assert_snapshot;

use super::{columns, era, listed, machine, selected, without_compilers};
use crate::support::{Sandbox, repository, tool};

#[test]
fn every_era_is_listed_once_with_its_quirks() {
    assert_snapshot!(without_compilers(machine("eras")).cudrive("list").run(), @r"
    status: 0
    --- stdout
       VERSION   LAYOUT  FRONT END  TARGETS     PTX  FROM             ROOT
    *  12.2.140  nvidia  nvidia     sm_50..90   8.2  /usr/local/cuda  [SANDBOX]/system/usr/local/cuda-12.2
       13.0.88   nvidia  nvidia     sm_75..121  9.0  system           [SANDBOX]/system/usr/local/cuda-13.0
       11.8.89   nvidia  nvidia     sm_35..90   7.8  system           [SANDBOX]/system/usr/local/cuda-11.8
       11.0.228  nvidia  nvidia     sm_35..80   7.0  system           [SANDBOX]/system/usr/local/cuda-11.0
       10.2.89   nvidia  nvidia     sm_30..75   6.5  system           [SANDBOX]/system/usr/local/cuda-10.2
       9.2.148   nvidia  nvidia     sm_30..72   6.2  system           [SANDBOX]/system/usr/local/cuda-9.2
       9.1.85    nvidia  nvidia     sm_30..72   6.1  system           [SANDBOX]/system/usr/local/cuda-9.1
       9.0.176   nvidia  nvidia     sm_30..70   6.0  system           [SANDBOX]/system/usr/local/cuda-9.0
       8.0.61    nvidia  nvidia     sm_20..62   5.0  system           [SANDBOX]/system/usr/local/cuda-8.0
       7.5.18    nvidia  nvidia     sm_20..53   4.3  system           [SANDBOX]/system/usr/local/cuda-7.5
       7.0.27    nvidia  nvidia     sm_20..53   4.2  system           [SANDBOX]/system/usr/local/cuda-7.0

    Quirks (`cudrive doctor` explains them)
       10.2.89: version-patch-lines cxx14-at-most
       9.2.148: version-patch-lines libdevice-single sm20-dropped headers-under-crt cxx14-at-most
       9.1.85: version-patch-lines libdevice-single sm20-dropped sm72-added headers-under-crt legacy-launch-calls gcc6-at-most cxx14-at-most clang-before-7 clang-hmma-shapes
       9.0.176: version-patch-lines libdevice-single sm20-dropped legacy-launch-calls gcc6-at-most cxx14-at-most
       8.0.61: version-patch-lines libdevice-per-target legacy-launch-calls
       7.5.18: libdevice-per-target legacy-launch-calls
       7.0.27: libdevice-per-target legacy-launch-calls
    ");
}

#[test]
fn each_era_has_its_own_source_of_the_version() {
    let toolkits = listed(machine("eras").cudrive("list --json"));
    let fields = [
        "/version",
        "/version_source",
        "/components/runtime/version",
        "/default_target",
        "/host_limits/gcc",
        "/mismatched",
    ];
    assert_snapshot!(columns(&toolkits, &fields), @r"
    12.2.140 | version.json | 12.2.140 | sm_52 | 12 | []
    13.0.88 | version.json | 13.0.96 | sm_75 | 15 | []
    11.8.89 | version.json | 11.8.89 | sm_52 | 11 | []
    11.0.228 | version.txt | 11.0.221 | sm_52 | 9 | []
    10.2.89 | version.txt | 10.2.89 | sm_30 | 8 | []
    9.2.148 | version.txt | 9.2.148 | sm_30 | 7 | []
    9.1.85 | version.txt | 9.1.85 | sm_30 | 6 | []
    9.0.176 | version.txt | 9.0.176 | sm_30 | 6 | []
    8.0.61 | version.txt | 8.0.61 | sm_20 | 5 | []
    7.5.18 | version.txt | 7.5.18 | sm_20 | 4 | []
    7.0.27 | ptxas | 7.0.28 | sm_20 | 4 | []
    ");
}

#[test]
fn cuda_9_1_as_json() {
    let sandbox = without_compilers(Sandbox::new());
    let output = sandbox
        .cudrive("list --json --toolkit")
        .arg(era("9.1"))
        .ok();
    crate::support::assert_current(
        "tests/it/toolchain/list-9.1.json",
        &sandbox.filter(&output.stdout),
    );
}

#[test]
fn every_layout_is_found_and_coherent() {
    let mut table = String::new();
    let mut layouts: Vec<_> = fs_err::read_dir(repository("fixtures/toolkits/layouts"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name())
        .collect();
    layouts.sort();
    for layout in layouts {
        let sandbox = machine(&format!("layouts/{}", layout.display()));
        let toolkits = listed(sandbox.cudrive("list --json"));
        assert!(
            toolkits
                .iter()
                .all(|toolkit| toolkit["mismatched"][0].is_null()),
            "{toolkits:?}"
        );
        let fields = [
            "/layout",
            "/version",
            "/frontend",
            "/origin",
            "/components/headers/path",
        ];
        let rows = sandbox
            .filter(&columns(&toolkits, &fields))
            .replace("[SANDBOX]/system", "");
        table += &format!("# {}\n{rows}", layout.display());
    }
    assert_snapshot!(table, @r"
    # arch
    arch | 12.8.93 | nvidia | system | /opt/cuda/targets/x86_64-linux/include
    # conda
    conda | 12.9.86 | nvidia | system | /opt/conda/targets/x86_64-linux/include
    # debian
    debian | 11.8.89 | nvidia | system | /usr/include
    # hpc-sdk
    hpc-sdk | 12.4.131 | nvidia | system | /opt/nvidia/hpc_sdk/Linux_x86_64/24.5/cuda/12.4/include
    hpc-sdk | 11.8.89 | nvidia | system | /opt/nvidia/hpc_sdk/Linux_x86_64/24.5/cuda/11.8/include
    # jetson
    nvidia | 12.6.68 | nvidia | system | /usr/local/cuda-12.6/targets/aarch64-linux/include
    # nix
    nix | 12.4.131 | nvidia | system | /nix/store/4f5g6h7i-cuda_cudart-12.4.127-dev/include
    # nvidia
    nvidia | 12.4.131 | nvidia | /usr/local/cuda | /usr/local/cuda-12.4/targets/x86_64-linux/include
    # runtime-only
    # sbsa
    nvidia | 12.8.93 | nvidia | system | /usr/local/cuda-12.8/targets/sbsa-linux/include
    # spack
    spack | 12.6.77 | nvidia | system | /opt/spack/opt/spack/linux-ubuntu22.04-x86_64/gcc-11.4.0/cuda-12.6.2-k3v7q2x/include
    # wheels-11
    split-wheels | 11.8.89 | clang | system | /usr/local/lib/python3.12/site-packages/nvidia/cuda_runtime/include
    # wheels-12-and-13
    wheels | 13.0.88 | nvidia | system | /usr/local/lib/python3.12/site-packages/nvidia/cu13/include
    split-wheels | 12.9.86 | clang | system | /usr/local/lib/python3.12/site-packages/nvidia/cuda_runtime/include
    ");
}

#[test]
fn a_runtime_image_has_no_toolkit_and_says_why() {
    assert_snapshot!(machine("layouts/runtime-only").cudrive("list").run(), @r"
    status: 0
    --- stdout
    Skipped
       [SANDBOX]/system/usr/local/cuda-12.4 (from /usr/local/cuda) has the CUDA runtime but no compiler

    warning no CUDA toolkit found [no-toolkit]
            fix: run `cudrive install`, or add --install-toolkit, or name one with --toolkit=PATH

    1 warning.
    ");
}

#[test]
fn broken_installs_are_explained_and_stop_nothing() {
    let sandbox = without_compilers(machine("broken"));
    assert_snapshot!(sandbox.cudrive("list").run(), @r"
    status: 0
    --- stdout
       VERSION   LAYOUT  FRONT END  TARGETS     PTX  FROM    ROOT
    *  13.0.88   wheels  nvidia     sm_75..121  9.0  system  [SANDBOX]/system/usr/local/lib/python3.12/site-packages/nvidia/cu13
       12.3.107  nvidia  nvidia     sm_50..90   8.3  system  [SANDBOX]/system/usr/local/cuda-mixed
       11.4.120  nvidia  nvidia     sm_35..87   7.4  system  [SANDBOX]/system/usr/local/cuda-garbled-version
       10.1.243  nvidia  nvidia     sm_30..75   6.4  system  [SANDBOX]/system/usr/local/cuda-empty-version

    Quirks (`cudrive doctor` explains them)
       10.1.243: version-patch-lines cxx14-at-most

    Components of another release
       13.0.88: cicc libdevice
       12.3.107: cicc headers

    Skipped
       [SANDBOX]/system/usr/local/cuda (from /usr/local/cuda) is a link to nothing
       [SANDBOX]/system/usr/local/cuda-loop (from system) is a loop of links
       [SANDBOX]/system/usr/local/cuda-no-headers (from system) has no CUDA headers (cuda_runtime.h)
       [SANDBOX]/system/usr/local/cuda-no-libdevice (from system) has no libdevice
       [SANDBOX]/system/usr/local/cuda-no-version (from system) records no version that can be read
       [SANDBOX]/system/usr/local/cuda-windows (from system) is a toolkit for Windows
    ");
    let wheels = selected(sandbox.cudrive("list --json"));
    assert_eq!(
        columns(
            &[wheels],
            &["/components/cicc/package", "/components/cicc/version"]
        ),
        "nvidia-nvvm | 13.5.37\n"
    );
}

#[test]
fn a_tool_that_hangs_gives_way_to_headers_and_the_table() {
    let toolkits = listed(machine("hanging").cudrive("list --json"));
    assert_eq!(
        columns(
            &toolkits,
            &["/version", "/version_source", "/ptx", "/targets/0"]
        ),
        "12.5 | cuda.h | 8.5 | sm_50\n"
    );
}

#[test]
fn a_pipe_or_an_unreadable_directory_stops_nothing() {
    let sandbox = machine("layouts/jetson");
    let local = sandbox.root().join("system/usr/local");
    fs_err::remove_file(local.join("cuda-12.6/version.json")).unwrap();
    sandbox
        .command("mkfifo", "")
        .arg(local.join("cuda-12.6/version.json"))
        .silent();
    fs_err::create_dir(local.join("cuda-13.0")).unwrap();
    fs_err::set_permissions(local.join("cuda-13.0"), PermissionsExt::from_mode(0o000)).unwrap();
    let toolkits = listed(sandbox.cudrive("list --json"));
    fs_err::set_permissions(local.join("cuda-13.0"), PermissionsExt::from_mode(0o700)).unwrap();
    assert_eq!(
        columns(&toolkits, &["/version", "/platform"]),
        "12.6.68 | aarch64-linux\n"
    );
}

#[test]
fn a_release_newer_than_the_table_is_described_by_its_tools() {
    let toolkits = listed(machine("future").cudrive("list --json"));
    let fields = [
        "/version",
        "/ptx",
        "/targets",
        "/default_target",
        "/newest_standard",
        "/host_limits",
    ];
    assert_snapshot!(columns(&toolkits, &fields), @r#"
    14.1.20 | 10.1 | ["sm_90","sm_140","sm_140a"] | sm_90 | c++26 | {"clang":null,"gcc":17}
    "#);
}

#[test]
fn a_limit_that_the_packager_took_out_gives_no_verdict() {
    assert!(
        selected(machine("layouts/arch").cudrive("list --json"))["host_limits"]["gcc"].is_null()
    );
}

#[test]
fn nix_takes_the_runtime_that_the_build_environment_names() {
    let sandbox = machine("layouts/nix");
    let list = sandbox.cudrive("list --json").env(
        "NIX_CFLAGS_COMPILE",
        "-O2 -isystem /nix/store/2n3p4q5r-cuda_cudart-11.8.89-dev/include",
    );
    assert_eq!(
        columns(
            &listed(list),
            &["/components/headers/version", "/mismatched"]
        ),
        "11.8.89 | [\"headers\"]\n"
    );
}

#[test]
fn components_are_found_where_the_profile_says() {
    let sandbox = Sandbox::new();
    let root = sandbox.copy(era("9.1"), "packaged");
    for (from, to) in [
        ("include", "my headers"),
        ("lib64", "libraries"),
        ("nvvm", "nvvm"),
    ] {
        fs_err::rename(root.join(from), sandbox.path(to)).unwrap();
    }
    let profile = "NVVMIR_LIBRARY_DIR = @/nvvm/libdevice\nINCLUDES += \"-I@/my headers\" $(_SPACE_)\nLIBRARIES =+ $(_SPACE_) -L@/libraries\n";
    sandbox.write(
        "packaged/bin/nvcc.profile",
        profile.replace("@/", sandbox.path("").to_str().unwrap()),
    );
    let toolkits = listed(sandbox.cudrive("list --json --toolkit packaged"));
    let fields = [
        "/components/headers/path",
        "/components/runtime/path",
        "/components/libdevice/path",
    ];
    assert_eq!(
        sandbox.filter(&columns(&toolkits, &fields)),
        "[WORK]/my headers | [WORK]/libraries | [WORK]/nvvm/libdevice\n"
    );
}

#[test]
fn version_files_read_the_same_however_they_are_saved() {
    for (release, file, version) in [
        ("11.0", "version.txt", "11.0.228"),
        ("13.0", "version.json", "13.0.88"),
    ] {
        let sandbox = Sandbox::new();
        let path = sandbox.copy(era(release), "my cuda, v1").join(file);
        let text = sandbox.text(&path);
        for saved in [
            format!("\u{feff}{text}"),
            text.replace('\n', "\r\n"),
            text.replace('\n', "\r"),
            format!("\n\n  {}", text.trim_end()),
            text.replace("  ", "\t").replace("Version ", "Version \t"),
            text.replace("CUDA Version", "cuda version"),
        ] {
            sandbox.write(&path, &saved);
            let toolkits = listed(sandbox.cudrive("list --json --toolkit 'my cuda, v1'"));
            assert_eq!(
                columns(&toolkits, &["/version", "/version_source"]),
                format!("{version} | {file}\n"),
                "{saved:?}"
            );
        }
    }
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_wheel_of_another_release_is_replaced_as_the_message_says() {
    let mut sandbox = Sandbox::new();
    sandbox.use_real_pip();
    sandbox.command(tool("python3"), "-m venv venv").ok();
    sandbox
        .prepend_path("venv/bin")
        .set("CUDRIVE_TOOLKIT", "venv");
    let mix = "pip install 'cuda-toolkit[nvcc,cudart]==13.0.*'; pip install --upgrade nvidia-cuda-runtime";
    sandbox.paste(mix).ok();
    let fix = sandbox.cudrive("check").exits(1).fix("component-mismatch");
    sandbox.paste(fix.line()).ok();
    sandbox.cudrive("check").ok();
}
