//! Every mode over an output that is already there.

use super::twins::SIDES;
use super::{Twins, toolkits};
use crate::support::{Sandbox, Toolkit, matrix};

/// Lines of shell that put something at `out`.
const OLD_OUTPUTS: [&str; 5] = [
    "echo old >out; chmod 640 out",
    "echo old >real; ln -s real out",
    "ln -s real out",
    "echo old >real; ln real out",
    ": >real; ln -s real out",
];

fn prepare(twins: &Twins, script: &str) {
    for side in SIDES {
        let shell = twins.sandbox.command("sh", "-ec").cwd(side);
        shell.arg(format!("rm -f out real; {script}")).silent();
    }
}

fn over_each_old_output(modes: &[&str], old_outputs: &[&str]) {
    for twins in toolkits().map(Twins::with_the_cache_off) {
        twins.agree("-ptx k.cu -arch=sm_80");
        twins.agree("-c main.cpp");
        for mode in modes {
            for old in old_outputs {
                println!("{old}");
                prepare(&twins, old);
                twins.agree(&format!("{mode} -arch=sm_80 -o out"));
            }
        }
    }
}

#[test]
fn the_modes_that_compile_no_cuda() {
    let modes = [
        "-E main.cpp",
        "-M main.cpp",
        "-c main.cpp",
        "-cubin k.ptx",
        "-fatbin k.ptx",
        "-lib main.o",
        "-nodlink -cudart none main.o",
    ];
    over_each_old_output(&modes, &matrix(&OLD_OUTPUTS[..2], &OLD_OUTPUTS));
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn the_modes_that_do() {
    let modes = [
        "-ptx k.cu",
        "-c k.cu",
        "-dlink main.o",
        "-dlink -cubin main.o",
        "-cuda k.cu",
    ];
    over_each_old_output(&modes, &OLD_OUTPUTS);
}

#[test]
fn a_depfile_that_is_a_link() {
    for twins in toolkits().map(Twins::with_the_cache_off) {
        prepare(&twins, OLD_OUTPUTS[1]);
        twins.agree("-c main.cpp -MD -MF out");
    }
}

#[test]
fn an_archive_keeps_no_member_of_the_old_one() {
    for front_end in ["nvidia", "clang"] {
        let mut sandbox = Sandbox::on(Toolkit::Wheels13_0);
        sandbox.set("CUDRIVE_FRONTEND", front_end);
        for name in ["old", "new"] {
            sandbox.write(format!("{name}.cpp"), "int answer;\n");
            sandbox.cudrive(&format!("-c {name}.cpp")).silent();
            sandbox.cudrive(&format!("-lib {name}.o -o lib.a")).silent();
        }
        assert_eq!(sandbox.command("ar", "t lib.a").ok().stdout, "new.o\n");
    }
}

#[test]
fn the_linkers_own_files_name_the_real_output() {
    for front_end in ["nvidia", "clang"] {
        let sandbox = Sandbox::on(Toolkit::Wheels13_0);
        for flags in [
            "-Xlinker -z,now,-Map=map,--dependency-file=rule",
            r"-Xcompiler -Wl\\,-z\\,now\\,-Map=map\\,--dependency-file=rule",
        ] {
            let line =
                format!("--frontend={front_end} main.cpp -nodlink -cudart none -o app {flags}");
            sandbox.cudrive(&line).silent();
            assert!(sandbox.text("map").contains("OUTPUT(app "), "{line}");
            assert!(sandbox.text("rule").starts_with("app:"), "{line}");
            sandbox.command("rm", "map rule").silent();
        }
    }
}
