//! Real compiles that fail, and what is printed under the tool's own text.

use insta::assert_snapshot;

use super::*;

/// cudrive's own lines.
fn cure(sandbox: &Sandbox, line: &str) -> String {
    let output = sandbox.cudrive(line).run();
    assert_ne!(output.status, 0, "{output:?}");
    let Some(start) = output.stderr.find("cudrive: error") else {
        panic!("no cure: {output:?}");
    };
    format!("$ {line}\n{}", sandbox.filter(&output.stderr[start..]))
}

#[test]
fn the_wrong_nvcc_is_first_on_path() {
    let mut sandbox = Sandbox::on(Toolkit::Conda12_0);
    sandbox
        .unset("CUDRIVE_TOOLKIT")
        .prepend_path(Toolkit::Conda12_9.root().join("bin"))
        .prepend_path(Toolkit::Conda12_0.root().join("bin"));
    let compile = "-gencode arch=compute_120,code=sm_120 -c k.cu";
    assert_snapshot!(sandbox.cudrive(compile).run(), @r"
    status: 1
    --- stderr
    nvcc fatal   : Unsupported gpu architecture 'compute_120'
    cudrive: error: CUDA 12.0.76 at [TOOLS]/conda-12.0 (from PATH) cannot build for sm_120: CUDA 12.8 is the first release with it [unsupported-target]
      fix: use the installed CUDA 12.9.86: --toolkit=12.9
    ");
    assert!(!sandbox.path("k.o").exists());

    let check = "check --arch sm_80,sm_120 --format json";
    let (message, fix) = finding(&sandbox.cudrive(check).exits(1), "unsupported-target");
    assert!(
        message.contains("sm_120") && fix.ends_with("--toolkit=12.9"),
        "{message} {fix}"
    );
    finding(&sandbox.cudrive("doctor --json").ok(), "shadowed-toolkit");

    let fix = sandbox.cudrive(compile).run().fix("unsupported-target");
    let switch = fix.starting_at("--toolkit");
    sandbox.cudrive(compile).arg(switch).silent();
    let passed = sandbox.cudrive(check).arg(switch).ok();
    assert_eq!(passed.json()["probe"], "passed");
}

#[test]
fn gcc_is_too_new() {
    let sandbox = Sandbox::on(Toolkit::Conda12_0);
    too_new_gcc(&sandbox);
    let output = sandbox.cudrive("-ccbin new/g++ -c k.cu").exits(1);
    output.says(&[
        "unsupported GNU version",
        "CUDA 12.0",
        "gcc 12 at most",
        "-ccbin g++-12\n",
    ]);
    let flag = output.fix("host-too-new").after("use ").to_owned();
    sandbox.paste(&format!("cudrive {flag} -c k.cu")).silent();
}

/// What `pip install nvidia-cuda-nvcc==13.0.88` leaves: the 13.0 wheels with the newest nvvm.
fn mix_wheels(sandbox: &Sandbox) -> String {
    let site = sandbox.copy(Toolkit::Wheels13_0.root(), "site");
    let record_in = |site: &Path| {
        let mut names = fs_err::read_dir(site)
            .unwrap()
            .map(|entry| entry.unwrap().file_name());
        names
            .find_map(|name| {
                name.into_string()
                    .ok()
                    .filter(|name| name.starts_with("nvidia_nvvm-"))
            })
            .unwrap()
    };
    let newest = Toolkit::WheelsNewest.root();
    for (old, new) in [
        (record_in(&site), record_in(&newest)),
        ("nvidia/cu13/nvvm".into(), "nvidia/cu13/nvvm".into()),
    ] {
        fs_err::remove_dir_all(site.join(old)).unwrap();
        sandbox.copy(newest.join(&new), site.join(new));
    }
    record_in(&site)
        .replace("nvidia_nvvm-", "")
        .replace(".dist-info", "")
}

#[test]
fn wheels_of_two_releases_are_mixed() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let newest = mix_wheels(&sandbox);
    for command in ["doctor", "check"] {
        let output = sandbox
            .cudrive(&format!("{command} --toolkit=site --json"))
            .exits(1);
        let (message, fix) = finding(&output, "component-mismatch");
        assert!(
            message.contains("13.0") && message.contains(&newest),
            "{message}"
        );
        assert_eq!(fix, "pip install nvidia-nvvm==13.0.88");
        sandbox.cudrive(command).ok();
    }
    let failed = sandbox.cudrive("--toolkit=site -c k.cu").exits(255);
    failed.says(&[
        "Unsupported .version",
        "CUDA 13.0",
        &newest,
        "nvidia-nvvm==13.0.88",
    ]);

    let probed = sandbox
        .cudrive("check --toolkit=site --allow component-mismatch --json")
        .exits(1);
    assert!(
        finding(&probed, "probe-failed")
            .0
            .contains("Unsupported .version")
    );
}

#[test]
fn bad_arguments() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.write("k.cuh", "");
    sandbox.write("-dash.cu", "");
    let lines = [
        "-c kk.cu",
        "-c other/k.cu",
        "-c k.cuh",
        "-c k.cu -arch=sm80",
        "-c k.cu -arch=sm_80,sm_90",
        "-c k.cu -arch=sm_70",
        "-c k.cu -std=gnu++17",
        "-c k.cu -cudart=shred",
        "-c k.cu -Os",
        "-c k.cu -rdc=1",
        "-c k.cu -fPIC",
        "-c k.cu --use-fast-math",
        "-c k.cu main.cpp -o k.o",
        "-c -dash.cu",
    ];
    assert_snapshot!(lines.map(|line| cure(&sandbox, line)).concat(), @r"
    $ -c kk.cu
    cudrive: error: kk.cu does not exist [missing-input]
      fix: did you mean k.cu?
    $ -c other/k.cu
    cudrive: error: other/k.cu does not exist [missing-input]
      fix: check the path, which counts from [WORK]
    $ -c k.cuh
    cudrive: error: the suffix of `k.cuh` names no language [bad-argument]
      fix: if it is a CUDA source, add -x cu
    $ -c k.cu -arch=sm80
    cudrive: error: `sm80` is not a target of CUDA 13.0.88 at [TOOLS]/wheels-13.0/nvidia/cu13 (from CUDRIVE_TOOLKIT) [unsupported-target]
      fix: did you mean sm_80?
    $ -c k.cu -arch=sm_80,sm_90
    cudrive: error: `sm_80,sm_90` is not a target of CUDA 13.0.88 at [TOOLS]/wheels-13.0/nvidia/cu13 (from CUDRIVE_TOOLKIT) [unsupported-target]
      fix: give each target its own option: -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=sm_90
    $ -c k.cu -arch=sm_70
    cudrive: error: CUDA 13.0.88 at [TOOLS]/wheels-13.0/nvidia/cu13 (from CUDRIVE_TOOLKIT) cannot build for sm_70: only CUDA 9.0 to 12.9 have it [unsupported-target]
      fix: install CUDA 12.9 from NVIDIA, and use --toolkit=12.9
           or, to compile with clang, run `cudrive install 12.9`, and use --toolkit=12.9
    $ -c k.cu -std=gnu++17
    cudrive: error: -std does not take `gnu++17` [bad-argument]
      fix: did you mean -std=c++17?
    $ -c k.cu -cudart=shred
    cudrive: error: -cudart does not take `shred` [bad-argument]
      fix: did you mean -cudart=shared?
    $ -c k.cu -Os
    cudrive: error: -O does not take `s` [bad-argument]
      fix: give it to the host compiler: -Xcompiler -Os
    $ -c k.cu -rdc=1
    cudrive: error: -rdc does not take `1` [bad-argument]
      fix: did you mean -rdc=true?
    $ -c k.cu -fPIC
    cudrive: error: the nvcc of CUDA 13.0 has no option -fPIC [bad-argument]
      fix: give it to the host compiler: -Xcompiler -fPIC
    $ -c k.cu --use-fast-math
    cudrive: error: the nvcc of CUDA 13.0 has no option --use-fast-math [bad-argument]
      fix: did you mean --use_fast_math?
    $ -c k.cu main.cpp -o k.o
    cudrive: error: -o names one output, but these are all inputs: k.cu, main.cpp [bad-argument]
      fix: make one call for each, or name a directory with -odir
    $ -c -dash.cu
    cudrive: error: the nvcc of CUDA 13.0 has no option -dash.cu [bad-argument]
      fix: if it is that file, write ./-dash.cu
    ");
}

#[test]
fn missing_libraries_and_device_links() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.write("blas.cpp", "#include <cublas_v2.h>\n");
    sandbox.write(
        "far.cu",
        "__device__ int far();\n__global__ void k(int *p) { *p = far(); }\n",
    );
    sandbox.cudrive("-dc k.cu").silent();
    let lines = [
        "-c blas.cpp",
        "main.cpp -nodlink -lcufft",
        "-cubin far.cu",
        "-nodlink k.o main.cpp",
    ];
    assert_snapshot!(lines.map(|line| cure(&sandbox, line)).concat(), @r"
    $ -c blas.cpp
    cudrive: error: CUDA 13.0.88 at [TOOLS]/wheels-13.0/nvidia/cu13 (from CUDRIVE_TOOLKIT) lacks cublas_v2.h [component-missing]
      fix: pip install 'cuda-toolkit[cublas]==13.0.*'
    $ main.cpp -nodlink -lcufft
    cudrive: error: CUDA 13.0.88 at [TOOLS]/wheels-13.0/nvidia/cu13 (from CUDRIVE_TOOLKIT) lacks libcufft [component-missing]
      fix: pip install 'cuda-toolkit[cufft]==13.0.*'
    $ -cubin far.cu
    cudrive: error: device code calls a function that this source does not define [needs-device-link]
      fix: compile both sources with -rdc=true (in CMake: CUDA_SEPARABLE_COMPILATION ON)
    $ -nodlink k.o main.cpp
    cudrive: error: an object built with -rdc=true or -dc was not device-linked [needs-device-link]
      fix: remove -nodlink
           or add the object that `cudrive -dlink OBJECTS -o dlink.o` makes
    ");
}

#[test]
fn an_object_of_a_newer_toolkit() {
    let mut sandbox = Sandbox::on(Toolkit::Conda12_9);
    sandbox.cudrive("-arch=sm_80 -dc k.cu").silent();
    sandbox.prepend_path(Toolkit::Conda12_9.program(""));
    sandbox.set("CUDRIVE_TOOLKIT", Toolkit::Conda12_0.root());
    let line = "-arch=sm_80 -dlink k.o";
    let failed = fails(&sandbox, line);
    failed.says(&["newer than toolkit", "k.o was built with CUDA 12.9"]);
    let fix = failed.fix("newer-input");
    works(
        &sandbox,
        &format!("{line} {}", fix.starting_at("--toolkit")),
    );
}

#[test]
fn a_killed_tool_is_named_with_its_source() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let body = r#"case "$*" in *main.cpp*) kill -KILL $$;; esac; exec g++ "$@""#;
    sandbox.script("dying/g++", body);
    assert_snapshot!(sandbox.cudrive("-ccbin dying/g++ -c main.cpp").run(), @r"
    status: 137
    --- stderr
    cudrive: error: the host compiler was killed, most likely for lack of memory, while compiling main.cpp [out-of-memory]
      fix: set CUDRIVE_MEMORY to less than is free, such as CUDRIVE_MEMORY=8G, so that fewer steps run at once
           or, if this step alone is too large, split the source
    ");
}

#[test]
fn a_clash_with_the_c_library_that_no_quirk_covers() {
    let sandbox = Sandbox::on(Toolkit::Conda12_9);
    sandbox.write(
        "libc/math.h",
        "#include_next <math.h>\nextern \"C\" double rcbrt(double) noexcept(true);\n",
    );
    sandbox
        .cudrive("-isystem libc -arch=sm_80 -c k.cu")
        .run()
        .says(&["CUDA 12.9", "[libc-clash]"]);
}

#[test]
fn an_error_in_the_source_gets_no_comment() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.write("typo.cu", "__global__ void k() { nothing; }\n");
    sandbox.write("header.cu", "#include \"cublas_helpers.h\"\n");
    for source in ["typo.cu", "header.cu"] {
        let output = sandbox.cudrive("-c").arg(source).run();
        assert!(
            output.status != 0 && !output.stderr.contains("cudrive:"),
            "{output:?}"
        );
    }
}

#[test]
fn native_means_the_setting_only_where_there_is_no_gpu() {
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.set("CUDRIVE_NATIVE", "A100;9.0+PTX");
    sandbox.cudrive("-arch=native -fatbin k.cu").silent();
    let code = sandbox.device_code("k.fatbin");
    let mut targets: Vec<_> = code
        .cubins
        .iter()
        .map(|cubin| cubin.target.as_str())
        .collect();
    targets.sort_unstable();
    assert_eq!((targets, code.ptx.len()), (vec!["sm_80", "sm_90"], 1));

    for list in ["sm_80", "sm_80,sm_90"] {
        let plan = sandbox
            .cudrive("-arch=native -dlto -dc k.cu --plan")
            .env("CUDRIVE_NATIVE", list);
        plan.ok().says(&["kind=nvvm,sm=80"]);
    }

    let mistyped = sandbox
        .cudrive("-arch=native -c k.cu")
        .env("CUDRIVE_NATIVE", "A1OO");
    mistyped.exits(1).says(&["CUDRIVE_NATIVE", "A1OO"]);

    sandbox.script(
        "../system/usr/bin/nvidia-smi",
        "echo '580.65.06, 8.6, NVIDIA A10'",
    );
    let plan = sandbox.cudrive("-arch=native -c k.cu --plan").ok();
    assert!(!plan.stdout.contains("sm_90"), "{plan:?}");
}
