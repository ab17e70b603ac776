//! A server that misbehaves as a test tells it to. It speaks HTTP and gRPC, and may stand before a real gRPC server.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Bytes, Frame, Incoming};
use hyper::header::{HeaderMap, HeaderName};
use hyper::{Request, Response};
use hyper_util::client::legacy::Client;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use prost::Message;
use tokio::runtime::Runtime;

use super::servers::Port;

/// A request, read to its end.
pub type Asked = Request<Bytes>;

type Frames = BoxStream<'static, Result<Frame<Bytes>, Infallible>>;

/// What follows the bytes of a reply.
#[derive(Clone, Default)]
pub enum Ending {
    #[default]
    End,
    Trailers(HeaderMap),
    /// This many more bytes every few milliseconds, for ever.
    More(usize),
}

#[derive(Clone, Default)]
pub struct Reply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    pub ending: Ending,
}

/// What the mock does with a request.
pub enum Reaction {
    Reply(Reply),
    /// It never answers.
    Stall,
    /// It asks the real server at this address, and changes the reply before it passes it on.
    Forward(SocketAddr, fn(&mut Reply)),
}

impl Reply {
    pub fn http(status: u16, body: &str) -> Self {
        Self {
            status,
            body: body.into(),
            ..Self::default()
        }
    }

    pub fn grpc_error(code: tonic::Code, message: &str) -> Self {
        let head = tonic::Status::new(code, message).into_http::<()>();
        Self {
            headers: head.headers().clone(),
            ..Self::http(200, "")
        }
    }

    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers
            .insert(HeaderName::from_static(name), value.parse().unwrap());
        self
    }

    /// Changes the one message of a gRPC reply, if it has one.
    pub fn edit<M: Message + Default>(&mut self, edit: impl FnOnce(&mut M)) {
        let Some(encoded) = self.body.get(5..) else {
            return;
        };
        let mut message = M::decode(encoded).unwrap();
        edit(&mut message);
        let length = (message.encoded_len() as u32).to_be_bytes();
        self.body = [&[0], &length[..], &message.encode_to_vec()].concat();
    }

    fn into_response(self) -> Response<StreamBody<Frames>> {
        let rest = match self.ending {
            Ending::End => stream::empty().boxed(),
            Ending::Trailers(trailers) => stream::iter([Frame::trailers(trailers)]).boxed(),
            Ending::More(length) => stream::repeat(length)
                .then(|length| async move {
                    tokio::time::sleep(Duration::from_millis(10)).await;
                    Frame::data(vec![0; length].into())
                })
                .boxed(),
        };
        let first = (!self.body.is_empty()).then(|| Frame::data(self.body.into()));
        let frames = stream::iter(first).chain(rest).map(Ok).boxed();
        let mut response = Response::new(StreamBody::new(frames));
        *response.status_mut() = self.status.try_into().unwrap();
        *response.headers_mut() = self.headers;
        response
    }
}

/// The one message of a gRPC request.
pub fn message<M: Message + Default>(asked: &Asked) -> M {
    M::decode(&asked.body()[5..]).unwrap()
}

/// A gRPC request's method, or an HTTP request's hash.
pub fn method(asked: &Asked) -> &str {
    asked.uri().path().rsplit('/').next().unwrap()
}

pub struct Mock {
    _runtime: Runtime,
    address: SocketAddr,
    asked: Arc<Mutex<Vec<Asked>>>,
}

impl Mock {
    /// `react` gets each request, and the number of those before it.
    pub fn start(react: impl Fn(&Asked, usize) -> Reaction + Send + Sync + 'static) -> Self {
        Self::on(&Port::reserve(), react)
    }

    pub fn on(
        port: &Port,
        react: impl Fn(&Asked, usize) -> Reaction + Send + Sync + 'static,
    ) -> Self {
        let mut runtime = tokio::runtime::Builder::new_multi_thread();
        let runtime = runtime.worker_threads(1).enable_all().build().unwrap();
        let address = port.address();
        let listener = runtime
            .block_on(tokio::net::TcpListener::bind(address))
            .unwrap();
        let asked = Arc::<Mutex<Vec<Asked>>>::default();
        let log = Arc::clone(&asked);
        let react = Arc::new(move |request: &Asked| {
            let mut log = log.lock().unwrap();
            log.push(request.clone());
            react(request, log.len() - 1)
        });
        let service = hyper::service::service_fn(move |request: Request<Incoming>| {
            let react = Arc::clone(&react);
            async move {
                let (head, body) = request.into_parts();
                let request = Request::from_parts(head, body.collect().await?.to_bytes());
                let reply = match react(&request) {
                    Reaction::Reply(reply) => reply,
                    Reaction::Stall => std::future::pending().await,
                    Reaction::Forward(address, change) => {
                        let mut reply = forward(request, address).await;
                        change(&mut reply);
                        reply
                    }
                };
                Ok::<_, hyper::Error>(reply.into_response())
            }
        });
        runtime.spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                let (server, service) = (auto::Builder::new(TokioExecutor::new()), service.clone());
                tokio::spawn(async move {
                    server.serve_connection(TokioIo::new(stream), service).await
                });
            }
        });
        Self {
            _runtime: runtime,
            address,
            asked,
        }
    }

    pub fn url(&self, scheme: &str) -> String {
        format!("{scheme}://{}", self.address)
    }

    /// The requests since the last call.
    pub fn take_requests(&self) -> Vec<Asked> {
        std::mem::take(&mut self.asked.lock().unwrap())
    }
}

async fn forward(mut request: Asked, address: SocketAddr) -> Reply {
    *request.uri_mut() = format!("http://{address}{}", request.uri().path())
        .parse()
        .unwrap();
    let client = Client::builder(TokioExecutor::new())
        .http2_only(true)
        .build_http();
    let (head, body) = client
        .request(request.map(Full::new))
        .await
        .unwrap()
        .into_parts();
    let body = body.collect().await.unwrap();
    Reply {
        status: head.status.as_u16(),
        headers: head.headers,
        ending: body
            .trailers()
            .cloned()
            .map_or(Ending::End, Ending::Trailers),
        body: body.to_bytes().into(),
    }
}
