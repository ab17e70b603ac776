//! A blob's id as the API writes it.

use bazel_remote_apis::build::bazel::remote::execution::v2::Digest;

use crate::remote::blob::BlobId;
use crate::remote::fault::Fault;

pub fn digest(id: BlobId) -> Digest {
    Digest {
        hash: id.to_string(),
        size_bytes: id.size as i64,
    }
}

/// The id in a digest that a server has sent.
pub fn blob_id(digest: Option<&Digest>) -> Result<BlobId, Fault> {
    let read = |digest: &Digest| BlobId::from_hex(&digest.hash, digest.size_bytes.try_into().ok()?);
    digest.and_then(read).ok_or(Fault::Damaged)
}
