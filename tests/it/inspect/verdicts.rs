//! `--gpu`, `--driver` and `--no-jit`.

use super::{column, report, sole_error};
use crate::support::{Sandbox, Toolkit, tool};

fn cubins(targets: &[&str]) -> String {
    let flag = |target: &&str| format!("-gencode arch=compute_{target},code=sm_{target} ");
    targets.iter().map(flag).collect()
}

fn verdicts(sandbox: &Sandbox, line: &str) -> String {
    let report = sandbox
        .cudrive(&format!("inspect --json {line}"))
        .run()
        .json();
    column(&report["gpus"], "verdict").join(" ")
}

#[test]
fn a_missing_image_is_found_and_its_cure_works() {
    let sb = Sandbox::on(Toolkit::WheelsNewest);
    let build = format!(
        "{} -shared -Xcompiler -fPIC k.cu -o libk.so",
        cubins(&["80", "90a", "100a"])
    );
    sb.cudrive(&build).silent();
    sb.device_code("libk.so");

    report(&sb, "libk.so --gpu sm_86,sm_90,sm_100 --driver 580.65.06");
    let line = "libk.so --gpu sm_86,sm_90,sm_100 --driver 570.86.10";
    sole_error(&sb, line, "driver-too-old").says(&["CUDA 13", "needs driver 580", "CUDA 12.8"]);
    sole_error(&sb, "libk.so --driver 570", "driver-too-old");
    sole_error(&sb, "libk.so --gpu V100", "no-kernel-image")
        .says(&["no sm_70: only CUDA 9.0 to 12.9"]);
    let text = sb
        .cudrive("inspect libk.so --gpu a100,H100 --gpu 10.3")
        .exits(1)
        .stdout;
    insta::assert_snapshot!(&text[text.find("GPU ").unwrap()..], @r"
    GPU           VERDICT        FATBINS
    sm_80 (a100)  cubin          1 cubin
    sm_90 (H100)  cubin          1 cubin
    sm_103        will not load  1 will not load

    error   libk.so will not load on sm_103: no cubin or PTX fits; sm_100a runs on sm_100 only
              k(float*): cubin for sm_80, sm_90a, sm_100a [no-kernel-image]
            fix: rebuild with -gencode arch=compute_103,code=sm_103

    1 error.
    ");
    let annotation = sb
        .cudrive("inspect libk.so --gpu sm_103 --format github")
        .exits(1);
    annotation.says(&["::error", "file=libk.so"]);
    report(&sb, "libk.so --gpu sm_103 --allow no-kernel-image");

    let fix = sole_error(&sb, "libk.so --gpu sm_103", "no-kernel-image").fix("no-kernel-image");
    let flag = fix.after("rebuild with ");
    sb.nvcc(&format!("{} {flag} -c k.cu", cubins(&["100a"])))
        .silent();
    assert_eq!(verdicts(&sb, "k.o --gpu sm_103"), "cubin");
}

#[test]
fn ptx_serves_later_gpus_if_the_driver_knows_its_version() {
    let sb = Sandbox::on(Toolkit::Conda12_9);
    let build = format!(
        "{} -gencode arch=compute_80,code=compute_80 -c k.cu",
        cubins(&["80", "100f"])
    );
    sb.nvcc(&build).silent();
    sb.device_code("k.o");
    let all = "k.o --gpu 75,80,89,90,103,120";
    assert_eq!(
        verdicts(&sb, all),
        "will-not-load cubin cubin jit cubin jit"
    );

    report(&sb, "k.o --gpu sm_80 --driver 525.60.13 --no-jit");
    report(&sb, "k.o --gpu sm_90 --driver 575");
    let line = "k.o --gpu sm_90 --driver 550.54.14";
    let too_new = sole_error(&sb, line, "driver-too-old-for-ptx");
    let for_ptx = too_new
        .says(&["PTX 8.8", "575.51.03"])
        .fix("driver-too-old-for-ptx");
    let for_jit = sole_error(&sb, "k.o --gpu sm_90 --no-jit", "jit-needed").fix("jit-needed");
    sole_error(
        &sb,
        "k.o --gpu sm_100 --driver 535",
        "driver-too-old-for-gpu",
    );
    let flag = for_jit.after("rebuild with ");
    assert_eq!(for_ptx.after("rebuild with "), flag);
    sb.nvcc(&format!("{flag} -c k.cu")).silent();
    report(&sb, &format!("{line} --no-jit"));

    sb.nvcc("-arch=sm_80 --compress-mode=size -c k.cu").silent();
    report(&sb, "k.o --gpu sm_80 --driver 550");
    sole_error(&sb, "k.o --gpu sm_80 --driver 535", "driver-too-old").says(&["zstd"]);
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn one_file_with_the_wrong_flags_is_found_among_good_ones() {
    let sb = Sandbox::on(Toolkit::Wheels13_0);
    sb.write("stray.cu", "__global__ void stray() {}");
    sb.write("table.cu", "__constant__ int table[4] = {1};");
    sb.write("host.cu", "int host_only() { return 1; }");
    sb.nvcc(&format!("{} -Xcompiler -fPIC -c k.cu", cubins(&["90"])))
        .silent();
    sb.nvcc(&format!(
        "{} -Xcompiler -fPIC -c stray.cu table.cu host.cu",
        cubins(&["80"])
    ))
    .silent();

    // The fatbins of the host-only file and of the link have the wrong target, and nothing in them.
    sb.nvcc("-shared k.o host.o -o good.so").silent();
    assert_eq!(
        report(&sb, "good.so --gpu sm_90")["gpus"][0]["fatbins"]["cubin"],
        1
    );
    assert_eq!(
        column(&report(&sb, "host.o --gpu sm_90")["findings"], "code"),
        ["no-device-code"]
    );

    sb.nvcc("-shared k.o host.o stray.o table.o -o bad.so")
        .silent();
    sb.device_code("bad.so");
    let finding = &sole_error(&sb, "bad.so --gpu sm_90", "no-kernel-image").json()["findings"][0];
    insta::assert_snapshot!(finding["message"].as_str().unwrap(), @r"
    2 of the 3 fatbins in bad.so will not load on sm_90: no cubin or PTX fits
      stray(): cubin for sm_80
      device variables: cubin for sm_80
    ");
    sb.command("ar", "rc bad.a k.o stray.o").silent();
    sole_error(&sb, "bad.a --gpu sm_90", "no-kernel-image").says(&["bad.a(stray.o) will not load"]);
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn the_driver_repeats_a_device_link_only_if_every_input_has_ptx() {
    let sb = Sandbox::on(Toolkit::Wheels13_0);
    sb.write("f.cu", "__device__ int f() { return 1; }");
    sb.nvcc("-arch=sm_80 -dc k.cu").silent();
    sb.nvcc(&format!("{} -dc f.cu", cubins(&["80"]))).silent();
    assert_eq!(
        verdicts(&sb, "k.o --gpu 75,80,90"),
        "will-not-load after-device-link jit"
    );

    sb.nvcc("-arch=sm_80 k.o main.cpp -o with-ptx").silent();
    assert_eq!(
        verdicts(&sb, "with-ptx --gpu 75,80,90"),
        "will-not-load cubin jit"
    );
    sole_error(&sb, "with-ptx --gpu sm_90 --no-jit", "jit-needed");
    sb.nvcc("-arch=sm_80 -dlink k.o -o link.o").silent();
    assert_eq!(verdicts(&sb, "link.o k.o --gpu sm_90"), "jit");

    // A whole-program unit in the same program has no part in that link.
    sb.write("table.cu", "__constant__ int table[4] = {1};");
    sb.nvcc(&format!(
        "{} table.cu k.o main.cpp -o mixed",
        cubins(&["80"])
    ))
    .silent();
    sole_error(&sb, "mixed --gpu sm_90", "no-kernel-image")
        .says(&["1 of the 2", "device variables"]);

    sb.nvcc("-arch=sm_80 k.o f.o main.cpp -o without").silent();
    assert_eq!(verdicts(&sb, "without --gpu 80,90"), "cubin will-not-load");
    sole_error(&sb, "without --gpu sm_90", "no-kernel-image")
        .says(&["device functions: cubin for sm_80"]);
}

#[test]
fn a_device_link_for_ptx_alone_is_left_to_the_driver() {
    let sb = Sandbox::on(Toolkit::Wheels13_0);
    sb.nvcc("-arch=compute_80 -dc k.cu").silent();
    sb.nvcc("-arch=compute_80 k.o main.cpp -o app").silent();
    sb.nvcc("-arch=compute_80 -dlink k.o -o link.o").silent();
    for files in ["app", "link.o k.o"] {
        assert_eq!(
            verdicts(&sb, &format!("{files} --gpu 75,90")),
            "will-not-load jit"
        );
    }
    sole_error(&sb, "app --gpu sm_75", "no-kernel-image").says(&["PTX for sm_80"]);
    sole_error(&sb, "app --gpu sm_90 --no-jit", "jit-needed");
    sole_error(&sb, "app --gpu sm_90 --driver 570", "driver-too-old");

    sb.nvcc("-arch=sm_80 -dc k.cu").silent();
    sb.nvcc("-arch=compute_80 k.o main.cpp -o app").silent();
    sole_error(&sb, "app --no-jit", "jit-needed")
        .says(&["add -gencode arch=compute_80,code=sm_80 to the device link"]);
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_device_link_is_told_from_a_unit_with_the_same_kernels_however_the_file_is_linked() {
    for toolkit in Toolkit::matrix(&[Toolkit::Wheels13_0], Toolkit::WITH_NVCC) {
        let sb = Sandbox::on(toolkit);
        sb.write(
            "t.cu",
            "template <class T> __global__ void g() {} void *ADDRESS() { return (void *)g<int>; }",
        );
        let pic = "-Xcompiler -fPIC";
        sb.nvcc(&format!(
            "{} {pic} -c t.cu -DADDRESS=a -o whole.o",
            cubins(&["80"])
        ))
        .silent();
        sb.nvcc(&format!("-arch=sm_80 {pic} -dc t.cu -DADDRESS=b -o rdc.o"))
            .silent();
        sb.nvcc(&format!("-arch=sm_80 {pic} -dlink rdc.o -o link.o"))
            .silent();
        let lld = format!("-B {} -fuse-ld=lld", sb.path("lld").display());
        sb.script(
            "lld/ld.lld",
            &format!("exec '{}' \"$@\"", tool("ld.lld-22").display()),
        );
        let program = "-no-pie main.cpp -Wl,--unresolved-symbols=ignore-all";
        for flags in [
            "-shared -s",
            &format!("-shared {lld}"),
            program,
            "-r -nostdlib",
        ] {
            sb.command("g++", &format!("{flags} whole.o rdc.o link.o -o out"))
                .silent();
            let report = sole_error(&sb, "out --gpu sm_90", "no-kernel-image").json();
            let counts = &report["gpus"][0]["fatbins"];
            assert_eq!(counts["will-not-load"], 1, "{flags}: {counts}");
        }
    }
}

#[test]
fn a_unit_that_the_device_link_left_out_is_found() {
    let sb = Sandbox::on(Toolkit::Wheels13_0);
    sb.write("stray.cu", "__global__ void stray() {}");
    let both = cubins(&["80", "90"]);
    sb.nvcc(&format!("{both} -dc k.cu")).silent();
    sb.nvcc(&format!("{} -dc stray.cu", cubins(&["80"])))
        .silent();
    // nvlink only warns.
    sb.nvcc(&format!("{both} k.o stray.o main.cpp -o app")).ok();
    assert_eq!(
        verdicts(&sb, "app --gpu 80,86,90"),
        "cubin cubin will-not-load"
    );
    let text = sb.cudrive("inspect app --gpu sm_90").exits(1).stdout;
    insta::assert_snapshot!(&text[text.find("error").unwrap()..], @r"
    error   app will not load on sm_90: its device link left out units that had no code for the link's target
              stray(): cubin for sm_80 [no-kernel-image]
            fix: rebuild with -gencode arch=compute_90,code=sm_90, in the compiles and the device link

    1 error.
    ");

    // With no -arch, the link is for sm_75 and comes out empty.
    sb.nvcc("k.o main.cpp -o app").ok();
    assert_eq!(
        verdicts(&sb, "app --gpu 75,80,120"),
        "will-not-load jit will-not-load"
    );
    let fix = sole_error(&sb, "app --gpu sm_90 --no-jit", "jit-needed").fix("jit-needed");
    let flag = fix.after("add ").trim_end_matches(" to the device link");
    sb.nvcc(&format!("{flag} -dlink k.o -o cured.o")).silent();
    report(&sb, "cured.o --gpu sm_90 --no-jit");
}

#[test]
fn a_named_file_without_device_code_is_noted_beside_one_with_some() {
    let sb = Sandbox::on(Toolkit::Wheels13_0);
    sb.nvcc("-arch=sm_80 -c k.cu main.cpp").silent();
    let findings = &report(&sb, "k.o main.o --gpu sm_80 --deny warnings")["findings"];
    assert_eq!(
        column(findings, "message"),
        ["no device code, and so no verdict: main.o"]
    );
}
