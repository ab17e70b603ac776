//! The cores that compiles share, and `CUDRIVE_JOBS`.

use std::process::Child;

use rustix::process::{Pid, Signal, kill_process};

use super::{eventually, sandbox};
use crate::support::{CUDRIVE, Cmd, Sandbox, most_at_once, tool};

/// A host compiler whose compiles each enter the directory `$ROOM`, and wait until `$COMPANY` have.
/// So they succeed only if that many run at once.
const SOCIABLE_COMPILER: &str = r#"
case " $* " in
*" -c "*)
    mkdir -p "$ROOM/$$"
    timeout --foreground 120 sh -c 'until [ "$(ls "$ROOM" | wc -l)" -ge "$COMPANY" ]; do sleep 0.05; done' || exit ;;
esac
exec gcc "$@""#;

/// A compile of three sources, none of which waits for another.
const THREE_TOOLS: &str = "--no-cache -ccbin sociable/gcc -lib a.c b.c c.c -o all.a";

fn with_jobs(jobs: &str) -> Sandbox {
    let mut sandbox = sandbox();
    sandbox.set("CUDRIVE_JOBS", jobs);
    sandbox.script("sociable/gcc", SOCIABLE_COMPILER);
    for source in ["a.c", "b.c", "c.c"] {
        sandbox.write(source, "");
    }
    let recipe = format!("all: ; +@'{CUDRIVE}' {THREE_TOOLS}\n");
    sandbox.write("Makefile", recipe);
    sandbox
}

/// Asserts that `compile` reaches `count` tools at once, and never more.
#[track_caller]
fn assert_runs_at_once(sandbox: &Sandbox, compile: Cmd, count: usize) {
    let compile = compile.env("ROOM", "room").env("CUDRIVE_TRACE", "trace");
    compile.env("COMPANY", count.to_string()).silent();
    let mut tools = sandbox.trace("trace");
    tools.retain(|span| span.kind == "host-compile");
    assert_eq!((tools.len(), most_at_once(&tools)), (3, count));
    sandbox.command("rm", "-r room trace").silent();
}

/// Another compile, whose three tools run until it is killed.
struct Neighbour(Child);

impl Neighbour {
    fn start(sandbox: &Sandbox) -> Self {
        let compile = sandbox.cudrive(THREE_TOOLS).env("CUDRIVE_JOBS", "3");
        let compile = compile.env("ROOM", "next-door").env("COMPANY", "4");
        let neighbour = Self(compile.into_std().spawn().unwrap());
        eventually("three tools run", || {
            (sandbox.path("next-door").read_dir()).is_ok_and(|tools| tools.count() == 3)
        });
        neighbour
    }
}

impl Drop for Neighbour {
    fn drop(&mut self) {
        self.0.kill().and_then(|()| self.0.wait()).unwrap();
    }
}

#[test]
fn a_compile_takes_what_the_others_leave_and_always_one() {
    let sandbox = with_jobs("5");
    let compile = |jobs| sandbox.cudrive(THREE_TOOLS).env("CUDRIVE_JOBS", jobs);
    let neighbour = Neighbour::start(&sandbox);
    assert_runs_at_once(&sandbox, compile("5"), 2);
    assert_runs_at_once(&sandbox, compile("2"), 1);
    drop(neighbour);
    assert_runs_at_once(&sandbox, compile("3"), 3);
}

#[test]
fn a_suspended_compile_is_passed_over() {
    let sandbox = with_jobs("3");
    let neighbour = Neighbour::start(&sandbox);
    kill_process(Pid::from_child(&neighbour.0), Signal::STOP).unwrap();
    assert_runs_at_once(&sandbox, sandbox.cudrive(THREE_TOOLS), 3);
    drop(neighbour);
    assert_runs_at_once(&sandbox, sandbox.cudrive(THREE_TOOLS), 3);
}

#[test]
fn a_jobserver_rules_and_the_setting_caps_it() {
    let mut sandbox = with_jobs("3");
    assert_runs_at_once(&sandbox, sandbox.command("make", "-j2"), 2);
    let neighbour = Neighbour::start(&sandbox);
    assert_runs_at_once(&sandbox, sandbox.command("make", "-j3"), 1);
    sandbox.unset("CUDRIVE_JOBS");
    assert_runs_at_once(&sandbox, sandbox.command("make", "-j3"), 3);
    drop(neighbour);
    sandbox.set("CUDRIVE_JOBS", "2");
    assert_runs_at_once(&sandbox, sandbox.command("make", "-j3"), 2);
}

#[test]
fn without_locks_a_compile_still_runs_its_tools_side_by_side() {
    let sandbox = with_jobs("2");
    let line =
        format!("-f -o calls -e flock -e inject=flock:error=ENOLCK '{CUDRIVE}' {THREE_TOOLS}");
    let compile = sandbox.command(tool("strace"), &line);
    compile.env("ROOM", "room").env("COMPANY", "2").silent();
    assert!(sandbox.text("calls").contains("ENOLCK"));
}

#[test]
fn hits_take_no_core_and_few_threads_under_a_jobserver() {
    let sandbox = sandbox();
    for number in 0..40 {
        sandbox.write(format!("{number}.c"), format!("int v{number};\n"));
    }
    let traced = format!(
        "'{}' -f -o calls -e clone,clone3,openat",
        tool("strace").display()
    );
    let recipes =
        format!("plain: ; +@'{CUDRIVE}' -c *.c\ntraced: ; +@{traced} '{CUDRIVE}' -c *.c\n");
    sandbox.write("Makefile", recipes);
    sandbox.command("make", "-j2 plain").silent();
    sandbox.command("make", "-j2 traced").silent();
    let calls = sandbox.text("calls");
    assert!(!calls.contains("/core-"), "{calls}");
    // One more worker, and the thread that handles signals.
    let starts_thread = |call: &&str| call.contains("CLONE_THREAD") && !call.contains("ENOSYS");
    assert!(calls.lines().filter(starts_thread).count() <= 2, "{calls}");
}
