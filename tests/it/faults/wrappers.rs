//! Host compilers and flags that do more than the command line shows.

use std::os::unix::fs::symlink;

use rustix::process::{Pid, Signal, kill_process};

use crate::support::{Sandbox, Toolkit};

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::on(Toolkit::Wheels13_0);
    sandbox.write("f.c", "int from_f(void) { return 1; }\n");
    sandbox
}

#[test]
fn a_wrapper_that_adds_lto_keeps_the_kernels() {
    let sandbox = sandbox();
    sandbox.script("mpicxx", "exec g++ \"$@\" -flto -ffat-lto-objects");
    sandbox
        .cudrive("-ccbin ./mpicxx -arch=sm_80 -nodlink k.cu main.cpp -o app")
        .silent();
    sandbox.cuobjdump("-sass app").ok().says(&["_Z1kPf"]);
}

#[test]
fn coverage_asked_for_out_of_sight_lands_beside_the_object() {
    let sandbox = sandbox();
    sandbox.write("flags", "--coverage");
    sandbox.script("cover", "exec gcc \"$@\" --coverage");
    sandbox.cudrive("-c f.c -Xcompiler @flags -o a.o").silent();
    sandbox.cudrive("-c f.c -ccbin ./cover -o b.o").silent();
    assert!(sandbox.path("a.gcno").exists() && sandbox.path("b.gcno").exists());
}

#[test]
fn a_failure_leaves_an_old_output_that_the_tool_did_not_touch() {
    let sandbox = sandbox();
    sandbox.write("a.o", "old");
    sandbox.write("bad.c", "not C");
    sandbox
        .cudrive("-c bad.c -Xcompiler --coverage -o a.o")
        .exits(1);
    assert_eq!(sandbox.text("a.o"), "old");
}

#[test]
fn standard_input_by_name_a_linked_output_and_a_repeated_one_work_as_with_nvcc() {
    let sandbox = sandbox();
    sandbox.write("real.i", "old");
    symlink("real.i", sandbox.path("link.i")).unwrap();
    sandbox
        .cudrive("-x c -E /dev/stdin -o link.i -o link.i")
        .stdin("int piped;")
        .silent();
    assert!(sandbox.text("real.i").contains("int piped;"));
}

#[test]
fn a_suspended_compile_does_not_hold_up_another() {
    let mut sandbox = sandbox();
    sandbox.set("CUDRIVE_MEMORY", "1M");
    sandbox.command("mkfifo", "started").silent();
    sandbox.script(
        "stuck",
        "case \"$*\" in *f.c*) echo >started; exec sleep 600;; esac\nexec gcc \"$@\"",
    );
    let mut first = sandbox
        .cudrive("-ccbin ./stuck -c f.c")
        .into_std()
        .spawn()
        .unwrap();
    sandbox.read("started");
    let signal = |signal| kill_process(Pid::from_child(&first), signal).unwrap();
    signal(Signal::STOP);
    sandbox.cudrive("-c main.cpp").run();
    signal(Signal::TERM);
    signal(Signal::CONT);
    first.wait().unwrap();
    assert!(sandbox.path("main.o").exists());
}
