//! One execution of an action, followed through its stream of operations to the server's response.

use std::cell::{Cell, RefCell};
use std::time::{Duration, Instant};

use bazel_remote_apis::build::bazel::remote::execution::v2::execution_client::ExecutionClient;
use bazel_remote_apis::build::bazel::remote::execution::v2::{
    ExecuteOperationMetadata, ExecuteRequest, ExecuteResponse, WaitExecutionRequest,
    execution_stage::Value as Stage,
};
use bazel_remote_apis::google::longrunning::{Operation, operation};
use bazel_remote_apis::google::rpc;
use prost::Message;
use tokio::time::sleep;
use tonic::{Code, Status, Streaming};

use super::patience::{LONGEST, Patience, Verdict};
use super::pulse::Pulse;
use crate::error::Error;
use crate::remote::Grpc;
use crate::remote::blob::BlobId;
use crate::remote::fault::Fault;
use crate::remote::grpc::digest;
use crate::remote::link::Call;

/// How many streams in a row may break at once. One that has lasted is no fault, since proxies end idle ones.
const MOST_BREAKS: u32 = 4;
const LASTING: Duration = Duration::from_secs(5);
const FIRST_BACKOFF: Duration = Duration::from_millis(25);

/// An execution that is under way.
pub struct Execution<'a> {
    grpc: &'a Grpc,
    call: &'a Call<'a>,
    action: BlobId,
    /// It beats while any of this user's steps has a worker.
    workers: &'a Pulse,
    /// The server's name for the operation, or nothing yet.
    name: RefCell<String>,
    has_worker: Cell<bool>,
}

impl<'a> Execution<'a> {
    pub fn new(grpc: &'a Grpc, call: &'a Call<'a>, action: BlobId, workers: &'a Pulse) -> Self {
        Self {
            grpc,
            call,
            action,
            workers,
            name: RefCell::default(),
            has_worker: Cell::new(false),
        }
    }

    /// The response. A complaint about missing blobs comes as its status, however the server has sent it.
    pub async fn run(self, skip_cache_lookup: bool) -> Result<ExecuteResponse, Fault> {
        tokio::select! {
            biased;
            response = self.follow(skip_cache_lookup) => response,
            fault = self.watch() => Err(fault),
        }
    }

    async fn follow(&self, skip_cache_lookup: bool) -> Result<ExecuteResponse, Fault> {
        let mut breaks = 0;
        loop {
            let (start, is_resumed) = (Instant::now(), !self.name.borrow().is_empty());
            let status = match self.open(skip_cache_lookup).await? {
                Ok(stream) => match self.read(stream).await {
                    Ok(result) => return response_in(result),
                    Err(status) => status,
                },
                Err(status) => status,
            };
            let fault = match status.code() {
                Code::NotFound | Code::Unimplemented if is_resumed => {
                    self.name.take();
                    self.has_worker.set(false);
                    Fault::Unfit(Error::new("forgets the steps that it is given"))
                }
                Code::FailedPrecondition | Code::NotFound => return Ok(refusal(&status)),
                Code::Unimplemented => {
                    let error = Error::new("is a cache that runs no steps");
                    return Err(Fault::Unfit(error.fix(
                        "name it in CUDRIVE_REMOTE_CACHE, and `unset CUDRIVE_REMOTE_EXEC`",
                    )));
                }
                _ => match self.grpc.fault(&status) {
                    fault if fault.is_transient() => fault,
                    fault => return Err(fault),
                },
            };
            breaks = if start.elapsed() < LASTING {
                breaks + 1
            } else {
                0
            };
            if breaks > MOST_BREAKS {
                return Err(fault);
            }
            tracing::debug!("the stream of action {} broke: {fault}", self.action);
            sleep(retry_after(&fault).max(FIRST_BACKOFF * (1 << breaks))).await;
        }
    }

    /// Starts the execution, or joins it again. Only a status that passes by itself is tried again here.
    async fn open(
        &self,
        skip_cache_lookup: bool,
    ) -> Result<Result<Streaming<Operation>, Status>, Fault> {
        let attempt = async || {
            let mut client = ExecutionClient::new(self.grpc.channel()?);
            let name = self.name.borrow().clone();
            let opened = if name.is_empty() {
                let request = ExecuteRequest {
                    instance_name: self.grpc.instance().to_owned(),
                    action_digest: Some(digest(self.action)),
                    skip_cache_lookup,
                    ..Default::default()
                };
                self.call.meter.sent(request.encoded_len());
                client.execute(request).await
            } else {
                client.wait_execution(WaitExecutionRequest { name }).await
            };
            match opened.as_ref().map_err(|status| self.grpc.fault(status)) {
                Err(fault) if fault.is_transient() => Err(fault),
                _ => Ok(opened.map(tonic::Response::into_inner)),
            }
        };
        self.call.request(attempt).await
    }

    /// Reads a stream up to the operation that is done.
    async fn read(
        &self,
        mut stream: Streaming<Operation>,
    ) -> Result<Option<operation::Result>, Status> {
        while let Some(operation) = stream.message().await? {
            self.note(&operation);
            if operation.done {
                return Ok(operation.result);
            }
        }
        Err(Status::unavailable("the stream ended before the step"))
    }

    fn note(&self, operation: &Operation) {
        self.call.meter.received(operation.encoded_len());
        self.name.borrow_mut().clone_from(&operation.name);
        let metadata = operation.metadata.as_ref();
        let metadata = metadata.and_then(|it| ExecuteOperationMetadata::decode(&*it.value).ok());
        let stage = metadata.map_or(Stage::Unknown, |it| it.stage());
        tracing::trace!("action {} is at the stage {stage:?}", self.action);
        // A server that names no stage gets the benefit of the doubt.
        let has_worker = !matches!(stage, Stage::Queued | Stage::CacheCheck);
        self.has_worker.set(has_worker);
        if stage == Stage::Executing {
            self.workers.beat();
        }
    }

    /// Ends when the step has waited too long, or the server has stopped answering.
    async fn watch(&self) -> Fault {
        let timeout = self.call.server.timeout;
        let (mut patience, mut seen) = (Patience::default(), self.workers.last_beat());
        loop {
            sleep(Patience::tick_length(timeout)).await;
            if self.has_worker.get() {
                self.workers.beat();
            }
            let has_beaten = std::mem::replace(&mut seen, self.workers.last_beat()) != seen;
            let checked = match patience.tick(has_beaten || self.has_worker.get()) {
                Verdict::Wait => Ok(()),
                Verdict::AskServer => self.grpc.missing(self.call, &[self.action]).await.map(drop),
                Verdict::Stalled => self.ask_for_stage().await,
                Verdict::TooLong => Err(Fault::TimedOut(timeout * LONGEST)),
            };
            if let Err(fault) = checked {
                return fault;
            }
        }
    }

    /// Fails unless the step has a worker by now, which a server need not tell unasked.
    async fn ask_for_stage(&self) -> Result<(), Fault> {
        let timeout = self.call.server.timeout;
        if self.name.borrow().is_empty() {
            return Err(Fault::TimedOut(timeout));
        }
        let current = async { self.open(false).await.ok()?.ok()?.message().await.ok()? };
        let current = tokio::time::timeout(timeout / 4, current).await;
        (current.ok().flatten()).inspect(|operation| self.note(operation));
        match self.has_worker.get() {
            true => Ok(()),
            false => Err(Fault::Unfit(
                Error::new(format!("gave no step a worker for {timeout:?}")).fix(
                    "start workers that fit CUDRIVE_REMOTE_PLATFORM, or raise CUDRIVE_REMOTE_TIMEOUT if they are only busy",
                ),
            )),
        }
    }
}

/// The time for which a server has asked to be left alone.
pub fn retry_after(fault: &Fault) -> Duration {
    match fault {
        Fault::Failing { retry_after, .. } => retry_after.unwrap_or_default(),
        _ => Duration::ZERO,
    }
}

fn response_in(result: Option<operation::Result>) -> Result<ExecuteResponse, Fault> {
    match result.ok_or(Fault::Damaged)? {
        operation::Result::Response(any) => {
            ExecuteResponse::decode(&*any.value).map_err(|_| Fault::Damaged)
        }
        // The specification forbids this field, but some servers use it.
        operation::Result::Error(status) => Ok(response_with(status)),
    }
}

fn refusal(status: &Status) -> ExecuteResponse {
    response_with(rpc::Status {
        code: status.code().into(),
        message: status.message().to_owned(),
        ..rpc::Status::decode(status.details()).unwrap_or_default()
    })
}

fn response_with(status: rpc::Status) -> ExecuteResponse {
    ExecuteResponse {
        status: Some(status),
        ..Default::default()
    }
}
