//! A shared cache's entries and blobs, over either protocol.

use std::collections::HashSet;
use std::sync::Arc;

use bazel_remote_apis::build::bazel::remote::execution::v2::ActionResult;
use futures_util::future::try_join;
use prost::Message;

use super::blob::{BlobId, Entry};
use super::entry::{MAX_RESULT, Name};
use super::fault::{Access, Fault};
use super::grpc::{self, Grpc, Source};
use super::http::{Folder, Http};
use super::link::{Call, Link, each};
use super::server::Server;
use super::traffic::Traffic;
use crate::config::{Bucket, Header};
use crate::store::Digest;

/// Asking an HTTP server whether it has a blob of at most this size costs about as much as sending it.
const NOT_WORTH_ASKING: u64 = 16 << 10;

/// The client of a shared cache. S3 is the HTTP layout with signed requests.
pub enum Backend {
    Grpc(Arc<Grpc>),
    Http(Box<Http>),
}

impl Backend {
    pub fn grpc(grpc: Arc<Grpc>) -> Self {
        Self::Grpc(grpc)
    }

    pub fn http(server: Arc<Server>, headers: &[Header]) -> Self {
        Self::Http(Box::new(Http::plain(server, headers)))
    }

    pub fn s3(server: Arc<Server>, bucket: &Bucket) -> Self {
        Self::Http(Box::new(Http::s3(server, bucket)))
    }

    pub fn link(&self) -> &Link {
        match self {
            Self::Grpc(grpc) => &grpc.link,
            Self::Http(http) => &http.link,
        }
    }

    pub fn read_entry(&self, key: Digest, traffic: &mut Traffic) -> Result<Option<Entry>, Fault> {
        (self.link()).run(Access::Read, traffic, async |call| {
            self.entry(call, key).await
        })
    }

    /// `suspects` are sent even if the server says that it has them.
    pub fn write_entry(
        &self,
        key: Digest,
        entry: &Entry,
        new: &[(BlobId, Vec<u8>)],
        suspects: &HashSet<BlobId>,
        traffic: &mut Traffic,
    ) -> Result<(), Fault> {
        self.link().run(Access::Write, traffic, async |call| {
            self.store(call, key, entry, new, suspects).await
        })
    }

    pub fn read_blobs(&self, ids: &[BlobId], traffic: &mut Traffic) -> Result<Vec<Vec<u8>>, Fault> {
        (self.link()).run(Access::Read, traffic, async |call| {
            self.blobs(call, ids).await
        })
    }

    pub async fn entry(&self, call: &Call<'_>, key: Digest) -> Result<Option<Entry>, Fault> {
        let name = Name::of(key);
        let result = match self {
            Self::Grpc(grpc) => grpc::get_result(grpc, call, name.id, &name.payload_path).await?,
            Self::Http(http) => (http.get(call, Folder::Results, name.id, MAX_RESULT).await?)
                .map(|bytes| ActionResult::decode(&*bytes).map_err(|_| Fault::Damaged))
                .transpose()?,
        };
        let Some(found) = result.map(|result| name.read(result)).transpose()? else {
            return Ok(None);
        };
        let payload = match found.inlined {
            Some(payload) => payload,
            None => self.blobs(call, &[found.payload_id]).await?.concat(),
        };
        let blobs = found.blobs;
        Ok(Some(Entry { payload, blobs }))
    }

    pub async fn blobs(&self, call: &Call<'_>, ids: &[BlobId]) -> Result<Vec<Vec<u8>>, Fault> {
        let http = match self {
            Self::Grpc(grpc) => return grpc.download(call, ids).await,
            Self::Http(http) => http,
        };
        each(ids, async |&id| {
            let bytes = match id.size {
                0 => Vec::new(),
                size => (http.get(call, Folder::Blobs, id, size).await?).ok_or(Fault::Lost)?,
            };
            (BlobId::of(&bytes) == id)
                .then_some(bytes)
                .ok_or(Fault::Damaged)
        })
        .await
    }

    /// The entry goes last, so that no reader finds it before its blobs.
    pub async fn store(
        &self,
        call: &Call<'_>,
        key: Digest,
        entry: &Entry,
        new: &[(BlobId, Vec<u8>)],
        suspects: &HashSet<BlobId>,
    ) -> Result<(), Fault> {
        let name = Name::of(key);
        let result = name.result(entry)?;
        let is_inlined = (result.output_files.last()).is_some_and(|file| !file.contents.is_empty());
        let new = new.iter().map(|(id, bytes)| (*id, bytes.as_slice()));
        let named = |bytes| (BlobId::of(bytes), bytes);
        match self {
            Self::Grpc(grpc) => {
                let ids = Vec::from_iter(new.clone().map(|(id, _)| id));
                let (missing, _) =
                    try_join(grpc.missing(call, &ids), grpc.capabilities(call)).await?;
                let wanted = new.filter(|(id, _)| missing.contains(id) || suspects.contains(id));
                // A server may take the payload out of the result, and then looks for it in the CAS.
                let own = name.messages.iter().chain([&entry.payload]);
                let all = wanted.chain(own.map(Vec::as_slice).map(named));
                let all = Vec::from_iter(all.map(|(id, bytes)| (id, Source::Bytes(bytes))));
                grpc.upload(call, &all).await?;
                grpc::update_result(grpc, call, name.id, &result).await
            }
            Self::Http(http) => {
                let payload = (!is_inlined).then(|| named(&entry.payload));
                let all = new.chain(payload).filter(|(id, _)| id.size > 0);
                each(all, async |(id, bytes)| {
                    let asks = id.size > NOT_WORTH_ASKING && !suspects.contains(&id);
                    match asks && http.has_blob(call, id).await? {
                        true => Ok(()),
                        false => http.put(call, Folder::Blobs, id, bytes).await,
                    }
                })
                .await?;
                (http.put(call, Folder::Results, name.id, &result.encode_to_vec())).await
            }
        }
    }
}
