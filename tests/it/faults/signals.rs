use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use super::sandbox;
use crate::support::{CUDRIVE, Sandbox};

/// A host compiler whose compile never ends. As with gcc and cc1plus, the work is done by its child.
const STUCK_COMPILER: &str = r#"
case " $* " in
*" -c "*) sh -c 'echo $PPID $$ >pids.new && mv pids.new pids && exec sleep 120' ;;
esac
exec g++ "$@""#;

/// A compile that has scratch files and is in its last step.
struct Stuck {
    cudrive: Child,
    tools: Vec<String>,
}

impl Stuck {
    fn start(sandbox: &Sandbox) -> Self {
        sandbox.script("stuck/g++", STUCK_COMPILER);
        sandbox.write("k.o", "old");
        // A shell makes its background jobs, perhaps this test, ignore SIGINT.
        let mut cudrive = sandbox
            .command(
                "env",
                &format!("--default-signal '{CUDRIVE}' -ccbin stuck/g++ -c k.cu"),
            )
            .into_std()
            .spawn()
            .unwrap();
        eventually("the host compile starts", || {
            assert_eq!(cudrive.try_wait().unwrap(), None);
            sandbox.path("pids").exists()
        });
        assert!(!sandbox.files("../tmp").is_empty());
        let tools = sandbox
            .text("pids")
            .split_whitespace()
            .map(String::from)
            .collect();
        Self { cudrive, tools }
    }

    /// Signals cudrive alone, as a build tool or a CI runner does, and waits for its tools to end.
    fn end_with(mut self, signal: Signal) -> ExitStatus {
        kill_process(Pid::from_child(&self.cudrive), signal).unwrap();
        eventually("the tools end", || {
            !self.tools.iter().any(|pid| is_alive(pid))
        });
        self.cudrive.wait().unwrap()
    }
}

/// A zombie counts as ended: in a container there may be nothing that reaps orphans.
fn is_alive(pid: &str) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

#[track_caller]
fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(
            start.elapsed() < Duration::from_secs(90),
            "waited in vain until {what}"
        );
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[test]
fn an_interrupt_leaves_no_tool_no_scratch_file_and_the_old_output() {
    for signal in [Signal::INT, Signal::TERM] {
        let sandbox = sandbox();
        let status = Stuck::start(&sandbox).end_with(signal);
        assert_eq!(
            status.signal(),
            Some(signal.as_raw()),
            "make and shells stop only for death by the signal"
        );
        assert_eq!(sandbox.text("k.o"), "old");
        assert_eq!(
            sandbox.files("."),
            ["k.cu", "k.o", "main.cpp", "pids", "stuck/g++"].map(std::path::PathBuf::from)
        );
    }
}

#[test]
fn after_sigkill_no_tool_lives_on_and_a_later_run_clears_the_scratch() {
    let sandbox = sandbox();
    Stuck::start(&sandbox).end_with(Signal::KILL);
    assert_eq!(sandbox.text("k.o"), "old");
    sandbox.cudrive("-ptx k.cu").silent();
    assert!(sandbox.files("../tmp").is_empty());
}

#[test]
fn the_scratch_of_a_running_compile_is_private_and_safe_from_other_runs() {
    let sandbox = sandbox();
    let stuck = Stuck::start(&sandbox);
    let scratch = sandbox.files("../tmp");
    super::surroundings::assert_private(&sandbox, "../tmp");
    sandbox.cudrive("-ptx k.cu").silent();
    assert_eq!(sandbox.files("../tmp"), scratch);
    stuck.end_with(Signal::TERM);
}

#[test]
fn a_signal_gives_the_jobservers_slots_back() {
    let sandbox = sandbox();
    sandbox.script(
        "stuck/gcc",
        r#"case " $* " in *" -c "*) touch stuck/$$.pid && exec sleep 120 ;; esac; exec gcc "$@""#,
    );
    sandbox.write("a.c", "");
    sandbox.write("b.c", "");
    let jobserver = jobserver::Client::new(1).unwrap();
    let mut command = sandbox.cudrive("-ccbin stuck/gcc -lib a.c b.c").into_std();
    jobserver.configure_make(&mut command);
    let mut cudrive = command.spawn().unwrap();
    eventually("both compiles run", || sandbox.files("stuck").len() == 3);
    assert_eq!(jobserver.available().unwrap(), 0);
    kill_process(Pid::from_child(&cudrive), Signal::TERM).unwrap();
    cudrive.wait().unwrap();
    assert_eq!(jobserver.available().unwrap(), 1);
}
