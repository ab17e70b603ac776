//! The connection that the generated gRPC clients use.

use std::task::{Context, Poll};

use bazel_remote_apis::build::bazel::remote::execution::v2::{RequestMetadata, ToolDetails};
use hyper::body::Incoming;
use hyper::header::{CONTENT_TYPE, HeaderMap};
use hyper::{Request, Response, StatusCode};
use prost::Message;
use tonic::body::Body;
use tonic::codegen::{BoxFuture, Service};
use tonic::metadata::{MetadataMap, MetadataValue};

use crate::remote::fault::Fault;
use crate::remote::link::Transport;

/// One HTTP/2 connection, which is made again when it breaks. Its clones share it.
#[derive(Clone)]
pub struct Channel {
    pub(super) transport: Transport,
    pub(super) origin: String,
}

impl Service<Request<Body>> for Channel {
    type Response = Response<Incoming>;
    type Error = Fault;
    type Future = BoxFuture<Self::Response, Fault>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Fault>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, mut request: Request<Body>) -> Self::Future {
        let Self { transport, origin } = self.clone();
        Box::pin(async move {
            let uri = format!("{origin}{}", request.uri().path()).parse();
            *request.uri_mut() = uri.map_err(|_| Fault::Local("its URL is not valid".into()))?;
            only_grpc(transport.send(request).await?)
        })
    }
}

/// A web server, or a proxy that stands before the real one, answers with an HTTP status alone.
fn only_grpc(response: Response<Incoming>) -> Result<Response<Incoming>, Fault> {
    let kind = response.headers().get(CONTENT_TYPE);
    if kind.is_some_and(|kind| kind.as_bytes().starts_with(b"application/grpc"))
        || response.headers().contains_key("grpc-status")
    {
        return Ok(response);
    }
    let cause = format!("HTTP {}", response.status());
    Err(match response.status() {
        StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => Fault::Refused(cause),
        StatusCode::PAYLOAD_TOO_LARGE => Fault::TooLarge,
        status if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS => {
            let retry_after = None;
            Fault::Failing { cause, retry_after }
        }
        _ => Fault::WrongKind(format!("it answers gRPC with {cause}")),
    })
}

/// The header by which the API has a client name itself in a server's logs.
pub fn introduction() -> HeaderMap {
    let about = RequestMetadata {
        tool_details: Some(ToolDetails {
            tool_name: "cudrive".to_owned(),
            tool_version: env!("CARGO_PKG_VERSION").to_owned(),
        }),
        ..Default::default()
    };
    let mut metadata = MetadataMap::new();
    metadata.insert_bin(
        "build.bazel.remote.execution.v2.requestmetadata-bin",
        MetadataValue::from_bytes(&about.encode_to_vec()),
    );
    metadata.into_headers()
}
