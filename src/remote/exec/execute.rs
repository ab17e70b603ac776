//! A job from its upload to its outputs, with the second tries that the specification asks for.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use bazel_remote_apis::build::bazel::remote::execution::v2::{ActionResult, Digest};
use bazel_remote_apis::google::protobuf::Timestamp;
use bazel_remote_apis::google::rpc;
use prost::Message;
use tonic::Code;

use super::action::Action;
use super::job::{Finished, Job};
use super::operation::{Execution, retry_after};
use super::pulse::Pulse;
use crate::error::Error;
use crate::remote::Grpc;
use crate::remote::blob::BlobId;
use crate::remote::fault::{Access, Fault};
use crate::remote::grpc::{Source, blob_id};
use crate::remote::link::Call;

/// How often a server is asked to execute one action.
const ATTEMPTS: u32 = 3;
const BACKOFF: Duration = Duration::from_millis(100);

/// `google.rpc.PreconditionFailure`, which the generated code lacks.
#[derive(Message)]
struct PreconditionFailure {
    #[prost(message, repeated, tag = "1")]
    violations: Vec<Violation>,
}

#[derive(Message)]
struct Violation {
    #[prost(string, tag = "1")]
    kind: String,
    #[prost(string, tag = "2")]
    subject: String,
}

/// Has the action run. The names of the files that this farm's compiles share begin with `pulses`.
pub async fn execute(
    grpc: &Grpc,
    call: &Call<'_>,
    action: &Action<'_>,
    pulses: &Path,
) -> Result<Finished, Fault> {
    // For a cache these faults concern one entry. A farm that has them would waste every step's trip.
    let fix = "check the server's disk, and that its store has room for a build's files";
    (attempts(grpc, call, action, pulses).await).map_err(|fault| match fault {
        Fault::Lost | Fault::Damaged | Fault::TooLarge => {
            let fix = call
                .server
                .cure(Access::Execute, &fault)
                .unwrap_or(fix.into());
            Fault::Unfit(Error::new(fault).fix(fix))
        }
        fault => fault,
    })
}

async fn attempts(
    grpc: &Grpc,
    call: &Call<'_>,
    action: &Action<'_>,
    pulses: &Path,
) -> Result<Finished, Fault> {
    let workers = Pulse::at(&pulses.with_extension("workers"));
    let (mut attempt, mut skip_cache_lookup, mut denied) = (0, false, BTreeSet::new());
    loop {
        attempt += 1;
        upload(grpc, call, action, &denied, pulses).await?;
        let execution = Execution::new(grpc, call, action.id, &workers);
        let response = execution.run(skip_cache_lookup).await?;
        let (status, is_last) = (response.status.unwrap_or_default(), attempt == ATTEMPTS);
        match (grpc.fault_of_part(&status), Code::from(status.code)) {
            (Ok(()), _) => {}
            (Err(fault), _) if is_last || retry_after(&fault) > call.server.timeout => {
                return Err(fault);
            }
            // At first the server is asked anew what it lacks, so that one compile uploads a lost tool for all.
            (Err(_), Code::FailedPrecondition | Code::NotFound) => {
                denied.extend(missing_blobs(&status).filter(|_| attempt > 1));
                continue;
            }
            (Err(fault), code) if fault.is_transient() && code != Code::DeadlineExceeded => {
                tokio::time::sleep(retry_after(&fault).max(BACKOFF * attempt)).await;
                continue;
            }
            (Err(fault), _) => return Err(fault),
        }
        let (result, is_old) = (
            response.result.ok_or(Fault::Damaged)?,
            response.cached_result,
        );
        if !is_old {
            workers.beat();
        }
        match fetch(grpc, call, action.job, result, is_old).await {
            // Some servers remember failures, and results whose files they have lost. A new run replaces those.
            Ok(Finished { outputs: None, .. }) | Err(Fault::Lost | Fault::Damaged)
                if is_old && !is_last =>
            {
                skip_cache_lookup = true;
            }
            finished => return finished,
        }
    }
}

/// Uploads the blobs that the server lacks, and those that it has `denied` having when it needed them.
async fn upload(
    grpc: &Grpc,
    call: &Call<'_>,
    action: &Action<'_>,
    denied: &BTreeSet<BlobId>,
    pulses: &Path,
) -> Result<(), Fault> {
    let lacking = async |blobs: &mut Vec<(BlobId, Source)>| {
        let ids = Vec::from_iter(blobs.iter().map(|(id, _)| *id));
        let missing = grpc.missing(call, &ids).await?;
        blobs.retain(|(id, _)| missing.contains(id) || denied.contains(id));
        Ok::<_, Fault>(())
    };
    let send = async |blobs: &[(BlobId, Source)]| match blobs {
        [] => Ok(()),
        _ => grpc.upload(call, blobs).await,
    };
    let mut blobs = Vec::from_iter(action.blobs());
    lacking(&mut blobs).await?;
    let is_tool = |(_, source): &(BlobId, Source)| matches!(source, Source::File(_));
    let (mut tools, data): (Vec<_>, Vec<_>) = blobs.into_iter().partition(is_tool);
    send(&data).await?;
    if tools.is_empty() {
        return Ok(());
    }
    let send_once = async {
        lacking(&mut tools).await?;
        send(&tools).await
    };
    let uploads = Pulse::at(&pulses.with_extension("uploads"));
    // Where an upload hangs, each compile in the line would otherwise wait for a timeout of its own.
    tokio::select! {
        sent = uploads.alone(call.server.timeout, send_once) => sent,
        fault = call.left_out() => Err(fault),
    }
}

/// The blobs that a status names as missing, in the form `blobs/HASH/SIZE`.
fn missing_blobs(status: &rpc::Status) -> impl Iterator<Item = BlobId> {
    (status.details.iter())
        .filter(|detail| detail.type_url.ends_with("/google.rpc.PreconditionFailure"))
        .filter_map(|detail| PreconditionFailure::decode(&*detail.value).ok())
        .flat_map(|failure| failure.violations)
        .filter(|violation| violation.kind == "MISSING")
        .filter_map(|violation| {
            let mut parts = violation.subject.rsplit('/');
            let size = parts.next()?.parse().ok()?;
            BlobId::from_hex(parts.next()?, size)
        })
}

/// Downloads a result's messages, and its outputs if it has succeeded.
async fn fetch(
    grpc: &Grpc,
    call: &Call<'_>,
    job: &Job,
    result: ActionResult,
    is_old: bool,
) -> Result<Finished, Fault> {
    let digest_of = |path: &String| {
        let mut files = result.output_files.iter();
        files.find(|file| file.path == *path)?.digest.as_ref()
    };
    let outputs: Option<Vec<_>> = job.outputs.iter().map(digest_of).collect();
    let outputs = outputs.filter(|_| result.exit_code == 0);
    // A message comes in the result itself, under a digest, or in both ways.
    let stream = |digest: Option<&Digest>, raw: &[u8]| match digest {
        Some(digest) if raw.is_empty() && digest.size_bytes > 0 => blob_id(Some(digest)),
        Some(_) if !raw.is_empty() && blob_id(digest)? != BlobId::of(raw) => Err(Fault::Damaged),
        _ => Ok(BlobId::of(&[])),
    };
    let streams = [
        stream(result.stdout_digest.as_ref(), &result.stdout_raw),
        stream(result.stderr_digest.as_ref(), &result.stderr_raw),
    ];
    let files = outputs.iter().flatten().map(|digest| blob_id(Some(digest)));
    let ids: Vec<_> = streams.into_iter().chain(files).collect::<Result<_, _>>()?;
    let has_outputs = outputs.is_some();
    let mut contents = grpc.download(call, &ids).await?.into_iter();
    let mut message = |raw: Vec<u8>| [raw, contents.next().unwrap_or_default()].concat();
    let (stdout, stderr) = (message(result.stdout_raw), message(result.stderr_raw));
    let times = result
        .execution_metadata
        .filter(|_| !is_old)
        .unwrap_or_default();
    let ran = between(
        times.execution_start_timestamp,
        times.execution_completed_timestamp,
    );
    let held = between(
        times.worker_start_timestamp,
        times.worker_completed_timestamp,
    );
    Ok(Finished {
        exit_code: result.exit_code,
        stdout,
        stderr,
        outputs: has_outputs.then(|| contents.collect()),
        queued: between(times.queued_timestamp, times.worker_start_timestamp).unwrap_or_default(),
        worker_time: ran.or(held).unwrap_or_default(),
    })
}

fn between(start: Option<Timestamp>, end: Option<Timestamp>) -> Option<Duration> {
    let since_1970 = |time: Timestamp| {
        let seconds = Duration::from_secs(u32::try_from(time.seconds).ok()?.into());
        Some(seconds + Duration::from_nanos(time.nanos.try_into().ok()?)).filter(|it| !it.is_zero())
    };
    since_1970(end?)?.checked_sub(since_1970(start?)?)
}
