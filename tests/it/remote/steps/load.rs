//! Many compiles at once neither swamp the client nor repeat each other's work.

use super::super::servers::{CacheServer, Casd, Port};
use super::go_between::{Answer, GoBetween};
use super::{ASSEMBLE, PTX, Sent, client, is_remote, size_of_ptxas};
use crate::support::Toolkit::Wheels13_0;
use crate::support::{CUDRIVE, Cmd, Sandbox, most_at_once};

/// make, as it starts `count` compiles of different kernels together.
fn build(sandbox: &Sandbox, count: usize) -> Cmd<'_> {
    let mut rules = format!("%.cubin: %.ptx ; +@{CUDRIVE} -arch=sm_80 -cubin $< -o $@\n");
    for number in 0..count {
        sandbox.write(
            format!("{number}.ptx"),
            PTX.replace("k()", &format!("k{number}()")),
        );
        rules += &format!("all: {number}.cubin\n");
    }
    sandbox.write("Makefile", rules);
    sandbox.command("make", "-j200")
}

#[test]
fn sixteen_compiles_hash_and_upload_the_tool_once() {
    let (sandbox, farm) = (client(Wheels13_0), Casd::start());
    let build = build(&sandbox, 16).env("CUDRIVE_REMOTE_JOBS", "6");
    let log = "cudrive::run::remote::toolbox=debug";
    let sent = Sent::run(&sandbox, &farm, build.env("CUDRIVE_LOG", log));
    assert_eq!(sent.remote_kinds(), ["ptxas"; 16], "{:?}", sent.output);
    let hashed = sent.output.stderr.matches("/ptxas for the farm");
    assert_eq!(hashed.count(), 1, "{:?}", sent.output);
    let (size, bytes) = (size_of_ptxas(&sandbox), sent.total("sent_bytes"));
    assert!(
        (size..size + size / 4).contains(&bytes),
        "{bytes} for {size}"
    );
    let remote = Vec::from_iter(sent.steps.into_iter().filter(is_remote));
    assert!(most_at_once(&remote) <= 6);
}

#[test]
fn with_a_dead_farm_a_build_warns_once_and_keeps_to_the_cores() {
    let (sandbox, nobody) = (client(Wheels13_0), Port::reserve());
    let build = build(&sandbox, 12).env("CUDRIVE_JOBS", "2");
    let sent = Sent::run(&sandbox, &nobody, build);
    assert_eq!(sent.output.status, 0, "{:?}", sent.output);
    assert_eq!(sent.output.stderr.lines().count(), 1, "{:?}", sent.output);
    let tools = sent
        .steps
        .into_iter()
        .filter(|it| it.args["cpu_us"].is_u64());
    let tools = Vec::from_iter(tools);
    assert!(tools.len() >= 12 && most_at_once(&tools) <= 2);
}

#[test]
fn no_compile_waits_for_a_tools_upload_once_the_farm_is_left_out() {
    let (mut sandbox, real) = (client(Wheels13_0), Casd::start());
    let farm = GoBetween::start(&real, |_| Answer::Real);
    farm.jam();
    sandbox.set("CUDRIVE_REMOTE_EXEC", farm.url());
    std::thread::scope(|scope| {
        let waiting = scope.spawn(|| sandbox.cudrive(ASSEMBLE).arg("--explain").ok());
        farm.await_requests(1);
        let refused = sandbox.cudrive(ASSEMBLE).args(["-o", "other.cubin"]).ok();
        refused.says(&["warning: ", "refused access"]);
        let waited = waiting.join().unwrap();
        waited.says(&["ran locally: the server was not asked"]);
    });
}

#[test]
fn remote_steps_need_no_job_slot_and_no_memory() {
    let (mut sandbox, real) = (client(Wheels13_0), Casd::start());
    let farm = GoBetween::start(&real, |_| Answer::RealAfter(3));
    sandbox
        .set("CUDRIVE_REMOTE_EXEC", farm.url())
        .set("CUDRIVE_JOBS", "1")
        .set("CUDRIVE_MEMORY", "1M");
    let targets = "-arch=compute_80 -code=sm_80,sm_86,sm_89";
    let rule = format!("all: ; +@{CUDRIVE} -t1 {targets} -fatbin k.ptx\n");
    sandbox.write("Makefile", rule);
    let sent = Sent::run(&sandbox, &farm, sandbox.command("make", "-j2"));
    assert_eq!(sent.remote_kinds(), ["ptxas"; 3], "{:?}", sent.output);
}
