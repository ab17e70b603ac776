//! A farm can neither fail a build nor hang it.

use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};

use bazel_remote_apis::build::bazel::remote::execution::v2::execution_stage::Value as Stage;
use bazel_remote_apis::build::bazel::remote::execution::v2::{ActionResult, Digest};
use bazel_remote_apis::google::{protobuf, rpc};
use prost::Message;
use rustix::process::{Pid, Signal, kill_process};
use sha2::Digest as _;
use tonic::{Code, Status};

use super::super::servers::{CacheServer, Casd, Port};
use super::go_between::Asked::*;
use super::go_between::{Answer, Asked, GoBetween};
use super::{ASSEMBLE, Sent, client, size_of_ptxas};
use crate::support::Sandbox;
use crate::support::Toolkit::Wheels13_0;

/// A client that knows the local result, and a real server that has the tool.
struct Scene {
    sandbox: Sandbox,
    real: Casd,
    expected: Vec<u8>,
}

impl Scene {
    fn new() -> Self {
        let (sandbox, real) = (client(Wheels13_0), Casd::start());
        let other = sandbox.cudrive(ASSEMBLE).arg("-Xptxas=-O1");
        assert_eq!(Sent::run(&sandbox, &real, other).remote_kinds(), ["ptxas"]);
        sandbox.cudrive(ASSEMBLE).silent();
        let expected = sandbox.read("k.cubin");
        Self {
            sandbox,
            real,
            expected,
        }
    }

    fn mock(&self, script: impl Fn(usize) -> Answer + Send + Sync + 'static) -> GoBetween {
        GoBetween::start(&self.real, script)
    }

    #[track_caller]
    fn compile(&self, farm: &impl CacheServer) -> Sent {
        fs_err::remove_file(self.sandbox.path("k.cubin")).unwrap();
        let sent = Sent::run(&self.sandbox, farm, self.sandbox.cudrive(ASSEMBLE));
        assert_eq!(sent.output.status, 0, "{:?}", sent.output);
        assert!(self.sandbox.read("k.cubin") == self.expected);
        sent
    }

    /// The step runs here with one warning, which is returned. The next compile neither asks nor warns.
    #[track_caller]
    fn falls_back(&self, farm: &impl CacheServer) -> String {
        let (first, second) = (self.compile(farm), self.compile(farm));
        assert!(first.remote_kinds().is_empty() && second.remote_kinds().is_empty());
        assert_eq!(
            (second.total("sent_bytes"), &*second.output.stderr),
            (0, "")
        );
        first.output.says(&["cudrive: warning: ", "; fix: "]);
        assert_eq!(first.output.stderr.lines().count(), 1, "{:?}", first.output);
        first.output.stderr
    }

    #[track_caller]
    fn warns(&self, farm: &impl CacheServer, cause: &str) {
        let warning = self.falls_back(farm);
        assert!(warning.contains(cause), "{warning}");
    }

    /// The step runs on the farm after all, through these requests.
    #[track_caller]
    fn recovers(&self, farm: &GoBetween, asked: &[Asked]) -> Sent {
        let sent = self.compile(farm);
        assert_eq!(
            (sent.remote_kinds(), &*sent.output.stderr),
            (vec!["ptxas"], "")
        );
        assert_eq!(farm.asked(), asked);
        sent
    }
}

fn with_result(change: impl Fn(&mut ActionResult) + Send + 'static) -> Answer {
    Answer::Changed(Box::new(move |response| {
        response.cached_result = false;
        change(response.result.as_mut().unwrap());
    }))
}

fn digest_of(file: &Path) -> Digest {
    let content = fs_err::read(file).unwrap();
    let hash = sha2::Sha256::digest(&content);
    Digest {
        hash: hash.iter().map(|byte| format!("{byte:02x}")).collect(),
        size_bytes: content.len() as i64,
    }
}

fn stored_blob(store: &Path, digest: &Digest) -> PathBuf {
    let (shard, rest) = digest.hash.split_at(2);
    store.join("cas/objects").join(shard).join(rest)
}

/// The status with which a server says that it lacks a blob.
fn missing(digest: &Digest) -> Status {
    let subject = format!("blobs/{}/{}", digest.hash, digest.size_bytes);
    let (mut violation, mut value) = (Vec::new(), Vec::new());
    prost::encoding::string::encode(1, &"MISSING".to_owned(), &mut violation);
    prost::encoding::string::encode(2, &subject, &mut violation);
    prost::encoding::bytes::encode(1, &violation, &mut value);
    let type_url = "type.googleapis.com/google.rpc.PreconditionFailure".into();
    let status = rpc::Status {
        details: vec![protobuf::Any { type_url, value }],
        ..Default::default()
    };
    Status::with_details(Code::FailedPrecondition, "", status.encode_to_vec().into())
}

impl CacheServer for Port {
    fn url(&self) -> String {
        format!("grpc://{}", self.address())
    }
}

#[test]
fn a_farm_that_is_down_refuses_or_runs_nothing_is_left_out() {
    let scene = Scene::new();
    scene.warns(&Port::reserve(), "could not be reached");
    for (code, cause) in [
        (Code::PermissionDenied, "refused access"),
        (Code::ResourceExhausted, "failed (ResourceExhausted"),
        (
            Code::FailedPrecondition,
            "(FailedPrecondition: no such pool)",
        ),
        (Code::Unimplemented, "runs no steps"),
    ] {
        let refusal = move |_| Answer::Refusal(Status::new(code, "no such pool"));
        scene.warns(&scene.mock(refusal), cause);
    }
}

#[test]
fn a_farm_that_is_silent_or_has_no_worker_costs_one_timeout() {
    let mut scene = Scene::new();
    scene.sandbox.set("CUDRIVE_REMOTE_TIMEOUT", "1s");
    scene.warns(&scene.mock(|_| Answer::Silence), "gave no answer within 1s");
    let farm = scene.mock(|_| Answer::Stuck(Stage::Queued));
    let warning = scene.falls_back(&farm);
    // On a busy machine an earlier request may time out.
    let cause = match farm.asked().contains(&Wait) {
        true => "gave no step a worker for 1s",
        false => "gave no ",
    };
    assert!(warning.contains(cause), "{warning}");
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn a_worker_that_never_ends_is_given_up() {
    let mut scene = Scene::new();
    scene.sandbox.set("CUDRIVE_REMOTE_TIMEOUT", "200ms");
    scene.warns(
        &scene.mock(|_| Answer::Stuck(Stage::Executing)),
        "gave no answer",
    );
}

#[test]
fn blobs_that_the_server_has_lost_are_uploaded_again() {
    let scene = Scene::new();
    let ptxas = digest_of(&Wheels13_0.program("ptxas"));
    let (stored, size) = (
        stored_blob(&scene.real.store(), &ptxas),
        size_of_ptxas(&scene.sandbox),
    );
    let evicting = scene.mock(move |number| {
        if number == 0 {
            fs_err::remove_file(&stored).unwrap();
        }
        Answer::Real
    });
    assert!(scene.recovers(&evicting, &[Execute; 2]).total("sent_bytes") > size);

    // This server claims to have a blob until it needs it.
    scene
        .sandbox
        .write("k.ptx", super::PTX.to_owned() + &"\n".repeat(1 << 16));
    let input = digest_of(&scene.sandbox.path("k.ptx"));
    let forgetful = scene.mock(move |number| match number {
        0 | 1 => Answer::Refusal(missing(&input)),
        _ => Answer::Real,
    });
    assert!(
        scene
            .recovers(&forgetful, &[Execute; 3])
            .total("sent_bytes")
            > 2 << 16
    );
}

#[test]
fn a_broken_stream_is_taken_up_again() {
    let scene = Scene::new();
    let once = scene.mock(|number| match number {
        0 => Answer::Broken,
        _ => Answer::Real,
    });
    scene.recovers(&once, &[Execute, Wait]);
    let restarted = scene.mock(|number| match number {
        0 => Answer::Broken,
        1 => Answer::Refusal(Status::not_found("")),
        2 => Answer::Refusal(Status::unavailable("")),
        _ => Answer::Real,
    });
    scene.recovers(&restarted, &[Execute, Wait, Execute, Execute]);
    scene.warns(&scene.mock(|_| Answer::Broken), "the stream ended");
}

#[test]
fn a_lost_or_damaged_output_is_made_again() {
    let scene = Scene::new();
    let lose = |result: &mut ActionResult| {
        result.output_files[0].digest.as_mut().unwrap().hash = "1".repeat(64);
    };
    scene.warns(&scene.mock(move |_| with_result(lose)), "has lost a blob");

    let stale = scene.mock(move |number| match number {
        0 => Answer::Changed(Box::new(move |response| {
            response.cached_result = true;
            lose(response.result.as_mut().unwrap());
        })),
        _ => Answer::Real,
    });
    scene.recovers(&stale, &[Execute, ExecuteAnew]);

    let store = scene.real.store();
    let damaging = scene.mock(move |_| {
        let store = store.clone();
        with_result(move |result| {
            let digest = result.output_files[0].digest.as_ref().unwrap();
            let file = stored_blob(&store, digest);
            fs_err::remove_file(&file).unwrap();
            fs_err::write(file, vec![7; digest.size_bytes as usize]).unwrap();
        })
    });
    scene.warns(&damaging, "sent damaged data");
}

#[test]
fn a_worker_that_cannot_run_the_tool_is_left_out() {
    let scene = Scene::new();
    for (exit_code, said, cause) in [
        (
            1,
            "execvp: Exec format error",
            "status 1 (execvp: Exec format error)",
        ),
        (137, "", "ptxas ends with status 137"),
        (0, "", "ptxas leaves out an output"),
    ] {
        let fail = move |result: &mut ActionResult| {
            *result = ActionResult {
                exit_code,
                stderr_raw: said.into(),
                ..Default::default()
            }
        };
        scene.warns(&scene.mock(move |_| with_result(fail)), cause);
    }
}

#[test]
fn an_interrupt_or_an_earlier_failure_ends_the_wait() {
    let mut scene = Scene::new();
    let farm = scene.mock(|_| Answer::Stuck(Stage::Executing));
    let sandbox = &mut scene.sandbox;
    sandbox.set("CUDRIVE_REMOTE_EXEC", farm.url());
    let mut compile = sandbox.cudrive(ASSEMBLE).into_std().spawn().unwrap();
    farm.await_requests(1);
    kill_process(Pid::from_child(&compile), Signal::INT).unwrap();
    assert_eq!(compile.wait().unwrap().signal(), Some(libc::SIGINT));

    // The first source fails only when the second one's step waits.
    sandbox.command("mkfifo", "go").silent();
    sandbox.write("bad.cpp", "#error stop\n");
    let wait = "case $* in *bad.cpp*) cat go ;; esac; exec g++ \"$@\"";
    let (compiler, pipe) = (sandbox.script("bin/g++", wait), sandbox.path("go"));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            farm.await_requests(2);
            fs_err::write(pipe, "").unwrap();
        });
        let compile = sandbox.cudrive("-arch=sm_80 -dc bad.cpp k.ptx -ccbin");
        let output = compile.arg(compiler).exits(1);
        assert!(
            !output.says(&["stop"]).stderr.contains("warning"),
            "{output:?}"
        );
    });
}
