//! What is particular to each protocol: TLS, S3's signatures, and the limits of gRPC servers.

use bazel_remote_apis::build::bazel::remote::execution::v2::{
    Action, ActionResult, BatchUpdateBlobsRequest, ServerCapabilities, UpdateActionResultRequest,
};
use prost::Message;
use serde_json::json;
use sha2::{Digest, Sha256};
use tonic::Code;

use super::doctor::{assert_works, both_ways, doctor, doctor_after};
use super::mock::{Mock, Reaction, Reply, message, method};
use super::servers::{BuildGrid, CacheServer, Casd, Minio, Nginx};
use super::small_build::SmallBuild;
use crate::support::{Sandbox, tool};

const CACHE: &str = "CUDRIVE_REMOTE_CACHE";

/// Makes `authority.pem` and a certificate for 127.0.0.1 that it has signed. Gives nginx's directives for that.
fn certify(sandbox: &Sandbox) -> String {
    let openssl = |line: &str| {
        let common = "req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:P-256";
        (sandbox.command(tool("openssl"), &format!("{common} {line}"))).ok()
    };
    openssl("-subj /CN=authority -keyout authority.key -out authority.pem");
    openssl(
        "-subj /CN=server -keyout server.key -out server.pem -CA authority.pem -CAkey authority.key \
         -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    );
    let [certificate, key] = ["server.pem", "server.key"].map(|name| sandbox.path(name));
    format!("ssl_certificate {certificate:?}; ssl_certificate_key {key:?};")
}

#[test]
fn https_and_grpcs_need_a_trusted_certificate_for_the_host() {
    let mut build = SmallBuild::new();
    let casd = Casd::with_options(&[]);
    let nginx = Nginx::with(
        "ssl http2",
        &format!(
            "{} location ~ ^/(build|google)\\. {{ grpc_pass {}; }}",
            certify(&build.sandbox),
            casd.url()
        ),
    );
    let port = nginx.address().port();
    for scheme in ["https", "grpcs"] {
        let sandbox = &mut build.sandbox;
        sandbox
            .set(CACHE, format!("{scheme}://127.0.0.1:{port}"))
            .unset("SSL_CERT_FILE");
        build
            .compile()
            .warns("a certificate from an unknown authority");
        let cure = doctor(&build.sandbox).fix("server-certificate");
        let variable = cure.after("set ").split(' ').next().unwrap();
        build.sandbox.set(variable, "authority.pem");
        build.assert_shares();
        assert_works(&doctor(&build.sandbox), both_ways());

        let sandbox = &mut build.sandbox;
        sandbox.set(CACHE, format!("{scheme}://localhost:{port}"));
        doctor(sandbox).says(&["server-certificate", "for another host name"]);
        let plain = scheme.trim_end_matches('s');
        sandbox.set(CACHE, format!("{plain}://127.0.0.1:{port}"));
        let cure = doctor(sandbox).fix("server-protocol");
        assert_eq!(cure.after("="), format!("{scheme}://127.0.0.1:{port}"));
    }
}

#[test]
fn s3_takes_signed_requests_and_each_wrong_setting_is_named() {
    let (minio, mut build) = (Minio::start(), SmallBuild::new());
    minio.serve(&mut build.sandbox);
    build.assert_shares();
    let sandbox = &build.sandbox;
    assert_works(&doctor(sandbox), both_ways());
    for (lines, code, cause) in [
        (
            "AWS_SECRET_ACCESS_KEY=other-secret",
            "server-refuses",
            "SignatureDoesNotMatch",
        ),
        (
            "export AWS_SESSION_TOKEN=other-token",
            "server-refuses",
            "InvalidToken",
        ),
        (
            "CUDRIVE_REMOTE_CACHE=s3://absent",
            "server-unfit",
            "no such bucket",
        ),
        (
            "unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY",
            "server-refuses",
            "AccessDenied",
        ),
        (
            "unset AWS_ACCESS_KEY_ID AWS_SECRET_ACCESS_KEY; export CUDRIVE_REMOTE_READ_ONLY=1",
            "server-refuses",
            "s3:ListBucket",
        ),
    ] {
        doctor_after(sandbox, lines).says(&[code, cause]);
    }
    let cure = doctor_after(sandbox, "unset AWS_REGION").fix("server-unfit");
    let lines = format!("unset AWS_REGION; {}", cure.line());
    assert_works(&doctor_after(sandbox, &lines), both_ways());
}

#[test]
fn s3_gets_only_its_own_credentials_and_a_denied_read_is_a_miss() {
    let denied = Reply::http(403, "<Error><Code>AccessDenied</Code></Error>");
    let mock = Mock::start(move |asked, _| match asked.method().as_str() {
        "PUT" => Reaction::Reply(Reply::http(200, "")),
        _ => Reaction::Reply(denied.clone()),
    });
    let mut build = SmallBuild::with_cache("s3://bucket");
    (build.sandbox.set("AWS_ENDPOINT_URL_S3", mock.url("http")))
        .set("AWS_ACCESS_KEY_ID", "id")
        .set("AWS_SECRET_ACCESS_KEY", "secret")
        .set("AWS_SESSION_TOKEN", "token")
        .set("CUDRIVE_REMOTE_HEADERS", "x-farm=key");
    build.compile().silent_miss();
    let last = mock.take_requests().pop().unwrap();
    assert!(last.method() == "PUT" && last.uri().path().starts_with("/bucket/ac/"));
    let headers = last.headers();
    assert!(headers["x-amz-security-token"] == "token" && !headers.contains_key("x-farm"));
    let signature = headers["authorization"].to_str().unwrap();
    assert!(signature.contains(";x-amz-security-token, "), "{signature}");
}

fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes)
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

/// These are the checks that bazel-remote makes of an entry and of its files.
#[test]
fn an_http_entry_is_an_action_result_and_a_reader_writes_nothing() {
    let nginx = Nginx::start();
    let mut build = SmallBuild::with_cache(&nginx.url());
    build.sandbox.set("CUDRIVE_REMOTE_READ_ONLY", "1");
    build.compile().silent_miss();
    assert!(build.sandbox.files(nginx.store()).is_empty());
    build.sandbox.set("CUDRIVE_REMOTE_READ_ONLY", "0");
    build.compile().silent_miss();
    let read = |path: std::path::PathBuf| build.sandbox.read(nginx.store().join(path));
    let [entry] = &build.sandbox.files(nginx.store().join("ac"))[..] else {
        panic!("{:?}", nginx.requests());
    };
    let result = ActionResult::decode(&*read(["ac".as_ref(), &**entry].iter().collect())).unwrap();
    assert!(result.output_files.len() >= 2);
    for file in result.output_files {
        let digest = file.digest.unwrap();
        let content = match file.contents.is_empty() && digest.size_bytes > 0 {
            true => read(["cas", &digest.hash].iter().collect()),
            false => file.contents,
        };
        assert!(!file.path.is_empty() && !file.path.starts_with('/'));
        assert_eq!(
            (sha256(&content), content.len() as i64),
            (digest.hash, digest.size_bytes)
        );
    }
}

#[test]
fn over_grpc_the_action_precedes_its_result_and_a_hit_takes_two_requests() {
    let casd = Casd::with_options(&[]);
    let real = casd.address();
    let mock = Mock::start(move |_, _| Reaction::Forward(real, |_| {}));
    let build = SmallBuild::with_cache(&mock.url("grpc"));
    build.compile().silent_miss();
    let requests = mock.take_requests();
    let [.., upload, update] = &requests[..] else {
        panic!("{requests:?}")
    };
    let blobs = message::<BatchUpdateBlobsRequest>(upload).requests;
    let blob = |digest| {
        &*blobs
            .iter()
            .find(|blob| blob.digest == digest)
            .unwrap()
            .data
    };
    let action = blob(message::<UpdateActionResultRequest>(update).action_digest);
    assert!(!blob(Action::decode(action).unwrap().command_digest).is_empty());

    build.compile().silent_hit();
    let requests = mock.take_requests();
    assert_eq!(
        Vec::from_iter(requests.iter().map(method)),
        ["GetActionResult", "BatchReadBlobs"]
    );
}

#[test]
fn a_server_that_takes_only_tiny_batches_and_inlines_nothing_still_serves() {
    const LIMIT: usize = 400;
    let casd = Casd::with_options(&[]);
    let real = casd.address();
    let too_large = Reply::grpc_error(Code::InvalidArgument, "the batch is too large");
    let mock = Mock::start(move |asked, _| match method(asked) {
        "BatchUpdateBlobs" if asked.body().len() > LIMIT => Reaction::Reply(too_large.clone()),
        "BatchReadBlobs" => Reaction::Reply(too_large.clone()),
        "GetCapabilities" => Reaction::Forward(real, |reply| {
            reply.edit(|server: &mut ServerCapabilities| {
                let cache = server.cache_capabilities.as_mut().unwrap();
                cache.max_batch_total_size_bytes = LIMIT as i64;
            });
        }),
        "GetActionResult" => Reaction::Forward(real, |reply| {
            reply.edit(|result: &mut ActionResult| {
                (result.output_files.iter_mut()).for_each(|file| file.contents.clear());
            });
        }),
        _ => Reaction::Forward(real, |_| {}),
    });
    SmallBuild::with_cache(&mock.url("grpc")).assert_shares();
    let requests = mock.take_requests();
    let used = |name| requests.iter().any(|asked| method(asked) == name);
    assert!(used("Write") && used("Read") && used("BatchUpdateBlobs"));
}

#[test]
#[ignore = "BuildGrid is installed only for the full run"]
fn buildgrid_shares_results_under_an_instance_with_a_slash() {
    let server = BuildGrid::start();
    let mut build = SmallBuild::with_cache(&server.url());
    build.assert_shares();
    assert_works(&doctor(&build.sandbox), both_ways());
    build
        .sandbox
        .set(CACHE, server.url().replace("team/cuda", "other"));
    let report = doctor(&build.sandbox);
    assert_eq!(report.json()["servers"][0]["works"], json!([]));
    report.says(&["the name of an instance"]);
}
