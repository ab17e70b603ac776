//! A gRPC server: its connection, its capabilities, and single requests to it.

use std::error::Error as _;
use std::sync::{Arc, OnceLock};

use bazel_remote_apis::build::bazel::remote::execution::v2::capabilities_client::CapabilitiesClient;
use bazel_remote_apis::build::bazel::remote::execution::v2::{
    GetCapabilitiesRequest, ServerCapabilities, digest_function,
};
use bazel_remote_apis::google::rpc;
use hyper::HeaderMap;
use prost::Message;
use tokio::sync::OnceCell;
use tonic::{Code, Response, Status};

use super::channel::{Channel, introduction};
use super::status::{fault_of, no_instance};
use crate::config::Header;
use crate::remote::fault::{Access, Fault};
use crate::remote::link::{Call, HttpVersion, Link, Transport, header_map};
use crate::remote::server::Server;
use crate::remote::traffic::Traffic;

/// What a server says that it can do.
#[derive(Debug, Clone, Copy)]
pub struct Capabilities {
    /// Whether it takes SHA-256, by which cudrive names blobs.
    pub sha256: bool,
    pub executes: bool,
    /// The most bytes of blobs in one batch.
    pub batch_limit: u64,
    pub blob_limit: u64,
}

impl From<ServerCapabilities> for Capabilities {
    fn from(server: ServerCapabilities) -> Self {
        let cache = server.cache_capabilities.unwrap_or_default();
        let limit = |bytes: i64| if bytes > 0 { bytes as u64 } else { u64::MAX };
        let functions = &cache.digest_functions;
        Self {
            sha256: functions.is_empty()
                || functions.contains(&digest_function::Value::Sha256.into()),
            executes: (server.execution_capabilities).is_some_and(|can| can.exec_enabled),
            batch_limit: limit(cache.max_batch_total_size_bytes),
            blob_limit: limit(cache.max_cas_blob_size_bytes),
        }
    }
}

/// The client of one instance of a Remote Execution server. Any number of threads may use it at once.
pub struct Grpc {
    headers: HeaderMap,
    channel: OnceLock<Result<Channel, Fault>>,
    capabilities: OnceCell<Capabilities>,
    pub link: Link,
}

impl Grpc {
    pub fn new(server: Arc<Server>, headers: &[Header]) -> Self {
        Self {
            headers: header_map(headers),
            channel: OnceLock::new(),
            capabilities: OnceCell::new(),
            link: Link::new(server),
        }
    }

    pub fn server(&self) -> &Server {
        &self.link.server
    }

    pub fn instance(&self) -> &str {
        &self.server().url.path
    }

    /// See [`Link::run`].
    pub fn run<T>(
        &self,
        access: Access,
        traffic: &mut Traffic,
        work: impl AsyncFnOnce(&Call) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.link.run(access, traffic, work)
    }

    /// What a generated client is made from.
    pub fn channel(&self) -> Result<Channel, Fault> {
        let open = || {
            let (server, mut headers) = (&self.link.server, introduction());
            headers.extend(self.headers.clone());
            Ok(Channel {
                transport: Transport::new(server, server.url.tls, HttpVersion::Two, headers)?,
                origin: server.url.origin(),
            })
        };
        self.channel.get_or_init(open).clone()
    }

    /// The fault behind a failed request.
    pub fn fault(&self, status: &Status) -> Fault {
        // A status with a source was made here, not by the server.
        if let Some((source, channel)) = status.source().zip(self.channel().ok()) {
            return (source.downcast_ref().cloned())
                .unwrap_or_else(|| channel.transport.broken(source));
        }
        let status = rpc::Status {
            code: status.code().into(),
            message: status.message().to_owned(),
            ..rpc::Status::decode(status.details()).unwrap_or_default()
        };
        fault_of(&status, &self.server().secrets)
    }

    /// Checks a status that lies inside an answer.
    pub fn fault_of_part(&self, status: &rpc::Status) -> Result<(), Fault> {
        match Code::from(status.code) {
            Code::Ok => Ok(()),
            _ => Err(fault_of(status, &self.server().secrets)),
        }
    }

    /// One attempt at a request with one answer, whose bytes are counted.
    pub async fn unary<Q: Message, A: Message>(
        &self,
        call: &Call<'_>,
        request: Q,
        send: impl AsyncFnOnce(Channel, Q) -> Result<Response<A>, Status>,
    ) -> Result<A, Fault> {
        let length = request.encoded_len();
        let answer = send(self.channel()?, request).await;
        if !(answer.as_ref()).is_err_and(|status| status.source().is_some()) {
            call.meter.sent(length);
        }
        let answer = answer.map_err(|status| self.fault(&status))?.into_inner();
        call.meter.received(answer.encoded_len());
        Ok(answer)
    }

    /// Asks the server, once in a process.
    pub async fn capabilities(&self, call: &Call<'_>) -> Result<Capabilities, Fault> {
        let ask = async || {
            let instance_name = self.instance().to_owned();
            let request = GetCapabilitiesRequest { instance_name };
            self.unary(call, request, async |channel, request| {
                let mut client = CapabilitiesClient::new(channel);
                match client.get_capabilities(request).await {
                    // A cache may do without this service.
                    Err(status) if status.code() == Code::Unimplemented => {
                        Ok(Response::new(ServerCapabilities::default()))
                    }
                    answer => answer,
                }
            })
            .await
        };
        let first = async || match call.request(ask).await {
            Err(Fault::Lost) => Err(no_instance()),
            answer => answer.map(Capabilities::from),
        };
        self.capabilities.get_or_try_init(first).await.copied()
    }
}
