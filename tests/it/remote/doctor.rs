//! `cudrive doctor` on servers that work, and on each way to set one up wrongly.

use serde_json::{Value, json};

use super::mock::{Mock, Reaction, Reply, method};
use super::servers::{CacheServer, Casd, Nginx, Port};
use super::small_build::be_patient;
use crate::support::{Output, Sandbox, tool};

const CACHE: &str = "CUDRIVE_REMOTE_CACHE";
const EXEC: &str = "CUDRIVE_REMOTE_EXEC";

fn sandbox() -> Sandbox {
    let mut sandbox = Sandbox::new();
    be_patient(&mut sandbox);
    sandbox
}

/// `doctor`, after these lines have been typed.
pub fn doctor_after(sandbox: &Sandbox, lines: &str) -> Output {
    (sandbox.paste(&format!("{lines}\ncudrive doctor --format json"))).run()
}

pub fn doctor(sandbox: &Sandbox) -> Output {
    doctor_after(sandbox, "")
}

/// Asserts that no finding is about a server, and that the servers allow just this.
#[track_caller]
pub fn assert_works(report: &Output, accesses: Value) {
    assert!(!report.stdout.contains("\"server-"), "{report:?}");
    let servers = report.json()["servers"]
        .as_array()
        .cloned()
        .unwrap_or_default();
    let works = Value::from_iter(servers.iter().map(|server| server["works"].clone()));
    assert_eq!(works, accesses, "{report:?}");
}

pub fn both_ways() -> Value {
    json!([["read", "write"]])
}

#[test]
fn each_server_has_a_row_and_the_test_entry_is_stored_once() {
    let (nginx, casd) = (Nginx::start(), Casd::start());
    let mut sandbox = sandbox();
    sandbox.set(CACHE, nginx.url()).set(EXEC, casd.url());
    assert_works(&doctor(&sandbox), json!([["read", "write"], ["execute"]]));
    sandbox.cudrive("doctor").run().says(&[
        &format!("{} (reads and writes, answers in ", nginx.url()),
        &format!("{} (has a worker, answers in ", casd.url()),
    ]);
    assert_eq!(sandbox.files(nginx.store()).len(), 2);
}

#[test]
fn with_no_server_set_it_opens_no_network_socket() {
    let sandbox = sandbox();
    let traced = sandbox.command(tool("strace"), "-f -e trace=socket,execve -o calls");
    let report = traced
        .args([crate::support::CUDRIVE, "doctor", "--format=json"])
        .run();
    assert_works(&report, json!([]));
    let calls = sandbox.text("calls");
    assert!(
        calls.contains("execve") && !calls.contains("AF_INET"),
        "{calls}"
    );
}

#[test]
fn a_server_that_is_down_is_named() {
    let (mut sandbox, port) = (sandbox(), Port::reserve());
    sandbox.set(EXEC, format!("grpc://{}", port.address()));
    let report = doctor(&sandbox);
    let cure = report.says(&["Connection refused"]).fix("server-down");
    assert_works(&doctor_after(&sandbox, cure.quoted()), json!([]));
}

#[test]
fn a_url_of_the_wrong_kind_gets_the_right_one_as_its_cure() {
    let (nginx, casd) = (Nginx::start(), Casd::with_options(&[]));
    let mut sandbox = sandbox();
    for (right, wrong_schemes) in [
        (nginx.url(), ["grpc", "https"]),
        (casd.url(), ["http", "grpcs"]),
    ] {
        for scheme in wrong_schemes {
            sandbox.set(
                CACHE,
                format!("{scheme}:{}", right.split_once(':').unwrap().1),
            );
            let cure = doctor(&sandbox).fix("server-protocol");
            assert_eq!(cure.line(), format!("export {CACHE}={right}"));
            assert_works(&doctor_after(&sandbox, cure.line()), both_ways());
        }
    }
}

#[test]
fn credentials_are_tried_for_reading_and_for_writing() {
    let nginx = Nginx::with(
        "",
        r#"if ($http_authorization !~ "^Bearer (reader|writer)$") { return 401; }
           set $request_by "$request_method $http_authorization";
           if ($request_by = "PUT Bearer reader") { return 403; }"#,
    );
    let mut sandbox = sandbox();
    nginx.serve(&mut sandbox);
    let cure = doctor(&sandbox).says(&["HTTP 401"]).fix("server-refuses");
    let variable = cure.after("credentials into ");
    sandbox.set(variable, "Authorization: Bearer reader");
    let cure = doctor(&sandbox).says(&["writing"]).fix("server-refuses");
    assert_works(&doctor_after(&sandbox, cure.quoted()), json!([["read"]]));
    assert!(sandbox.files(nginx.store()).is_empty());
    sandbox.set(variable, "x-team=cuda,authorization=Bearer writer");
    assert_works(&doctor(&sandbox), both_ways());
}

#[test]
fn a_web_server_with_its_default_settings_is_told_what_to_allow() {
    let mut sandbox = sandbox();
    let small = Nginx::with("", "client_max_body_size 1m;");
    small.serve(&mut sandbox);
    let cure = doctor(&sandbox).fix("server-unfit");
    assert_eq!(cure.after("limit on "), "the size of an upload");
    let plain = Nginx::with("", "dav_methods off;");
    plain.serve(&mut sandbox);
    let cure = doctor(&sandbox)
        .says(&["takes no uploads"])
        .fix("server-unfit");
    assert_works(&doctor_after(&sandbox, cure.quoted()), json!([["read"]]));
}

#[test]
fn a_grpc_server_needs_sha256_and_for_remote_steps_execution() {
    let mut sandbox = sandbox();
    let sha512 = Casd::with_options(&["--digest-function=SHA512"]);
    sha512.serve(&mut sandbox);
    doctor(&sandbox).says(&["server-unfit", "does not take SHA-256"]);
    let cache_only = Casd::with_options(&[]);
    sandbox
        .set(CACHE, cache_only.url())
        .set(EXEC, cache_only.url());
    let cure = doctor(&sandbox)
        .says(&["runs no actions"])
        .fix("server-unfit");
    assert_works(&doctor_after(&sandbox, cure.quoted()), both_ways());
}

#[test]
fn a_farm_is_asked_for_a_worker_with_the_user_s_properties() {
    let casd = Casd::start();
    let real = casd.address();
    let mock = Mock::start(move |asked, _| match method(asked) {
        "Execute" => Reaction::Reply(Reply::grpc_error(
            tonic::Code::FailedPrecondition,
            "no workers",
        )),
        _ => Reaction::Forward(real, |_| {}),
    });
    let mut sandbox = sandbox();
    sandbox
        .set(EXEC, mock.url("grpc"))
        .set("CUDRIVE_REMOTE_PLATFORM", "pool=cuda-pool");
    let cure = doctor(&sandbox).says(&["no workers"]).fix("server-unfit");
    assert_eq!(cure.after("workers that fit "), "CUDRIVE_REMOTE_PLATFORM");
    let mut sent = mock
        .take_requests()
        .into_iter()
        .map(|asked| asked.into_body());
    assert!(sent.any(|body| String::from_utf8_lossy(&body).contains("cuda-pool")));
}
