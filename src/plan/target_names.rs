//! The pass that names each target's files after that target.
//!
//! nvcc puts the target into a name only where there are several. The names are part of a step's
//! key, so a second target would make the first one's steps miss.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;

use super::file::{File, FileType, scratch_names};
use super::path::RootedPath;
use super::policy::Order;
use super::step::Step;
use super::steps::Plan;
use crate::cuda::Target;

impl Plan {
    /// Renames the scratch files of the steps that work for one target. Files that are kept, or that
    /// an unknown tool may look for, keep nvcc's names.
    pub fn name_files_by_target(&mut self) {
        let has_barrier = (self.steps.iter()).any(|step| step.policy.order == Order::Barrier);
        if self.keep_dir.is_some() || has_barrier {
            return;
        }
        let outputs = self.steps.iter().flat_map(|step| &step.outputs);
        let mut taken: HashSet<RootedPath> = outputs.map(|file| file.path.clone()).collect();
        let mut renamed = HashMap::new();
        for step in &self.steps {
            for file in step.outputs.iter().filter(|file| can_be_renamed(file)) {
                if let Some((name, target)) = file.scratch_name().zip(step.target) {
                    let path = RootedPath::scratch(OsStr::from_bytes(&named_for(name, target)));
                    if !renamed.contains_key(file) && taken.insert(path.clone()) {
                        self.usual_names.push((path.spelling().into(), name.into()));
                        renamed.insert(file.clone(), path);
                    }
                }
            }
        }
        for file in self.steps.iter_mut().flat_map(|step| step.files_mut()) {
            if let Some(path) = renamed.get(file) {
                file.path = path.clone();
            }
        }
    }

    /// A step's messages, with nvcc's names for those files.
    pub fn with_usual_names(&self, step: &Step, messages: Vec<u8>) -> Vec<u8> {
        let own = self.usual_names.iter().take_while(|_| !messages.is_empty());
        let own = Vec::from_iter(
            own.filter(|(name, _)| scratch_names(&step.inputs).any(|it| it == name)),
        );
        (own.iter()).fold(messages, |text, (name, usual)| {
            text.replace(name.as_bytes(), usual.as_bytes())
        })
    }
}

/// Whether only arguments name the file. A finished stub is included by its name, and a link
/// records the names of its inputs.
fn can_be_renamed(file: &File) -> bool {
    use FileType::{Cubin, DeviceText, Preprocessed, Ptx, Stub};
    matches!(file.file_type, Preprocessed | DeviceText | Ptx | Cubin)
        || file.file_type == Stub && file.is_internal()
}

/// The name with `target` after its stem, and with no other target in it.
fn named_for(name: &OsStr, target: Target) -> Vec<u8> {
    let own = name
        .as_bytes()
        .strip_prefix(File::INTERNAL_PREFIX.as_bytes());
    let prefix = own.map_or("", |_| File::INTERNAL_PREFIX);
    let is_target = |part: &&[u8]| part.starts_with(b"compute_") || part.starts_with(b"sm_");
    let mut parts = own.unwrap_or(name.as_bytes()).split_str(".");
    let (stem, target) = (parts.next().unwrap_or_default(), target.to_string());
    let rest = parts.filter(|part| !is_target(part));
    let name = bstr::join(".", [stem, target.as_bytes()].into_iter().chain(rest));
    [prefix.as_bytes(), &name].concat()
}
