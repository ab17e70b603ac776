//! A shared cache that is down, slow, refuses, or gives wrong things. Every compile here is checked against nvcc's cubin.

use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::Stdio;
use std::sync::mpsc;

use bazel_remote_apis::build::bazel::remote::execution::v2::{
    ActionResult, BatchReadBlobsResponse,
};
use rustix::process::{Pid, Signal, kill_process};
use tonic::Code;

use super::doctor::{assert_works, both_ways, doctor};
use super::mock::{Ending, Mock, Reaction, Reply, method};
use super::servers::{CacheServer, Casd, Nginx, Port};
use super::small_build::SmallBuild;

const CACHE: &str = "CUDRIVE_REMOTE_CACHE";
const TIMEOUT: &str = "CUDRIVE_REMOTE_TIMEOUT";

fn always(reply: Reply) -> Mock {
    Mock::start(move |_, _| Reaction::Reply(reply.clone()))
}

#[test]
fn a_server_that_is_down_is_left_alone_until_doctor_finds_it_up() {
    let (port, casd) = (Port::reserve(), Casd::with_options(&[]));
    let build = SmallBuild::with_cache(&format!("grpc://{}", port.address()));
    build
        .compile()
        .warns("could not be reached (Connection refused)");
    // A slow machine must not outlast the pause.
    for record in build.sandbox.files("../data/cudrive/servers") {
        let path = Path::new("../data/cudrive/servers").join(record);
        let longer = build
            .sandbox
            .text(&path)
            .replace("\"secs\":60,", "\"secs\":6000,");
        build.sandbox.write(path, longer);
    }
    let real = casd.address();
    let back = Mock::on(&port, move |_, _| Reaction::Forward(real, |_| {}));
    build.compile().silent_miss();
    assert!(back.take_requests().is_empty());
    assert_works(&doctor(&build.sandbox), both_ways());
    build.assert_shares();
}

#[test]
fn a_build_of_many_files_waits_once_and_warns_once() {
    for scheme in ["grpc", "http"] {
        let mock = Mock::start(|_, _| Reaction::Stall);
        let mut build = SmallBuild::with_cache(&mock.url(scheme));
        build.sandbox.set(TIMEOUT, "1");
        let together = [(); 4].map(|()| {
            let (command, name) = build.command();
            (
                command.into_std().stderr(Stdio::piped()).spawn().unwrap(),
                name,
            )
        });
        let mut compiles = Vec::from(together.map(|(child, name)| {
            let output = child.wait_with_output().unwrap();
            assert!(output.status.success());
            build.check(&name, String::from_utf8(output.stderr).unwrap())
        }));
        compiles.retain(|compile| !compile.stderr.is_empty());
        assert_eq!(compiles.len(), 1, "{compiles:?}");
        compiles[0].warns("gave no answer within 1s");
        assert!(mock.take_requests().len() <= 4);
        build.compile().silent_miss();
        assert!(mock.take_requests().is_empty());
    }
}

#[test]
fn an_answer_that_never_ends_is_given_up_whether_it_drips_or_pours() {
    let endless = |length| Reply {
        ending: Ending::More(length),
        ..Reply::http(200, "")
    };
    let mut build = SmallBuild::new();
    let dripping = always(endless(1));
    build
        .sandbox
        .set(CACHE, dripping.url("http"))
        .set(TIMEOUT, "300ms");
    build.compile().warns("gave no answer within 300ms");
    let pouring = always(endless(1 << 20));
    (build
        .sandbox
        .set(CACHE, pouring.url("http"))
        .set(TIMEOUT, "5m"))
    .set("CUDRIVE_REMOTE_READ_ONLY", "1");
    build.compile().warns("sent damaged data");
}

#[test]
fn a_lookup_of_a_name_that_never_ends_is_given_up() {
    let port = Port::reserve();
    let mut build = SmallBuild::with_cache(&format!("grpc://localhost:{}", port.address().port()));
    let sandbox = &mut build.sandbox;
    sandbox.write(
        "stall.c",
        "int pause(void);\nint getaddrinfo() { for (;;) pause(); }\n",
    );
    sandbox
        .command("gcc", "-shared -fPIC stall.c -o stall.so")
        .silent();
    let library = sandbox.path("stall.so");
    sandbox.set("LD_PRELOAD", library).set(TIMEOUT, "200ms");
    build.compile().warns("gave no answer within 200ms");
}

#[test]
fn a_busy_server_is_asked_again_unless_it_wants_too_long_a_wait() {
    let casd = Casd::with_options(&[]);
    let real = casd.address();
    let flaky = Mock::start(move |_, before| match before {
        0 => Reaction::Reply(Reply::grpc_error(Code::Unavailable, "starting")),
        1 => Reaction::Reply(Reply::http(502, "no upstream")),
        _ => Reaction::Forward(real, |_| {}),
    });
    let mut build = SmallBuild::with_cache(&flaky.url("grpc"));
    build.assert_shares();
    for (busy, attempts) in [
        (always(Reply::http(503, "")), 4),
        (
            always(Reply::http(503, "").header("retry-after", "3600")),
            1,
        ),
    ] {
        build.sandbox.set(CACHE, busy.url("http"));
        build.compile().warns("failed (HTTP 503");
        assert_eq!(busy.take_requests().len(), attempts);
    }
}

#[test]
fn no_credential_is_shown_or_stored_even_if_the_server_repeats_it() {
    const TOKEN: &str = "Zq7hunter2Zq7hunter3";
    let echo = format!("<Code>{TOKEN}</Code> bad token: Bearer {}", &TOKEN[..12]);
    let mut build = SmallBuild::new();
    (build.sandbox.set(
        "CUDRIVE_REMOTE_HEADERS",
        format!("authorization=Bearer {TOKEN}"),
    ))
    .set("AWS_ACCESS_KEY_ID", TOKEN)
    .set("AWS_SECRET_ACCESS_KEY", "Zq7hunter4")
    .set("CUDRIVE_LOG", "trace,h2=trace,hyper_util=trace")
    .set("CUDRIVE_EXPLAIN", "1");
    for (scheme, reply, cause) in [
        (
            "grpc",
            Reply::grpc_error(Code::Unauthenticated, &echo),
            "refused access",
        ),
        (
            "grpc",
            Reply::grpc_error(Code::InvalidArgument, &echo),
            "bad token",
        ),
        ("http", Reply::http(401, &echo), "refused access"),
        ("s3", Reply::http(403, &echo), "refused access"),
    ] {
        let mock = always(reply);
        let url = if scheme == "s3" {
            "s3://bucket".into()
        } else {
            mock.url(scheme)
        };
        build
            .sandbox
            .set(CACHE, url)
            .set("AWS_ENDPOINT_URL", mock.url("http"));
        let (compiled, report) = (build.compile(), doctor(&build.sandbox));
        let shown = format!("{}{report:?}", compiled.stderr);
        assert!(
            compiled.stderr.contains(cause) && !shown.contains("hunter"),
            "{shown}"
        );
        let sent = mock.take_requests().remove(0);
        assert!(
            sent.headers()["authorization"]
                .to_str()
                .unwrap()
                .contains(TOKEN)
        );
    }
    build.sandbox.command("grep", "-r hunter ..").exits(1);
}

#[test]
fn a_server_that_refuses_writes_still_serves_reads() {
    // With 444, nginx hangs up.
    for status in [403, 444] {
        let rule = format!(
            r#"set $by "$request_method$http_x_role"; if ($by = PUT) {{ return {status}; }}"#
        );
        let nginx = Nginx::with("", &rule);
        let mut build = SmallBuild::with_cache(&nginx.url());
        build.compile().warns("CUDRIVE_REMOTE_READ_ONLY=1");
        build.compile().silent_miss();
        build.sandbox.set("CUDRIVE_REMOTE_HEADERS", "x-role=writer");
        build.compile().silent_miss();
        build.sandbox.unset("CUDRIVE_REMOTE_HEADERS");
        build.compile().silent_hit();
    }
}

#[test]
fn no_redirect_is_followed_and_no_proxy_is_used() {
    let elsewhere = always(Reply::http(404, ""));
    let moved = always(Reply::http(302, "").header("location", &elsewhere.url("http")));
    let mut build = SmallBuild::with_cache(&moved.url("http"));
    for variable in ["http_proxy", "HTTP_PROXY", "ALL_PROXY"] {
        build.sandbox.set(variable, elsewhere.url("http"));
    }
    build.compile().warns("sent a redirect");
    assert!(elsewhere.take_requests().is_empty());
}

#[test]
fn what_a_store_has_lost_or_damaged_is_compiled_and_stored_again() {
    let flip: fn(&Path) = |file| {
        let mut bytes = fs_err::read(file).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        fs_err::write(file, bytes).unwrap();
    };
    let nginx = Nginx::start();
    let build = SmallBuild::with_cache(&nginx.url());
    build.compile().silent_miss();
    for (folder, harm, is_damage) in [
        (
            "cas",
            (|file| fs_err::remove_file(file).unwrap()) as fn(&Path),
            false,
        ),
        ("cas", flip, true),
        ("ac", flip, true),
        (
            "ac",
            |file| fs_err::write(file, "<html>Sign in</html>").unwrap(),
            true,
        ),
    ] {
        let folder = nginx.store().join(folder);
        (build.sandbox.files(&folder).iter()).for_each(|file| harm(&folder.join(file)));
        let compiled = build.compile();
        assert!(!compiled.is_shared_hit);
        if is_damage {
            compiled.warns("sent damaged data");
            fs_err::remove_dir_all(build.sandbox.path("../data/cudrive/servers")).unwrap();
        } else {
            compiled.silent_miss();
        }
        build.compile().silent_hit();
    }
}

#[test]
fn a_grpc_server_s_lost_or_damaged_answers_are_misses() {
    let casd = Casd::with_options(&[]);
    let real = casd.address();
    let mut build = SmallBuild::with_cache(&casd.url());
    build.compile().silent_miss();
    type Harm = fn(&mut Reply);
    let harms: [(&str, Harm, bool); 4] = [
        (
            "BatchReadBlobs",
            |reply| {
                reply.edit(|batch: &mut BatchReadBlobsResponse| {
                    batch.responses[0].status.get_or_insert_default().code = Code::NotFound.into();
                })
            },
            false,
        ),
        (
            "BatchReadBlobs",
            |reply| {
                reply.edit(|batch: &mut BatchReadBlobsResponse| batch.responses[0].data[0] ^= 1)
            },
            true,
        ),
        (
            "GetActionResult",
            |reply| reply.edit(|result: &mut ActionResult| drop(result.output_files.pop())),
            true,
        ),
        ("GetActionResult", |reply| reply.body[5..].fill(0xff), true),
    ];
    // Each mock lives on, so that the next cannot get its port and with it its record.
    let mocks = harms.map(|(harmed, harm, is_damage)| {
        let mock = Mock::start(move |asked, _| match method(asked) == harmed {
            true => Reaction::Forward(real, harm),
            false => Reaction::Forward(real, |_| {}),
        });
        (mock, is_damage)
    });
    for (mock, is_damage) in &mocks {
        build.sandbox.set(CACHE, mock.url("grpc"));
        let compiled = build.compile();
        match is_damage {
            true => assert!(!compiled.warns("sent damaged data").is_shared_hit),
            false => compiled.silent_miss(),
        }
    }
}

#[test]
fn an_interrupt_ends_the_wait_for_a_server() {
    let (arrived, arrival) = mpsc::channel();
    let mock = Mock::start(move |_, _| {
        let _ = arrived.send(());
        Reaction::Stall
    });
    let mut build = SmallBuild::with_cache(&mock.url("grpc"));
    build.sandbox.set(TIMEOUT, "600m");
    let mut child = build.command().0.into_std().spawn().unwrap();
    let was_asked = arrival.recv_timeout(std::time::Duration::from_secs(300));
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(Signal::INT.as_raw()));
    was_asked.unwrap();
    assert!(build.sandbox.files("../data/cudrive/servers").is_empty());
}
