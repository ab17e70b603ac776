//! `check` against the real tools.

use super::*;
use crate::support::matrix;

/// Every target of every release.
const TARGETS: &str = "20 21 30 32 35 37 50 52 53 60 61 62 70 72 75 80 86 87 88 89 90 90a 100 100a \
    100f 101 101a 101f 103 103a 103f 107 107a 107f 110 110a 110f 120 120a 120f 121 121a 121f";

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn check_agrees_with_ptxas_on_every_target() {
    for toolkit in Toolkit::matrix(Toolkit::ALL, Toolkit::ALL) {
        let sandbox = Sandbox::on(toolkit);
        let report = sandbox
            .cudrive("check --no-probe --json --arch")
            .arg(TARGETS)
            .exits(1);
        for target in TARGETS.split(' ') {
            // With no input, ptxas gets as far as judging its options.
            let ptxas = sandbox.command(
                toolkit.program("ptxas"),
                &format!("-arch=sm_{target} absent.ptx"),
            );
            let refused = ptxas.run().stderr.contains("is not defined for option");
            let reported = report
                .stdout
                .contains(&format!("cannot build for sm_{target}:"));
            assert_eq!(reported, refused, "sm_{target} on {toolkit}");
        }
    }
}

/// Without the probe, so that the rules alone are on trial. A warning must be nvcc's too.
#[track_caller]
fn assert_agreement(sandbox: &Sandbox, host: &Path, standard: &str) {
    let check = format!("check --no-probe --json --std {standard} --ccbin");
    let verdict = sandbox.cudrive(&check).arg(host).run();
    let compile = sandbox
        .nvcc(&format!("-arch=sm_80 -c k.cu -std={standard} -ccbin"))
        .arg(host)
        .run();
    assert_eq!(
        verdict.status == 0,
        compile.status == 0,
        "{verdict:?}\n{compile:?}"
    );
    if compile.status == 0 {
        let ignored = compile.stderr.contains("Flag will be ignored");
        assert_eq!(
            verdict.stdout.contains("standard-ignored"),
            ignored,
            "{verdict:?}\n{compile:?}"
        );
    }
}

#[test]
fn check_agrees_with_nvcc_on_standards_and_host_compilers() {
    const HOSTS: [&str; 5] = ["g++-11", "g++-12", "clang++-14", "clang++-19", "clang++-22"];
    const STANDARDS: [&str; 6] = ["c++03", "c++11", "c++14", "c++17", "c++20", "c++23"];
    let every_pair: Vec<_> = HOSTS
        .iter()
        .flat_map(|&host| STANDARDS.map(|standard| (host, standard)))
        .collect();
    let each_once: Vec<_> = HOSTS.into_iter().cycle().zip(STANDARDS).collect();
    for toolkit in Toolkit::matrix(&[Toolkit::Conda12_0], Toolkit::WITH_NVCC) {
        let sandbox = Sandbox::on(toolkit);
        for (host, standard) in matrix(&each_once, &every_pair) {
            assert_agreement(&sandbox, &tool(host), standard);
        }
    }
}

#[test]
fn the_probe_passes_on_every_installed_toolkit() {
    let default = [Toolkit::Wheels12_9, Toolkit::WheelsNewest];
    for toolkit in Toolkit::matrix(&default, Toolkit::ALL) {
        let sandbox = Sandbox::on(toolkit);
        let output = sandbox.cudrive("check --arch 8.0+PTX --std 17 --json").ok();
        assert_eq!(output.json()["probe"], "passed");
    }
}

#[test]
fn a_target_that_only_clang_lacks_is_a_warning_that_the_probe_confirms() {
    let sandbox = Sandbox::on(Toolkit::Wheels12_9);
    let check = sandbox
        .cudrive("check --json --arch B200 --clang")
        .arg(tool("clang++-19"));
    let output = check.exits(1);
    assert_eq!(
        verdicts(&output)[..2],
        ["error probe-failed", "warning clang-lacks-target"]
    );
    let findings = &output.json()["findings"];
    assert_eq!(findings[0]["fix"], findings[1]["fix"]);
}

#[test]
fn a_host_compiler_may_be_named_from_the_home_directory() {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    let compiler = tool("g++-11");
    let check = sandbox.cudrive("check --json --no-probe --ccbin=~/g++-11");
    let report = check.env("HOME", compiler.parent().unwrap()).ok().json();
    assert_eq!(
        report["host_compiler"]["program"].as_str(),
        compiler.to_str()
    );
}
