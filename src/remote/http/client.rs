//! Reading and writing the objects of an HTTP cache.

use std::convert::Infallible;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Bytes, Frame};
use hyper::header::{CONTENT_LENGTH, CONTENT_TYPE};
use hyper::{HeaderMap, Method, Request};
use tonic::body::Body;

use super::answer::Answer;
use super::signature::Signed;
use crate::config::{Bucket, Header, ServerUrl};
use crate::remote::blob::BlobId;
use crate::remote::fault::Fault;
use crate::remote::link::{Call, HttpVersion, Link, Meter, Transport, header_map};
use crate::remote::server::Server;

const CHUNK: usize = 256 << 10;
/// How much is read of a body that is not the object.
const MAX_EXPLANATION: u64 = 16 << 10;

/// The two directories of the layout.
#[derive(Debug, Clone, Copy)]
pub enum Folder {
    Results,
    Blobs,
}

/// The client of one HTTP cache.
pub struct Http {
    location: ServerUrl,
    headers: HeaderMap,
    bucket: Option<Bucket>,
    transport: OnceLock<Result<Transport, Fault>>,
    was_denied: AtomicBool,
    pub link: Link,
}

impl Http {
    pub fn plain(server: Arc<Server>, headers: &[Header]) -> Self {
        Self {
            location: server.url.clone(),
            headers: header_map(headers),
            bucket: None,
            transport: OnceLock::new(),
            was_denied: AtomicBool::new(false),
            link: Link::new(server),
        }
    }

    /// A bucket gets none of the user's headers, which are meant for another server.
    pub fn s3(server: Arc<Server>, bucket: &Bucket) -> Self {
        Self {
            location: bucket.location.clone(),
            bucket: Some(bucket.clone()),
            ..Self::plain(server, &[])
        }
    }

    /// Whether the last object that was not found may also have been withheld.
    pub fn was_denied(&self) -> bool {
        self.was_denied.load(Ordering::Relaxed)
    }

    /// An object, which is damaged if it has more than `limit` bytes.
    pub async fn get(
        &self,
        call: &Call<'_>,
        folder: Folder,
        id: BlobId,
        limit: u64,
    ) -> Result<Option<Vec<u8>>, Fault> {
        let answer = self.ask(call, Method::GET, folder, id, &[], limit).await?;
        match answer.map(|answer| answer.body) {
            Some(body) if body.len() as u64 > limit => Err(Fault::Damaged),
            body => Ok(body),
        }
    }

    /// Whether the server has a blob, with the right length.
    pub async fn has_blob(&self, call: &Call<'_>, id: BlobId) -> Result<bool, Fault> {
        let answer = self
            .ask(call, Method::HEAD, Folder::Blobs, id, &[], 0)
            .await?;
        Ok(answer.is_some_and(|answer| {
            let length = answer.headers.get(CONTENT_LENGTH);
            length.is_none_or(|length| *length == id.size.to_string())
        }))
    }

    pub async fn put(
        &self,
        call: &Call<'_>,
        folder: Folder,
        id: BlobId,
        content: &[u8],
    ) -> Result<(), Fault> {
        let stored = self.ask(call, Method::PUT, folder, id, content, MAX_EXPLANATION);
        stored.await.map(drop)
    }

    /// The answer to a request, or `None` if there is no such object. Reading stops once it is past `limit`.
    async fn ask(
        &self,
        call: &Call<'_>,
        method: Method,
        folder: Folder,
        id: BlobId,
        content: &[u8],
        limit: u64,
    ) -> Result<Option<Answer>, Fault> {
        let (server, tls) = (&self.link.server, self.location.tls);
        let open = || Transport::new(server, tls, HttpVersion::One, self.headers.clone());
        let transport = self.transport.get_or_init(open).clone()?;
        let folder = match folder {
            Folder::Results => "ac",
            Folder::Blobs => "cas",
        };
        let path = format!("{}/{folder}/{id}", self.location.escaped_path());
        call.request(async || {
            let request = self.compose(&method, &path, content, &call.meter)?;
            let (head, mut frames) = transport.send(request).await?.into_parts();
            let limit = if head.status.is_success() {
                limit
            } else {
                MAX_EXPLANATION
            };
            let mut body = Vec::new();
            while body.len() as u64 <= limit
                && let Some(frame) = frames.frame().await
            {
                let frame = frame.map_err(|error| transport.broken(&error))?;
                let data = frame.into_data().unwrap_or_default();
                call.meter.received(data.len());
                body.extend_from_slice(&data);
            }
            let (status, headers) = (head.status, head.headers);
            let answer = Answer {
                status,
                headers,
                body,
            };
            self.was_denied.store(answer.is_denied(), Ordering::Relaxed);
            Ok(answer.found(&method, &server.secrets)?.then_some(answer))
        })
        .await
    }

    fn compose(
        &self,
        method: &Method,
        path: &str,
        content: &[u8],
        meter: &Meter,
    ) -> Result<Request<Body>, Fault> {
        let uri = format!("{}{path}", self.location.origin());
        let mut request = Request::builder().method(method).uri(uri);
        if let Some(Bucket {
            keys: Some(keys),
            region,
            ..
        }) = &self.bucket
        {
            let signed = Signed {
                method: method.as_str(),
                host: &self.location.authority,
                path,
                body: BlobId::of(content),
                time: SystemTime::now().into(),
            };
            for (name, value) in signed.headers(keys, region) {
                request = request.header(name, value);
            }
        }
        let request = match *method {
            Method::PUT => request
                .header(CONTENT_LENGTH, content.len())
                .header(CONTENT_TYPE, "application/octet-stream")
                .body(metered(Bytes::copy_from_slice(content), meter.clone())),
            _ => request.body(Body::empty()),
        };
        request.map_err(|error| Fault::Local(error.to_string()))
    }
}

/// A body whose bytes are counted as the connection takes them.
fn metered(mut content: Bytes, meter: Meter) -> Body {
    let chunks = std::iter::from_fn(move || {
        let chunk = content.split_to(content.len().min(CHUNK));
        meter.sent(chunk.len());
        (!chunk.is_empty()).then_some(Ok::<_, Infallible>(Frame::data(chunk)))
    });
    Body::new(StreamBody::new(futures_util::stream::iter(chunks)))
}
