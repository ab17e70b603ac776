//! A test of whether a farm has a worker, for `doctor`.

use std::collections::BTreeSet;
use std::path::Path;

use tonic::Code;

use super::action::Action;
use super::job::Job;
use super::operation::Execution;
use super::pulse::Pulse;
use crate::error::Error;
use crate::remote::Grpc;
use crate::remote::fault::Fault;
use crate::remote::link::Call;

/// Submits an action whose program does not exist. It needs no upload of a tool, and only a worker can fail it.
pub async fn find_worker(
    grpc: &Grpc,
    call: &Call<'_>,
    platform: &BTreeSet<(String, String)>,
) -> Result<(), Fault> {
    let job = Job {
        directory: "work",
        arguments: vec!["./cudrive-doctor".to_owned()],
        variables: Vec::new(),
        inputs: Vec::new(),
        outputs: Vec::new(),
    };
    let action = Action::of(&job, platform);
    grpc.upload(call, &Vec::from_iter(action.blobs())).await?;
    // With no file, the progress of this user's builds does not prolong the wait.
    let workers = Pulse::at(Path::new(""));
    let limit = 2 * call.server.timeout;
    let response = tokio::time::timeout(
        limit,
        Execution::new(grpc, call, action.id, &workers).run(true),
    );
    let response = response.await.map_err(|_| Fault::TimedOut(limit))??;
    let status = response.status.unwrap_or_default();
    match (Code::from(status.code), grpc.fault_of_part(&status)) {
        (Code::FailedPrecondition, Err(fault)) => Err(Fault::Unfit(
            Error::new(fault).fix("start workers that fit CUDRIVE_REMOTE_PLATFORM"),
        )),
        (Code::Unavailable | Code::ResourceExhausted, Err(fault))
        | (_, Err(fault @ Fault::Refused(_))) => Err(fault),
        _ => Ok(()),
    }
}
