//! What a farm is asked to do, and what it gives back.

use std::path::PathBuf;
use std::time::Duration;

use crate::remote::blob::BlobId;

/// One command with all its files. Paths count from `directory`.
pub struct Job {
    /// Where the command runs, as one name in the input root.
    pub directory: &'static str,
    pub arguments: Vec<String>,
    pub variables: Vec<(&'static str, &'static str)>,
    pub inputs: Vec<Input>,
    pub outputs: Vec<String>,
}

/// A file that the worker gets.
pub struct Input {
    pub path: String,
    pub id: BlobId,
    pub content: Content,
}

/// Where an input's bytes are.
pub enum Content {
    Data(Vec<u8>),
    /// In a file that many jobs share, and that may be run. One compile uploads it for all.
    Tool(PathBuf),
}

/// A job that a worker has run to its end.
pub struct Finished {
    pub exit_code: i32,
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    /// The contents of the job's outputs. `None` unless the command has succeeded and made them all.
    pub outputs: Option<Vec<Vec<u8>>>,
    /// How long it waited for a worker. Both times are zero where the server had the result already.
    pub queued: Duration,
    pub worker_time: Duration,
}
