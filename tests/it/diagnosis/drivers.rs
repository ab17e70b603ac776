//! Drivers that are too old or too new, on desktops and on Jetson boards.

use super::*;

/// A machine with CUDA 12.2 selected, and the other skeleton toolkits installed.
fn with_other_toolkits() -> Sandbox {
    let sandbox = on_era("12.2");
    sandbox.write("../system/usr/.keep", "");
    let copy = sandbox
        .command(tool("cp"), "-a")
        .arg(era("11.0").parent().unwrap());
    copy.arg("../system/usr").silent();
    sandbox
}

fn smi(sandbox: &Sandbox, row: &str) {
    sandbox.script("../system/usr/bin/nvidia-smi", &format!("echo '{row}'"));
}

#[test]
fn check_refuses_a_driver_past_the_last_one_for_a_gpu() {
    let sandbox = Sandbox::on(Toolkit::Conda12_9);
    let check = |line: &str| sandbox.cudrive(&format!("check --no-probe --json {line}"));
    for holds in [
        "V100 --driver 580.178.04",
        "T4,70-virtual,Xavier --driver 595",
    ] {
        check(&format!("--arch {holds}")).ok();
    }
    let output = check("--arch P100,A100 --driver 590.44.01").exits(1);
    assert_eq!(verdicts(&output), ["error driver-too-new-for-gpu"]);
    let cure = output.fix("driver-too-new-for-gpu");
    check(&format!(
        "--arch P100,A100 {}",
        cure.starting_at("--driver")
    ))
    .ok();
}

#[test]
fn doctor_sees_a_card_that_the_driver_no_longer_lists() {
    let sandbox = on_era("12.2");
    for (file, value) in [
        ("vendor", "0x10de"),
        ("class", "0x030200"),
        ("device", "0x1db4"),
    ] {
        let device = "../system/sys/bus/pci/devices/0000:3b:00.0";
        sandbox.write(format!("{device}/{file}"), format!("{value}\n"));
    }
    sandbox.write("../system/usr/lib/libcuda.so.595.45.04", "");
    link(
        &sandbox,
        "libcuda.so.595.45.04",
        "../system/usr/lib/libcuda.so.1",
    );
    let doctor = || sandbox.cudrive("doctor --json").run();
    assert_eq!(verdicts(&doctor()), ["error driver-too-new-for-gpu"]);
    doctor().says(&["Volta GPU at 0000:3b:00.0", "580 branch"]);
    smi(&sandbox, "595.45.04, 8.0, NVIDIA A30");
    assert_eq!(verdicts(&doctor()), ["warning driver-too-new-for-gpu"]);
}

#[test]
fn the_numbers_that_windows_gives_a_last_branch_are_not_past_it() {
    let sandbox = on_era("12.2");
    smi(&sandbox, "581.57, 6.1, NVIDIA GeForce GTX 1080");
    let output = sandbox.cudrive("doctor --json").ok();
    assert_eq!(verdicts(&output), [""; 0]);
}

#[test]
fn no_driver_is_offered_that_has_dropped_the_gpu_and_the_toolkit_that_is_offered_serves() {
    let sandbox = with_other_toolkits();
    smi(&sandbox, "470.42.01, 3.7, Tesla K80");
    let output = sandbox.cudrive("doctor --json").exits(1);
    assert!(!output.stdout.contains("upgrade the driver"), "{output:?}");
    for (code, cure) in [
        ("error driver-too-old", output.fix("driver-too-old")),
        ("error unsupported-gpu", output.fix("unsupported-gpu")),
    ] {
        let cured = sandbox.cudrive("doctor --json");
        let left = verdicts(&cured.arg(cure.starting_at("--toolkit")).run());
        assert!(!left.contains(&code.into()), "{left:?}");
    }
}

#[test]
fn the_toolkit_that_is_offered_for_ptx_writes_ptx_that_the_driver_reads() {
    let sandbox = with_other_toolkits();
    let check = "check --no-probe --json --arch 75-virtual --driver 525";
    let cure = sandbox
        .cudrive(check)
        .exits(1)
        .fix("driver-too-old-for-ptx");
    let cured = sandbox.cudrive(check).arg(cure.starting_at("--toolkit"));
    assert!(!cured.ok().stdout.contains("driver-too-old"));
}

#[test]
fn a_jetsons_driver_compiles_the_ptx_of_its_own_jetpack() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let doctor = || sandbox.cudrive("doctor --json").run();
    let about_the_driver = || {
        let mut all = verdicts(&doctor());
        all.retain(|it| it.contains("driver"));
        all
    };
    smi(&sandbox, "580.00, 11.0, NVIDIA Thor");
    assert_eq!(about_the_driver(), [""; 0]);
    smi(&sandbox, "540.4.0, 8.7, Orin (nvgpu)");
    assert_eq!(about_the_driver(), ["error driver-too-old"]);
    doctor().says(&["driver 540.4.0 runs no", "JetPack with CUDA 13.0"]);

    // JetPack 5 has no nvidia-smi, and no driver version.
    fs_err::remove_file(sandbox.path("../system/usr/bin/nvidia-smi")).unwrap();
    sandbox.write("../system/usr/lib/libcuda.so.1", "");
    let board = "../system/sys/firmware/devicetree/base/model";
    sandbox.write(board, "NVIDIA Jetson Xavier NX Developer Kit\0");
    assert!(verdicts(&doctor()).contains(&"error unsupported-gpu".into()));
}

#[test]
fn the_variable_that_is_offered_with_no_gpu_gives_native_its_targets() {
    let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let fix = sandbox.cudrive("doctor --json").ok().fix("no-driver");
    let variable = fix.after("set ").split(' ').next().unwrap();
    sandbox.set(variable, "NVIDIA H20-3e");
    let plan = sandbox.cudrive("-arch=native -cubin k.cu --plan").ok();
    plan.says(&["sm_90"]);
}
