//! What loads on which GPU, against the judgement of NVIDIA's own tools.

use super::{column, report, sole_error};
use crate::support::{Sandbox, Toolkit, matrix};

fn ptx(version: &str, target: &str) -> String {
    format!(
        ".version {version}\n.target sm_{target}\n.address_size 64\n.visible .entry k() {{ ret; }}\n"
    )
}

fn ptxas(sandbox: &Sandbox, line: &str) -> bool {
    let ptxas = sandbox.toolkit().program("ptxas");
    sandbox.command(ptxas, line).run().status == 0
}

#[test]
fn ptx_loads_on_just_the_gpus_that_ptxas_builds_it_for() {
    let all_codes = "80 87 89 90 90a 100 100a 100f 101 101a 101f 103 103a 103f 120 120f 121 121a";
    let codes = matrix(&["101 101f"], &[all_codes])[0];
    let gpus = matrix(
        &["100 103 110"],
        &["80 86 87 88 89 90 100 103 107 110 120 121"],
    )[0];
    let sb = Sandbox::on(Toolkit::WheelsNewest);
    for code in codes.split(' ') {
        sb.write("k.ptx", ptx("8.8", code));
        // A driver compiles for all the features of its GPU, which is the `a` target.
        let builds = |gpu: &str| {
            let suffix = if code.ends_with('a') { "a" } else { "" };
            match ptxas(&sb, &format!("-arch=sm_{gpu}{suffix} k.ptx")) {
                true => "jit",
                false => "will-not-load",
            }
        };
        let inspect = sb.cudrive("inspect --json k.ptx --gpu").arg(gpus).run();
        let expected: Vec<_> = gpus.split(' ').map(builds).collect();
        assert_eq!(
            column(&inspect.json()["gpus"], "verdict"),
            expected,
            "{code}"
        );
    }
}

#[test]
fn orin_takes_the_cubins_of_its_family_where_nvlink_does() {
    for (toolkit, fits) in [(Toolkit::Wheels13_0, false), (Toolkit::WheelsNewest, true)] {
        let sb = Sandbox::on(toolkit);
        sb.write("k.ptx", ptx("8.0", "80"));
        assert!(ptxas(&sb, "-arch=sm_80 k.ptx -o k.cubin"));
        assert!(ptxas(&sb, "-arch=sm_80 -c k.ptx -o unit.cubin"));
        let link = sb.command(toolkit.program("nvlink"), "-arch=sm_87 unit.cubin -o out");
        assert_eq!(link.run().status == 0, fits);
        if fits {
            report(&sb, "k.cubin --gpu Orin");
        } else {
            sole_error(&sb, "k.cubin --gpu 'Orin (nvgpu)'", "no-kernel-image").says(&[
                "sm_87 (Orin (nvgpu))",
                "from CUDA 13.2 on",
                "reports disagree",
            ]);
            report(&sb, "k.cubin --gpu Orin --driver 595.78");
        }
    }
}

#[test]
fn a_driver_must_lie_between_the_first_and_the_last_for_the_gpu() {
    let sb = Sandbox::new();
    sb.write("k.ptx", ptx("8.5", "70"));
    report(&sb, "k.ptx --gpu Orin --driver 540.4.0");
    sole_error(
        &sb,
        "k.ptx --gpu Orin --driver 540.3.0",
        "driver-too-old-for-ptx",
    )
    .says(&["not 540.3.0", "JetPack with CUDA 12.5"]);

    let dropped = sole_error(
        &sb,
        "k.ptx --gpu V100 --driver 590",
        "driver-too-new-for-gpu",
    );
    assert_eq!(dropped.json()["gpus"][0]["names"][0], "V100");
    let cure = dropped.fix("driver-too-new-for-gpu");
    let last = cure.after("of the ").trim_end_matches(" branch");
    report(&sb, &format!("k.ptx --gpu V100 --driver {last}"));
}
