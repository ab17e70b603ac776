//! A job as the API describes it: a command, a tree of directories, and the action that names both.
//!
//! Every list is sorted as the specification demands, so equal jobs have one digest on every machine.

use std::collections::{BTreeMap, BTreeSet};

use bazel_remote_apis::build::bazel::remote::execution::v2::{
    self, Command, Directory, DirectoryNode, FileNode, Platform, command, platform,
};
use prost::Message;

use super::job::{Content, Input, Job};
use crate::remote::blob::BlobId;
use crate::remote::grpc::{Source, digest};

/// A job with the messages that a server needs for it.
pub struct Action<'a> {
    pub job: &'a Job,
    pub id: BlobId,
    messages: Messages,
}

#[derive(Default)]
struct Messages(Vec<(BlobId, Vec<u8>)>);

impl<'a> Action<'a> {
    pub fn of(job: &'a Job, properties: &BTreeSet<(String, String)>) -> Self {
        let mut messages = Messages::default();
        let property = |(name, value): &(String, String)| platform::Property {
            name: name.clone(),
            value: value.clone(),
        };
        let platform = (!properties.is_empty()).then(|| Platform {
            properties: properties.iter().map(property).collect(),
        });
        let files = (job.inputs.iter()).map(|input| (input.path.as_str(), input));
        let directory = messages.add_tree(files.collect());
        let root = messages.add(&Directory {
            directories: vec![directory_node(job.directory, directory)],
            ..Default::default()
        });
        let command = messages.add(&command_of(job, platform.clone()));
        // It has no timeout, since a server rejects one that is longer than its own.
        let id = messages.add(&v2::Action {
            command_digest: Some(digest(command)),
            input_root_digest: Some(digest(root)),
            platform,
            ..Default::default()
        });
        Self { job, id, messages }
    }

    /// All that the server must have. The tools are those in files.
    pub fn blobs(&self) -> impl Iterator<Item = (BlobId, Source<'_>)> {
        let inputs = self.job.inputs.iter().map(|input| match &input.content {
            Content::Data(bytes) => (input.id, Source::Bytes(bytes)),
            Content::Tool(path) => (input.id, Source::File(path)),
        });
        let messages = self.messages.0.iter();
        inputs.chain(messages.map(|(id, bytes)| (*id, Source::Bytes(bytes))))
    }
}

impl Messages {
    fn add(&mut self, message: &impl Message) -> BlobId {
        let bytes = message.encode_to_vec();
        let id = BlobId::of(&bytes);
        self.0.push((id, bytes));
        id
    }

    /// Adds the directory that holds these files under these paths, and all below it.
    fn add_tree(&mut self, files: BTreeMap<&str, &Input>) -> BlobId {
        let mut directory = Directory::default();
        let mut below: BTreeMap<&str, BTreeMap<_, _>> = BTreeMap::new();
        for (path, input) in files {
            match path.split_once('/') {
                Some((name, rest)) => drop(below.entry(name).or_default().insert(rest, input)),
                None => directory.files.push(FileNode {
                    name: path.to_owned(),
                    digest: Some(digest(input.id)),
                    is_executable: matches!(input.content, Content::Tool(_)),
                    ..Default::default()
                }),
            }
        }
        for (name, files) in below {
            let id = self.add_tree(files);
            directory.directories.push(directory_node(name, id));
        }
        self.add(&directory)
    }
}

fn directory_node(name: &str, id: BlobId) -> DirectoryNode {
    DirectoryNode {
        name: name.to_owned(),
        digest: Some(digest(id)),
    }
}

#[expect(deprecated, reason = "older servers know only the older fields")]
fn command_of(job: &Job, platform: Option<Platform>) -> Command {
    let variable = |&(name, value): &(&str, &str)| command::EnvironmentVariable {
        name: name.to_owned(),
        value: value.to_owned(),
    };
    let variables = BTreeSet::from_iter(&job.variables).into_iter();
    let outputs = Vec::from_iter(BTreeSet::from_iter(job.outputs.iter().cloned()));
    Command {
        arguments: job.arguments.clone(),
        environment_variables: variables.map(variable).collect(),
        working_directory: job.directory.to_owned(),
        output_files: outputs.clone(),
        output_paths: outputs,
        platform,
        ..Default::default()
    }
}

#[test]
fn the_order_of_a_jobs_lists_does_not_change_its_digest() {
    let id = |names: [&'static str; 3], properties: &[(&str, &str)]| {
        let input = |name: &str| Input {
            path: name.to_owned(),
            id: BlobId::of(name.as_bytes()),
            content: Content::Data(name.into()),
        };
        let job = Job {
            directory: "work",
            arguments: vec!["tool".into()],
            variables: names.map(|name| (name, "1")).into(),
            inputs: names.map(input).into(),
            outputs: names.map(String::from).into(),
        };
        let properties = properties
            .iter()
            .map(|&(name, value)| (name.into(), value.into()));
        Action::of(&job, &properties.collect()).id
    };
    let plain = id(["a/b", "a.b/c", "d"], &[]);
    assert_eq!(plain, id(["d", "a.b/c", "a/b"], &[]));
    assert_ne!(plain, id(["a/b", "a.b/c", "d"], &[("pool", "cuda")]));
}
