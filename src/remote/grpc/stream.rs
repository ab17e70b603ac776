//! Blobs that are too large for a batch, which go through the ByteStream API.

use std::borrow::Cow;
use std::io::{self, Cursor, Read};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use bazel_remote_apis::google::bytestream::byte_stream_client::ByteStreamClient;
use bazel_remote_apis::google::bytestream::{ReadRequest, WriteRequest};
use sha2::{Digest, Sha256};

use super::client::Grpc;
use crate::remote::blob::BlobId;
use crate::remote::fault::Fault;
use crate::remote::link::{Call, Meter};

const CHUNK: u64 = 256 << 10;

/// Where the content of a blob is.
#[derive(Debug, Clone, Copy)]
pub enum Source<'a> {
    Bytes(&'a [u8]),
    File(&'a Path),
}

impl<'a> Source<'a> {
    /// The whole content. A file may have changed since it was hashed, and not every server checks.
    pub(super) fn whole(self, id: BlobId) -> Result<Cow<'a, [u8]>, Fault> {
        if let Self::Bytes(bytes) = self {
            return Ok(bytes.into());
        }
        let mut bytes = Vec::new();
        let read = self.open()?.take(id.size).read_to_end(&mut bytes);
        read.map_err(unreadable)?;
        (BlobId::of(&bytes) == id)
            .then_some(bytes.into())
            .ok_or_else(changed)
    }

    fn open(self) -> Result<Box<dyn Read + Send>, Fault> {
        Ok(match self {
            Self::Bytes(bytes) => Box::new(Cursor::new(bytes.to_vec())),
            Self::File(path) => Box::new(fs_err::File::open(path).map_err(unreadable)?),
        })
    }
}

fn unreadable(error: io::Error) -> Fault {
    Fault::Local(error.to_string())
}

fn changed() -> Fault {
    Fault::Local("a file changed while it was sent".to_owned())
}

/// The requests of one upload. If the content is not the blob's, the last is held back, so the server stores nothing.
struct Chunks {
    resource_name: String,
    id: BlobId,
    reader: Box<dyn Read + Send>,
    hasher: Sha256,
    offset: u64,
    meter: Meter,
    fault: Arc<OnceLock<Fault>>,
}

impl Chunks {
    fn read(&mut self) -> Result<WriteRequest, Fault> {
        let (offset, length) = (self.offset, CHUNK.min(self.id.size - self.offset));
        let mut data = vec![0; length as usize];
        self.reader.read_exact(&mut data).map_err(unreadable)?;
        self.hasher.update(&data);
        self.offset += length;
        let finish_write = self.offset == self.id.size;
        if finish_write && self.hasher.finalize_reset()[..] != self.id.sha256 {
            return Err(changed());
        }
        self.meter.sent(data.len());
        Ok(WriteRequest {
            resource_name: self.resource_name.clone(),
            write_offset: offset as i64,
            finish_write,
            data,
        })
    }
}

impl Iterator for Chunks {
    type Item = WriteRequest;

    fn next(&mut self) -> Option<WriteRequest> {
        let chunk = (self.offset < self.id.size).then(|| self.read())?;
        chunk.map_err(|fault| self.fault.set(fault)).ok()
    }
}

fn resource_name(grpc: &Grpc, folder: &str, id: BlobId) -> String {
    let name = format!("{}/{folder}/{id}/{}", grpc.instance(), id.size);
    name.trim_start_matches('/').to_owned()
}

/// Uploads a blob that is not empty.
pub async fn write(
    grpc: &Grpc,
    call: &Call<'_>,
    id: BlobId,
    source: Source<'_>,
) -> Result<(), Fault> {
    call.request(async || {
        let uuid = uuid::Builder::from_random_bytes(fastrand::u128(..).to_ne_bytes()).into_uuid();
        let fault = Arc::new(OnceLock::new());
        let chunks = Chunks {
            resource_name: resource_name(grpc, &format!("uploads/{uuid}/blobs"), id),
            id,
            reader: source.open()?,
            hasher: Sha256::new(),
            offset: 0,
            meter: call.meter.clone(),
            fault: Arc::clone(&fault),
        };
        let mut client = ByteStreamClient::new(grpc.channel()?);
        let answer = client.write(futures_util::stream::iter(chunks)).await;
        fault.get().cloned().map_or(Ok(()), Err)?;
        // A server that has the blob already answers early, also with the full size.
        match answer.map(|answer| answer.into_inner().committed_size) {
            Ok(size) if size == id.size as i64 => Ok(()),
            Ok(size) => Err(Fault::Failing {
                cause: format!("it took {size} of {} bytes", id.size),
                retry_after: None,
            }),
            Err(status) if status.code() == tonic::Code::AlreadyExists => Ok(()),
            Err(status) => Err(grpc.fault(&status)),
        }
    })
    .await
}

/// Downloads no more than the blob's size. The caller checks its hash.
pub async fn read(grpc: &Grpc, call: &Call<'_>, id: BlobId) -> Result<Vec<u8>, Fault> {
    call.request(async || {
        let request = ReadRequest {
            resource_name: resource_name(grpc, "blobs", id),
            ..Default::default()
        };
        let fault = |status| grpc.fault(&status);
        // Some servers fill gRPC's usual 4 MiB with content alone.
        let mut client = ByteStreamClient::new(grpc.channel()?).max_decoding_message_size(16 << 20);
        let mut chunks = client.read(request).await.map_err(fault)?.into_inner();
        let mut bytes = Vec::new();
        while let Some(chunk) = chunks.message().await.map_err(fault)? {
            call.meter.received(chunk.data.len());
            if (bytes.len() + chunk.data.len()) as u64 > id.size {
                return Err(Fault::Damaged);
            }
            bytes.extend(chunk.data);
        }
        Ok(bytes)
    })
    .await
}

#[test]
fn an_upload_is_finished_only_if_its_content_is_the_blob_s() {
    let content = vec![1; CHUNK as usize + 1];
    let finishes = |sent: &[u8]| {
        let chunks = Chunks {
            resource_name: String::new(),
            id: BlobId::of(&content),
            reader: Source::Bytes(sent).open().unwrap(),
            hasher: Sha256::new(),
            offset: 0,
            meter: Meter::default(),
            fault: Arc::default(),
        };
        Vec::from_iter(chunks.map(|chunk| chunk.finish_write))
    };
    assert_eq!(finishes(&content), [false, true]);
    assert_eq!(finishes(&content[1..]), [false]);
    assert_eq!(finishes(&vec![2; content.len()]), [false]);
}
