//! The content-addressable storage (CAS), which holds blobs under their ids.
//!
//! A server has the empty blob without being given it, so that one is never sent or asked for.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use bazel_remote_apis::build::bazel::remote::execution::v2::content_addressable_storage_client::ContentAddressableStorageClient as Client;
use bazel_remote_apis::build::bazel::remote::execution::v2::{
    BatchReadBlobsRequest, BatchUpdateBlobsRequest, FindMissingBlobsRequest,
    batch_update_blobs_request,
};
use tonic::{Code, Response};

use super::client::Grpc;
use super::digest::{blob_id, digest};
use super::stream::{self, Source};
use crate::error::Error;
use crate::remote::blob::{BlobId, fit_in_memory};
use crate::remote::fault::Fault;
use crate::remote::link::{Call, each};

/// The largest batch. gRPC's usual limit is 4 MiB, but a batch must also arrive within one deadline.
const MAX_BATCH: u64 = 1 << 20;
/// What a blob's digest and status add to a batch, at most.
const OVERHEAD: u64 = 128;

/// What one request moves.
#[derive(Debug, PartialEq)]
enum Load {
    Batch(Vec<BlobId>),
    Stream(BlobId),
}

/// Sorts blobs into batches of at most `limit` bytes, and those that fit in none.
fn loads(ids: impl IntoIterator<Item = BlobId>, limit: u64) -> Vec<Load> {
    let (mut loads, mut batch, mut filled) = (Vec::new(), Vec::new(), 0);
    for id in BTreeSet::from_iter(ids)
        .into_iter()
        .filter(|id| id.size > 0)
    {
        let size = id.size.saturating_add(OVERHEAD);
        if size > limit {
            loads.push(Load::Stream(id));
            continue;
        }
        if filled + size > limit {
            loads.push(Load::Batch(std::mem::take(&mut batch)));
            filled = 0;
        }
        batch.push(id);
        filled += size;
    }
    loads.extend((!batch.is_empty()).then_some(Load::Batch(batch)));
    loads
}

/// The fault of a server that has no SHA-256.
pub fn no_sha256() -> Fault {
    Fault::Unfit(Error::new("does not take SHA-256 digests").fix("allow SHA-256 in its settings"))
}

impl Grpc {
    /// Those of `ids` that the server lacks. It keeps the others for a while longer.
    pub async fn missing(&self, call: &Call<'_>, ids: &[BlobId]) -> Result<Vec<BlobId>, Fault> {
        let asked = BTreeSet::from_iter(ids.iter().copied().filter(|id| id.size > 0));
        let list = Vec::from_iter(asked.iter().copied());
        let answers = each(list.chunks((MAX_BATCH / OVERHEAD) as usize), async |ids| {
            call.request(async || {
                let request = FindMissingBlobsRequest {
                    instance_name: self.instance().to_owned(),
                    blob_digests: ids.iter().copied().map(digest).collect(),
                    ..Default::default()
                };
                self.unary(call, request, async |channel, request| {
                    Client::new(channel).find_missing_blobs(request).await
                })
                .await
            })
            .await
        })
        .await?;
        let named = answers
            .iter()
            .flat_map(|answer| &answer.missing_blob_digests);
        let named: BTreeSet<_> = named
            .map(|id| blob_id(Some(id)))
            .collect::<Result<_, _>>()?;
        Ok(named.intersection(&asked).copied().collect())
    }

    /// Uploads all of `blobs`, whether the server has them or not.
    pub async fn upload(
        &self,
        call: &Call<'_>,
        blobs: &[(BlobId, Source<'_>)],
    ) -> Result<(), Fault> {
        let server = self.capabilities(call).await?;
        if !server.sha256 {
            return Err(no_sha256());
        }
        if blobs.iter().any(|(id, _)| id.size > server.blob_limit) {
            return Err(Fault::TooLarge);
        }
        let sources = BTreeMap::from_iter(blobs.iter().copied());
        let loads = loads(sources.keys().copied(), server.batch_limit.min(MAX_BATCH));
        each(loads, async |load| match load {
            Load::Stream(id) => stream::write(self, call, id, sources[&id]).await,
            Load::Batch(ids) => {
                let batch = Vec::from_iter(ids.into_iter().map(|id| (id, sources[&id])));
                call.request(async || self.write_batch(call, &batch).await)
                    .await
            }
        })
        .await
        .map(drop)
    }

    /// The contents of `ids` in their order, each checked against its id.
    pub async fn download(&self, call: &Call<'_>, ids: &[BlobId]) -> Result<Vec<Vec<u8>>, Fault> {
        if !fit_in_memory(ids) {
            return Err(Fault::Damaged);
        }
        let streamed = async |id| Ok((id, stream::read(self, call, id).await?));
        // Asking for the server's limit would cost a round trip, so a batch is just tried.
        let parts = each(
            loads(ids.iter().copied(), MAX_BATCH),
            async |load| match load {
                Load::Stream(id) => Ok(vec![streamed(id).await?]),
                Load::Batch(ids) => match call
                    .request(async || self.read_batch(call, &ids).await)
                    .await?
                {
                    Some(blobs) => Ok(blobs),
                    None => each(ids, &streamed).await,
                },
            },
        )
        .await?;
        let mut received: HashMap<_, _> = parts.into_iter().flatten().collect();
        let mut first_at = HashMap::new();
        let mut contents: Vec<Vec<u8>> = Vec::new();
        for (at, id) in ids.iter().enumerate() {
            let content = match *first_at.entry(id).or_insert(at) {
                first if first < at => contents[first].clone(),
                _ => received.remove(id).unwrap_or_default(),
            };
            if BlobId::of(&content) != *id {
                return Err(Fault::Damaged);
            }
            contents.push(content);
        }
        Ok(contents)
    }

    async fn write_batch(
        &self,
        call: &Call<'_>,
        blobs: &[(BlobId, Source<'_>)],
    ) -> Result<(), Fault> {
        let part = |&(id, source): &(BlobId, Source)| {
            Ok(batch_update_blobs_request::Request {
                digest: Some(digest(id)),
                data: source.whole(id)?.into_owned(),
                ..Default::default()
            })
        };
        let request = BatchUpdateBlobsRequest {
            instance_name: self.instance().to_owned(),
            requests: blobs.iter().map(part).collect::<Result<_, Fault>>()?,
            ..Default::default()
        };
        let answer = self.unary(call, request, async |channel, request| {
            Client::new(channel).batch_update_blobs(request).await
        });
        let parts = answer.await?.responses;
        (parts.iter().filter_map(|part| part.status.as_ref()))
            .try_for_each(|status| self.fault_of_part(status))
    }

    /// `None` if the server takes no batch of this size.
    async fn read_batch(
        &self,
        call: &Call<'_>,
        ids: &[BlobId],
    ) -> Result<Option<Vec<(BlobId, Vec<u8>)>>, Fault> {
        let request = BatchReadBlobsRequest {
            instance_name: self.instance().to_owned(),
            digests: ids.iter().copied().map(digest).collect(),
            ..Default::default()
        };
        let answer = self.unary(call, request, async |channel, request| {
            match Client::new(channel).batch_read_blobs(request).await {
                Err(status)
                    if matches!(status.code(), Code::InvalidArgument | Code::Unimplemented) =>
                {
                    Ok(Response::new(Default::default()))
                }
                answer => answer,
            }
        });
        let mut blobs = Vec::new();
        for part in answer.await?.responses {
            self.fault_of_part(&part.status.unwrap_or_default())?;
            blobs.push((blob_id(part.digest.as_ref())?, part.data));
        }
        Ok((blobs.len() == ids.len()).then_some(blobs))
    }
}

#[test]
fn batches_stay_within_the_limit_and_leave_out_twins_and_the_empty_blob() {
    let id = |first, size| BlobId {
        sha256: [first; 32],
        size,
    };
    let [a, b, c, big, empty] = [id(1, 372), id(2, 372), id(3, 1), id(4, 873), id(5, 0)];
    assert_eq!(
        loads([empty, big, c, a, b, a], 1000),
        [
            Load::Batch(vec![a, b]),
            Load::Stream(big),
            Load::Batch(vec![c])
        ]
    );
}
