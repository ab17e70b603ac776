//! An entry of a shared cache in the API's terms, so that a server can check it and keep its blobs.
//!
//! A key becomes an action that nobody runs. The entry is that action's result, whose output files
//! are the payload and the blobs.

use bazel_remote_apis::build::bazel::remote::execution::v2::{
    Action, ActionResult, Command, OutputFile,
};
use prost::Message;

use super::blob::{BlobId, Entry};
use super::fault::Fault;
use super::grpc::{blob_id, digest};
use crate::store::Digest;

/// The most bytes of a result, which is also what gRPC allows a message.
pub const MAX_RESULT: u64 = 4 << 20;
/// A larger payload is only a blob of its own, and costs a second round trip.
const MAX_INLINED: usize = 512 << 10;
const MAX_PAYLOAD: u64 = 64 << 20;

/// The action that stands for a key.
pub struct Name {
    pub id: BlobId,
    /// The encoded action and command, which the API wants in the CAS before their result.
    pub messages: [Vec<u8>; 2],
    /// The payload's path. It holds the key, so that another key's entry is not taken for this one's.
    pub payload_path: String,
}

/// A result as a server has sent it.
pub struct Found {
    pub payload_id: BlobId,
    /// The payload, checked, if it came along.
    pub inlined: Option<Vec<u8>>,
    pub blobs: Vec<BlobId>,
}

impl Name {
    pub fn of(key: Digest) -> Self {
        let payload_path = format!("entry-{}", BlobId::of(key.as_bytes()));
        let command = Command {
            arguments: vec!["cudrive-cache-entry".to_owned()],
            output_paths: vec![payload_path.clone()],
            ..Default::default()
        }
        .encode_to_vec();
        let action = Action {
            command_digest: Some(digest(BlobId::of(&command))),
            input_root_digest: Some(digest(BlobId::of(&[]))),
            ..Default::default()
        }
        .encode_to_vec();
        Self {
            id: BlobId::of(&action),
            messages: [action, command],
            payload_path,
        }
    }

    /// The result that holds `entry`, with its payload as the last file.
    ///
    /// The API advises against sending a file's content in a result. But a plain store and NativeLink
    /// give back just what they were sent, so nothing else gets a hit down to one round trip there.
    pub fn result(&self, entry: &Entry) -> Result<ActionResult, Fault> {
        let file = |path, id, contents| OutputFile {
            path,
            digest: Some(digest(id)),
            contents,
            ..Default::default()
        };
        let blobs = entry.blobs.iter().enumerate();
        let blobs = blobs.map(|(at, &id)| file(format!("blob-{at:05}"), id, Vec::new()));
        let payload_id = BlobId::of(&entry.payload);
        let contents = Some(&entry.payload).filter(|payload| payload.len() <= MAX_INLINED);
        let contents = contents.cloned().unwrap_or_default();
        let payload = file(self.payload_path.clone(), payload_id, contents);
        let result = ActionResult {
            output_files: blobs.chain([payload]).collect(),
            ..Default::default()
        };
        // A server adds to a result, so half of the limit is left free.
        match payload_id.size <= MAX_PAYLOAD && result.encoded_len() as u64 <= MAX_RESULT / 2 {
            true => Ok(result),
            false => Err(Fault::Local("the entry is too large".to_owned())),
        }
    }

    pub fn read(&self, result: ActionResult) -> Result<Found, Fault> {
        let mut files = result.output_files;
        files.sort_by(|one, other| one.path.cmp(&other.path));
        let payload = files.pop_if(|file| file.path == self.payload_path);
        let payload = payload.ok_or(Fault::Damaged)?;
        let payload_id = blob_id(payload.digest.as_ref())?;
        let inlined = Some(payload.contents).filter(|bytes| !bytes.is_empty());
        let is_other = |bytes: &Vec<u8>| BlobId::of(bytes) != payload_id;
        if payload_id.size > MAX_PAYLOAD || inlined.as_ref().is_some_and(is_other) {
            return Err(Fault::Damaged);
        }
        let blobs = files.iter().map(|file| blob_id(file.digest.as_ref()));
        Ok(Found {
            payload_id,
            inlined,
            blobs: blobs.collect::<Result<_, _>>()?,
        })
    }
}

#[test]
fn a_result_is_taken_only_whole_and_for_its_own_key() {
    let [name, other] = [b"a", b"b"].map(|key| Name::of(Digest::of(key)));
    let entry = Entry {
        payload: b"payload".to_vec(),
        blobs: (0..12).map(|byte| BlobId::of(&[byte])).collect(),
    };
    let changed = |change: fn(&mut Vec<OutputFile>)| {
        let mut result = name.result(&entry).unwrap();
        change(&mut result.output_files);
        name.read(result).map(|found| (found.inlined, found.blobs))
    };
    let whole = (Some(entry.payload.clone()), entry.blobs.clone());
    assert_eq!(changed(|files| files.reverse()), Ok(whole));
    assert_eq!(changed(|files| files[12].contents.clear()).unwrap().0, None);
    let damages: [fn(&mut Vec<OutputFile>); 5] = [
        Vec::clear,
        |files| files[12].contents[0] ^= 1,
        |files| files[12].digest.as_mut().unwrap().size_bytes = 1 << 40,
        |files| files[0].digest.as_mut().unwrap().size_bytes = -1,
        |files| files[0].digest.as_mut().unwrap().hash = "../x".to_owned(),
    ];
    for damage in damages {
        assert_eq!(changed(damage), Err(Fault::Damaged));
    }
    assert!(other.read(name.result(&entry).unwrap()).is_err());
}
