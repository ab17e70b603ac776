//! The answers of tools, and measurements, kept so that the next compile need not ask again.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tracing::debug;

use super::directory::CacheDir;
use super::key::Key;
use super::records::{Slot, Store};
use crate::system::{Moment, Stamp, is_wrapper};

/// The store's answers. One that is missing, damaged or unwritable only means that the tool is asked again.
#[derive(Clone)]
pub struct Memo {
    /// `None` if the cache is off.
    store: Option<Store>,
}

/// An answer, and the other files that it rests on.
#[derive(Serialize, Deserialize)]
struct StoredAnswer<T> {
    answer: T,
    rests_on: Vec<(OsString, Option<Stamp>)>,
}

impl Memo {
    pub fn new(dir: Option<&Arc<CacheDir>>) -> Self {
        Self {
            store: dir.map(|dir| Store::new(dir.clone())),
        }
    }

    /// The answer of `tool` to `question`, which must hold all else that the answer depends on.
    /// A failure is not remembered.
    pub fn remember<T: Serialize + DeserializeOwned>(
        &self,
        tool: &Path,
        question: &impl Serialize,
        ask: impl FnOnce() -> Option<T>,
    ) -> Option<T> {
        self.remember_resting_on(tool, question, || {
            Ok::<_, ()>((ask().ok_or(())?, Vec::new()))
        })
        .ok()
    }

    /// The same as [`Self::remember`], where `ask` also names files whose change voids its answer.
    pub fn remember_resting_on<T: Serialize + DeserializeOwned, E>(
        &self,
        tool: &Path,
        question: &impl Serialize,
        ask: impl FnOnce() -> Result<(T, Vec<PathBuf>), E>,
    ) -> Result<T, E> {
        let Some((store, slot)) = self
            .store
            .as_ref()
            .and_then(|store| Some((store, slot(tool, question)?)))
        else {
            return ask().map(|(answer, _)| answer);
        };
        if let Ok(StoredAnswer { answer, rests_on }) = store.read(slot)
            && rests_on
                .iter()
                .all(|(path, stamp)| Stamp::at(path.as_ref()) == *stamp)
        {
            return Ok(answer);
        }
        debug!("asking {}, whose answer is not remembered", tool.display());
        Moment::exact().let_settle();
        let asked = Moment::now();
        let (answer, paths) = ask()?;
        let stamped = |path: PathBuf| (path.clone().into(), Stamp::at(&path));
        let stored = StoredAnswer {
            answer,
            rests_on: paths.into_iter().map(stamped).collect(),
        };
        // A file that changed while the tool ran may have been read before the change.
        let stamps = stored.rests_on.iter().filter_map(|(_, stamp)| *stamp);
        if !is_wrapper(tool)
            && stamps
                .chain(Stamp::at(tool))
                .all(|stamp| stamp.untouched_since(asked))
        {
            store.write(slot, &stored);
        }
        Ok(stored.answer)
    }

    /// The value that was last noted under `key`.
    pub fn noted<T: DeserializeOwned>(&self, key: &Key) -> Option<T> {
        self.store
            .as_ref()?
            .read(Slot::of_answer(key.digest()))
            .ok()
    }

    /// Keeps a value that no tool can be asked for again, and returns the one that it replaces.
    /// An equal one is not written again.
    pub fn note<T: Serialize + DeserializeOwned>(&self, key: &Key, value: T) -> Option<T> {
        let (store, slot) = (self.store.as_ref()?, Slot::of_answer(key.digest()));
        let earlier = store.read_bytes(slot).ok();
        if earlier.is_some() && earlier == postcard::to_stdvec(&value).ok() {
            return Some(value);
        }
        store.write(slot, &value);
        postcard::from_bytes(&earlier?).ok()
    }
}

/// Where the answer of `tool`, as its file is now, is kept.
fn slot(tool: &Path, question: &impl Serialize) -> Option<Slot> {
    let mut key = Key::new("answer");
    key.add("tool", tool.as_os_str().as_encoded_bytes());
    key.add("stamp", postcard::to_stdvec(&Stamp::at(tool)?).ok()?);
    key.add("question", postcard::to_stdvec(question).ok()?);
    Some(Slot::of_answer(key.digest()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_answer_lasts_as_long_as_the_files_it_rests_on() {
        let dir = tempfile::tempdir().unwrap();
        let (tool, header) = (dir.path().join("tool"), dir.path().join("header"));
        let memo = Memo::new(Some(&CacheDir::new(&dir.path().join("memo"), u64::MAX)));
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

        for file in std::fs::read_dir(dir.path().join("memo/probes")).unwrap() {
            let file = file.unwrap().path();
            let mut damaged = std::fs::read(&file).unwrap();
            *damaged.last_mut().unwrap() ^= 1;
            std::fs::write(file, damaged).unwrap();
        }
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
