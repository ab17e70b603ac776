//! A mock for a farm's faults. It stands before a real server, and lets a test answer each request
//! to execute or to wait. Everything else goes through.

use std::pin::Pin;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex};
use std::task::{Context, Poll};

use bazel_remote_apis::build::bazel::remote::execution::v2::execution_client::ExecutionClient;
use bazel_remote_apis::build::bazel::remote::execution::v2::execution_server::{
    Execution, ExecutionServer,
};
use bazel_remote_apis::build::bazel::remote::execution::v2::{
    ExecuteOperationMetadata, ExecuteRequest, ExecuteResponse, WaitExecutionRequest,
    execution_stage::Value as Stage,
};
use bazel_remote_apis::google::longrunning::{Operation, operation};
use bazel_remote_apis::google::protobuf::Any;
use prost::Message;
use tokio::runtime::Runtime;
use tokio_stream::wrappers::TcpListenerStream;
use tokio_stream::{Stream, StreamExt};
use tonic::body::Body;
use tonic::codegen::{BoxFuture, Service, StdError, http};
use tonic::transport::{Channel, Endpoint, Server};
use tonic::{Request, Response, Status};

use super::super::servers::{CacheServer, Casd};

/// A request to the service for execution, or an upload that was held.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Asked {
    Execute,
    ExecuteAnew,
    Wait,
    Upload,
}

/// What the mock does about one.
pub enum Answer {
    /// The real server runs the action.
    Real,
    /// The same, and its response is then changed.
    Changed(Box<dyn Fn(&mut ExecuteResponse) + Send>),
    /// The same, once so many requests have come.
    RealAfter(usize),
    Refusal(Status),
    /// It names the operation, and then breaks the stream.
    Broken,
    /// The action stays at this stage for ever.
    Stuck(Stage),
    Silence,
}

pub struct GoBetween {
    url: String,
    state: Arc<State>,
    runtime: Option<Runtime>,
}

struct State {
    real: Channel,
    /// It gets the number of the request, from 0.
    script: Box<dyn Fn(usize) -> Answer + Send + Sync>,
    asked: Mutex<Vec<Asked>>,
    changed: Condvar,
    last_action: Mutex<ExecuteRequest>,
    jams: AtomicBool,
}

impl GoBetween {
    pub fn start(real: &Casd, script: impl Fn(usize) -> Answer + Send + Sync + 'static) -> Self {
        let runtime = Runtime::new().unwrap();
        let _inside = runtime.enter();
        let real = Endpoint::from_shared(format!("http://{}", real.address()));
        let state = Arc::new(State {
            real: real.unwrap().connect_lazy(),
            script: Box::new(script),
            asked: Mutex::default(),
            changed: Condvar::new(),
            last_action: Mutex::default(),
            jams: AtomicBool::new(false),
        });
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0"));
        let listener = listener.unwrap();
        let url = format!("grpc://{}", listener.local_addr().unwrap());
        let incoming = TcpListenerStream::new(listener);
        runtime.spawn(Server::builder().serve_with_incoming(Mock(state.clone()), incoming));
        Self {
            url,
            state,
            runtime: Some(runtime),
        }
    }

    /// Never answers a large upload, and after the first one refuses to say which blobs it lacks.
    pub fn jam(&self) {
        self.state.jams.store(true, Ordering::Relaxed);
    }

    pub fn asked(&self) -> Vec<Asked> {
        self.state.asked.lock().unwrap().clone()
    }

    pub fn await_requests(&self, count: usize) {
        self.state.await_requests(count);
    }
}

impl Drop for GoBetween {
    fn drop(&mut self) {
        self.runtime.take().unwrap().shutdown_background();
    }
}

impl CacheServer for GoBetween {
    fn url(&self) -> String {
        self.url.clone()
    }
}

impl State {
    /// Notes a request, and gives its number.
    fn record(&self, asked: Asked) -> usize {
        let mut all = self.asked.lock().unwrap();
        all.push(asked);
        self.changed.notify_all();
        all.len() - 1
    }

    /// The time limit only turns a hang into a failure.
    fn await_requests(&self, count: usize) {
        let (asked, limit) = (
            self.asked.lock().unwrap(),
            std::time::Duration::from_secs(300),
        );
        let waited = (self.changed).wait_timeout_while(asked, limit, |asked| asked.len() < count);
        assert!(!waited.unwrap().1.timed_out(), "too few requests have come");
    }
}

#[derive(Clone)]
struct Mock(Arc<State>);

type Operations = Pin<Box<dyn Stream<Item = Result<Operation, Status>> + Send>>;

impl Mock {
    async fn answer(
        &self,
        asked: Asked,
        action: ExecuteRequest,
    ) -> Result<Response<Operations>, Status> {
        let number = self.0.record(asked);
        let at = |stage: Stage| {
            let metadata = ExecuteOperationMetadata {
                stage: stage.into(),
                ..Default::default()
            };
            tokio_stream::once(Ok(Operation {
                name: "operation".into(),
                metadata: Some(Any {
                    value: metadata.encode_to_vec(),
                    ..Default::default()
                }),
                ..Default::default()
            }))
        };
        let change = match (self.0.script)(number) {
            Answer::Real => None,
            Answer::Changed(change) => Some(change),
            Answer::RealAfter(count) => {
                tokio::task::block_in_place(|| self.0.await_requests(count));
                None
            }
            Answer::Refusal(status) => return Err(status),
            Answer::Broken => return Ok(Response::new(Box::pin(at(Stage::Executing)))),
            Answer::Stuck(stage) => {
                return Ok(Response::new(Box::pin(
                    at(stage).chain(tokio_stream::pending()),
                )));
            }
            Answer::Silence => std::future::pending().await,
        };
        let real = ExecutionClient::new(self.0.real.clone())
            .execute(action)
            .await?;
        Ok(Response::new(Box::pin(real.into_inner().map(
            move |operation| {
                let mut operation = operation?;
                if let (Some(operation::Result::Response(any)), Some(change)) =
                    (&mut operation.result, &change)
                {
                    let mut response = ExecuteResponse::decode(&*any.value).unwrap();
                    change(&mut response);
                    any.value = response.encode_to_vec();
                }
                Ok(operation)
            },
        ))))
    }
}

#[tonic::async_trait]
impl Execution for Mock {
    type ExecuteStream = Operations;
    type WaitExecutionStream = Operations;

    async fn execute(
        &self,
        request: Request<ExecuteRequest>,
    ) -> Result<Response<Operations>, Status> {
        let action = request.into_inner();
        self.0.last_action.lock().unwrap().clone_from(&action);
        let asked = match action.skip_cache_lookup {
            true => Asked::ExecuteAnew,
            false => Asked::Execute,
        };
        self.answer(asked, action).await
    }

    async fn wait_execution(
        &self,
        request: Request<WaitExecutionRequest>,
    ) -> Result<Response<Operations>, Status> {
        assert_eq!(request.get_ref().name, "operation");
        let action = self.0.last_action.lock().unwrap().clone();
        self.answer(Asked::Wait, action).await
    }
}

impl Service<http::Request<Body>> for Mock {
    type Response = http::Response<Body>;
    type Error = StdError;
    type Future = BoxFuture<Self::Response, StdError>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), StdError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: http::Request<Body>) -> Self::Future {
        let (mock, mut real) = (self.clone(), self.0.real.clone());
        Box::pin(async move {
            let (path, jams) = (request.uri().path(), mock.0.jams.load(Ordering::Relaxed));
            if jams && path.ends_with(".ByteStream/Write") {
                mock.0.record(Asked::Upload);
                return std::future::pending().await;
            }
            let is_jammed = mock.0.asked.lock().unwrap().contains(&Asked::Upload);
            if is_jammed && path.ends_with("/FindMissingBlobs") {
                return Ok(Status::permission_denied("").into_http());
            }
            if path.contains(".Execution/") {
                return Ok(ExecutionServer::new(mock).call(request).await?);
            }
            std::future::poll_fn(|context| real.poll_ready(context)).await?;
            Ok(real.call(request).await?)
        })
    }
}
