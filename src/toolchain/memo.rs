//! Answers of tools, remembered against the tool's identity.

use std::hash::Hash;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::config::Settings;
use crate::system::is_wrapper;
use crate::system::{Moment, Stamp, fingerprint, lock, make_private_dir};

/// The lengths of the entries that any memo of this process has written.
static WRITTEN: Mutex<Vec<u64>> = Mutex::new(Vec::new());

/// A missing, damaged or unwritable entry only means that the tool is asked again.
#[derive(Debug, Clone)]
pub struct Memo {
    dir: Option<PathBuf>,
}

/// An answer, and the other files that it rests on.
#[derive(Serialize, Deserialize)]
struct Entry<T> {
    answer: T,
    rests_on: Vec<(PathBuf, Option<Stamp>)>,
}

impl Memo {
    /// The memo's directory inside the cache directory.
    pub const DIR: &str = "probes";

    pub fn new(settings: &Settings) -> Self {
        let cache_dir = settings.cache_dir.as_ref().filter(|_| settings.cache);
        Self {
            dir: cache_dir.map(|dir| dir.join(Self::DIR)),
        }
    }

    /// The answer of `tool` to `question`, which must hold all else that the answer depends on.
    /// A failure is not remembered.
    pub fn remember<T: Serialize + DeserializeOwned>(
        &self,
        tool: &Path,
        question: &impl Hash,
        ask: impl FnOnce() -> Option<T>,
    ) -> Option<T> {
        self.remember_resting_on(tool, question, || {
            Ok::<_, ()>((ask().ok_or(())?, Vec::new()))
        })
        .ok()
    }

    /// As [`Self::remember`], where `ask` also names files whose change voids its answer.
    pub fn remember_resting_on<T: Serialize + DeserializeOwned, E>(
        &self,
        tool: &Path,
        question: &impl Hash,
        ask: impl FnOnce() -> Result<(T, Vec<PathBuf>), E>,
    ) -> Result<T, E> {
        let Some(file) = self.file(tool, question) else {
            return ask().map(|(answer, _)| answer);
        };
        if let Some(answer) = recall(&file) {
            return Ok(answer);
        }
        Moment::exact().let_settle();
        let asked = Moment::now();
        let (answer, paths) = ask()?;
        let rests_on = paths
            .into_iter()
            .map(|path| (path.clone(), Stamp::at(&path)))
            .collect();
        let entry = Entry { answer, rests_on };
        // A file that changed while the tool ran may have been read before the change.
        let stamps = entry.rests_on.iter().filter_map(|(_, stamp)| *stamp);
        let mut stamps = stamps.chain(Stamp::at(tool));
        if !is_wrapper(tool) && !stamps.any(|stamp| stamp.changed_since(asked)) {
            store(&file, &entry);
        }
        Ok(entry.answer)
    }

    /// What [`Self::note`] last kept under `name`.
    pub fn noted<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        recall(&self.dir.as_ref()?.join(name))
    }

    /// Keeps a measurement that no tool can be asked for again.
    pub fn note<T: Serialize>(&self, name: &str, answer: T) {
        if let Some(dir) = &self.dir {
            store(
                &dir.join(name),
                &Entry {
                    answer,
                    rests_on: Vec::new(),
                },
            );
        }
    }

    /// The lengths of the entries written since the last call. They count towards the cache's size.
    pub fn take_written() -> Vec<u64> {
        std::mem::take(&mut lock(&WRITTEN))
    }

    fn file(&self, tool: &Path, question: &impl Hash) -> Option<PathBuf> {
        let dir = self.dir.as_ref()?;
        Some(dir.join(fingerprint(&(
            env!("CARGO_PKG_VERSION"),
            tool,
            Stamp::at(tool)?,
            question,
        ))))
    }
}

fn recall<T: DeserializeOwned>(file: &Path) -> Option<T> {
    let text = std::fs::read_to_string(file).ok()?;
    let (checksum, json) = text.split_once('\n')?;
    let entry: Entry<T> = serde_json::from_str(json)
        .ok()
        .filter(|_| checksum == fingerprint(&json))?;
    entry
        .rests_on
        .iter()
        .all(|(path, stamp)| Stamp::at(path) == *stamp)
        .then_some(entry.answer)
}

fn store<T: Serialize>(file: &Path, entry: &Entry<T>) -> Option<()> {
    let dir = file.parent()?;
    let json = serde_json::to_string(entry).ok()?;
    make_private_dir(dir).ok()?;
    let mut draft = tempfile::NamedTempFile::new_in(dir).ok()?;
    let text = format!("{}\n{json}", fingerprint(&json));
    draft.write_all(text.as_bytes()).ok()?;
    draft.persist(file).ok()?;
    lock(&WRITTEN).push(text.len() as u64);
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_lasts_as_long_as_the_files_it_rests_on() {
        let dir = tempfile::tempdir().unwrap();
        let (tool, header) = (dir.path().join("tool"), dir.path().join("header"));
        let memo = Memo {
            dir: Some(dir.path().join("memo")),
        };
        let ask = |question: &str, answer: u32| {
            memo.remember_resting_on(&tool, &question, || {
                Ok::<_, ()>((answer, vec![header.clone()]))
            })
            .unwrap()
        };
        std::fs::write(&tool, b"\x7fELF").unwrap();
        assert_eq!((ask("a", 1), ask("a", 2), ask("b", 3)), (1, 1, 3));

        std::fs::write(&header, "").unwrap();
        assert_eq!((ask("a", 4), ask("a", 5)), (4, 4));

        let file = memo.file(&tool, &"a").unwrap();
        let damaged = std::fs::read_to_string(&file)
            .unwrap()
            .replace("\"answer\":4", "\"answer\":0");
        std::fs::write(file, damaged).unwrap();
        assert_eq!(ask("a", 6), 6);

        let edit_meanwhile = || {
            std::fs::write(&header, "edited").unwrap();
            Ok::<_, ()>((1, vec![header.clone()]))
        };
        assert_eq!(memo.remember_resting_on(&tool, &"c", edit_meanwhile), Ok(1));
        assert_eq!(ask("c", 2), 2);

        std::fs::write(&tool, "#!/bin/sh\n").unwrap();
        assert_eq!((ask("a", 7), ask("a", 8)), (7, 8));
    }
}
