//! Connections to a server: the lookup of its name, TCP, TLS and HTTP.
//!
//! They go to the host in the URL and to no other. No proxy is used, and no redirect is followed.

use std::error::Error;
use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::sync::Arc;
use std::task::{Context, Poll};

use hyper::body::Incoming;
use hyper::header::{HeaderMap, HeaderName, HeaderValue, USER_AGENT};
use hyper::{Request, Response};
use hyper_rustls::{HttpsConnector, HttpsConnectorBuilder};
use hyper_util::client::legacy::Client;
use hyper_util::client::legacy::connect::{HttpConnector, dns::Name};
use hyper_util::rt::TokioExecutor;
use tonic::body::Body;
use tonic::codegen::{BoxFuture, Service};

use super::tls;
use crate::config::Header;
use crate::remote::fault::Fault;
use crate::remote::server::Server;

/// gRPC needs HTTP/2, and S3 has only HTTP/1.1.
#[derive(Clone, Copy, PartialEq)]
pub enum HttpVersion {
    One,
    Two,
}

/// A pool of connections to one server. Its clones share them.
#[derive(Clone)]
pub struct Transport {
    client: Client<HttpsConnector<HttpConnector<Resolver>>, Body>,
    headers: Arc<HeaderMap>,
    server: Arc<Server>,
}

impl Transport {
    /// Connects to nothing yet. `headers` go with every request.
    pub fn new(
        server: &Arc<Server>,
        tls: bool,
        version: HttpVersion,
        headers: HeaderMap,
    ) -> Result<Self, Fault> {
        let mut tcp = HttpConnector::new_with_resolver(Resolver);
        tcp.set_nodelay(true);
        tcp.enforce_http(false);
        let connector = HttpsConnectorBuilder::new()
            .with_tls_config(tls::config(tls)?)
            .https_or_http();
        let connector = match version {
            HttpVersion::One => connector.enable_http1().wrap_connector(tcp),
            HttpVersion::Two => connector.enable_http2().wrap_connector(tcp),
        };
        let client = Client::builder(TokioExecutor::new())
            .http2_only(version == HttpVersion::Two)
            .build(connector);
        Ok(Self {
            client,
            headers: Arc::new(headers),
            server: Arc::clone(server),
        })
    }

    /// Sends a request, and waits for the head of its answer.
    pub async fn send(&self, mut request: Request<Body>) -> Result<Response<Incoming>, Fault> {
        let agent = HeaderValue::from_static(concat!("cudrive/", env!("CARGO_PKG_VERSION")));
        request.headers_mut().insert(USER_AGENT, agent);
        request
            .headers_mut()
            .extend(HeaderMap::clone(&self.headers));
        let response = self.client.request(request).await;
        let response = response.map_err(|error| self.broken(&error))?;
        self.server.mark_answered();
        Ok(response)
    }

    /// The fault that a failure of the connection stands for.
    pub fn broken(&self, error: &(dyn Error + 'static)) -> Fault {
        let chain = Vec::from_iter(std::iter::successors(Some(error), |&error| cause_of(error)));
        let text = chain[chain.len() - 1].to_string();
        let text = text.split(" (os error").next().unwrap_or_default();
        let text = self.server.secrets.scrub(text);
        let is_garbled = |error: &&(dyn Error + 'static)| {
            let is_no_frame = error.to_string().contains("frame with invalid size");
            is_no_frame || error.downcast_ref().is_some_and(hyper::Error::is_parse)
        };
        match chain.iter().find_map(|error| error.downcast_ref()) {
            Some(error) => tls::fault_of(error, &text),
            None if chain.iter().any(is_garbled) => Fault::WrongKind(text),
            None => Fault::Unreachable(text),
        }
    }
}

/// An `io::Error` skips the error that it wraps when asked for its source.
fn cause_of<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    match error.downcast_ref::<io::Error>() {
        Some(error) => Some(error.get_ref()?),
        None => error.source(),
    }
}

/// The user's headers, marked so that no library shows them or keeps them in a table.
pub fn header_map(headers: &[Header]) -> HeaderMap {
    let pair = |header: &Header| {
        let mut value = HeaderValue::from_str(header.value.expose()).ok()?;
        value.set_sensitive(true);
        Some((HeaderName::try_from(&header.name).ok()?, value))
    };
    headers.iter().filter_map(pair).collect()
}

/// Looks a name up on a thread that nobody joins, since the C library's lookup cannot be cancelled.
#[derive(Clone)]
struct Resolver;

impl Service<Name> for Resolver {
    type Response = std::vec::IntoIter<SocketAddr>;
    type Error = io::Error;
    type Future = BoxFuture<Self::Response, io::Error>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, name: Name) -> Self::Future {
        Box::pin(async move {
            let (answer, answered) = tokio::sync::oneshot::channel();
            std::thread::Builder::new()
                .spawn(move || _ = answer.send((name.as_str(), 0).to_socket_addrs()))?;
            answered.await.map_err(io::Error::other)?
        })
    }
}
