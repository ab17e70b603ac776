use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};

use rustix::process::{Pid, Signal, kill_process};

use super::{eventually, sandbox};
use crate::support::{CUDRIVE, Sandbox, tool};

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
    // The claims on memory beside it come and go, and the compile's other steps may still be writing.
    let mut scratch = sandbox.files("../tmp");
    scratch.retain(|file| file.extension() == Some("ii".as_ref()));
    assert!(!scratch.is_empty());
    super::surroundings::assert_private(&sandbox, "../tmp");
    sandbox.cudrive("-ptx k.cu").silent();
    let left = sandbox.files("../tmp");
    assert!(scratch.iter().all(|file| left.contains(file)), "{left:?}");
    stuck.end_with(Signal::TERM);
}

/// More steps are ready than there are slots, so cudrive is waiting for a token when the signal comes.
#[test]
fn a_signal_gives_the_jobservers_slots_back() {
    let sandbox = sandbox();
    sandbox.script(
        "stuck/gcc",
        r#"case " $* " in *" -c "*) touch running/$$ && exec sleep 120 ;; esac; exec gcc "$@""#,
    );
    let sources = (0..8).map(|number| sandbox.write(format!("{number}.c"), ""));
    let sources = Vec::from_iter(sources);
    for _ in 0..10 {
        sandbox
            .command("sh", "-c 'rm -rf running; mkdir running'")
            .silent();
        let jobserver = jobserver::Client::new(2).unwrap();
        let mut command = sandbox
            .cudrive("-ccbin stuck/gcc -lib")
            .args(&sources)
            .into_std();
        jobserver.configure_make(&mut command);
        let mut cudrive = command.spawn().unwrap();
        eventually("three compiles run", || sandbox.files("running").len() == 3);
        assert_eq!(jobserver.available().unwrap(), 0);
        kill_process(Pid::from_child(&cudrive), Signal::TERM).unwrap();
        cudrive.wait().unwrap();
        assert_eq!(jobserver.available().unwrap(), 2);
    }
}

/// strace kills cudrive at the rename that would put the output in place. After a first compile,
/// that is the only one.
#[test]
fn a_draft_that_sigkill_leaves_beside_the_output_is_cleared_by_the_next_run() {
    let sandbox = sandbox();
    sandbox.cudrive("-c main.cpp").silent();
    sandbox.write("out/main.o", "old");
    let line = "--no-cache -c main.cpp -o out/main.o";
    let kill = "-f -o calls -e inject=rename,renameat,renameat2:signal=KILL";
    let killed = sandbox
        .command(tool("strace"), &format!("{kill} '{CUDRIVE}' {line}"))
        .run();
    assert_eq!(
        (killed.status, sandbox.text("out/main.o")),
        (-9, "old".into())
    );
    assert_eq!(sandbox.files("out").len(), 2);
    sandbox.cudrive(line).silent();
    assert_eq!(sandbox.files("out"), [std::path::Path::new("main.o")]);
}
