//! Short names for a build's files and steps.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use crate::cuda::Target;
use crate::profile::{File, Profile, Step};

/// The name of each file of a build, by its index. Equal sources are told apart by their outputs.
pub struct Labels(Vec<String>);

impl Labels {
    pub fn of(profile: &Profile) -> Self {
        let files = &profile.build.files;
        let mut counts: HashMap<&Option<PathBuf>, usize> = HashMap::new();
        for file in files {
            *counts.entry(&file.path).or_default() += 1;
        }
        let label = |file: &File| match (profile.name_of(file), &file.output) {
            (name, Some(_)) if file.is_link => format!("{name} (link)"),
            (name, Some(output)) if counts[&file.path] > 1 => {
                format!("{name} → {}", profile.shown(output))
            }
            (name, _) => name,
        };
        Self(files.iter().map(label).collect())
    }

    pub fn file(&self, index: usize) -> &str {
        &self.0[index]
    }

    /// A file's name for use within a sentence.
    pub fn short(&self, index: usize) -> String {
        elided(self.file(index), 60)
    }

    /// Such as `cicc sm_80 of k.cu`.
    pub fn step(&self, step: &Step) -> String {
        format!("{} of {}", kind_and_target(step), self.short(step.file))
    }
}

pub fn kind_and_target(step: &Step) -> String {
    match step.target {
        Some(target) => format!("{} {target}", step.kind),
        None => step.kind.clone(),
    }
}

pub fn target(target: Option<Target>) -> String {
    target.map_or_else(|| "host side".into(), |target| target.to_string())
}

/// The longest directory that all of `names` begin with, with its slash.
pub fn common_directory<'a>(names: &[&'a str]) -> &'a str {
    let first = names.first().copied().unwrap_or_default();
    let source = first.split(" → ").next().unwrap_or_default();
    let directories = source.rmatch_indices('/').map(|(at, _)| &first[..=at]);
    let mut directories = directories.filter(|dir| Path::new(dir).file_name().is_some());
    (directories.find(|dir| names.iter().all(|name| name.starts_with(dir)))).unwrap_or_default()
}

/// At most `width` characters. The middle goes, since a path's ends say the most.
pub fn elided(name: &str, width: usize) -> String {
    let length = name.chars().count();
    if length <= width {
        return name.to_owned();
    }
    let head: String = name.chars().take(width / 3).collect();
    let head = head.rfind('/').map_or(&*head, |at| &head[..=at]);
    let tail: String = name
        .chars()
        .skip(length + head.chars().count() + 1 - width)
        .collect();
    format!("{head}…{}", tail.find('/').map_or(&*tail, |at| &tail[at..]))
}

#[test]
fn a_long_name_loses_whole_directories_where_it_can() {
    assert_eq!(
        elided("src/deep/deeper/deepest/é.cu", 20),
        "src/…/deepest/é.cu"
    );
    assert_eq!(elided("éééééééééééé.cu", 9), "ééé…éé.cu");
    assert_eq!(common_directory(&["/a/bc/k.cu", "/a/bd/k.cu"]), "/a/");
    assert_eq!(common_directory(&["/a/k.cu", "/b/k.cu"]), "");
}
