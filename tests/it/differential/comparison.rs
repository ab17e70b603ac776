//! When a text or a file of cudrive's counts as the same as nvcc's.

use std::path::{Path, PathBuf};

use super::round::Entry;
use super::twins::SIDES;
use crate::support::{Sandbox, mask_module_ids};

/// Compares what one command left on the two sides.
pub struct Comparison<'a> {
    pub sandbox: &'a Sandbox,
    pub line: &'a str,
}

enum Format {
    /// PTX, a cubin or a fatbin.
    Device,
    /// An object, an archive, a library or a program, with the device code that is in it.
    Host,
    Text,
    Unknown,
}

impl Format {
    fn of(name: &Path, bytes: &[u8]) -> Self {
        const CUDA_MACHINE: &[u8] = &190_u16.to_le_bytes();
        match bytes {
            _ if name.extension().is_some_and(|suffix| suffix == "ptx") => Self::Device,
            [0x50, 0xed, 0x55, 0xba, ..] => Self::Device,
            [0x7f, b'E', b'L', b'F', ..] if &bytes[18..20] == CUDA_MACHINE => Self::Device,
            [0x7f, b'E', b'L', b'F', ..] => Self::Host,
            _ if bytes.starts_with(b"!<arch>\n") => Self::Host,
            _ if str::from_utf8(bytes).is_ok() => Self::Text,
            _ => Self::Unknown,
        }
    }
}

impl Comparison<'_> {
    fn context(&self, what: &str) -> String {
        format!("on {}, `{}`, {what}", self.sandbox.toolkit(), self.line)
    }

    /// Compares what the command did to the file `name` of both sides.
    #[track_caller]
    pub fn change(&self, name: &Path, theirs: &Option<Entry>, ours: &Option<Entry>) {
        let what = name.display().to_string();
        let context = self.context(&what);
        let (Some(Entry::File(their_mode, their_bytes)), Some(Entry::File(our_mode, our_bytes))) =
            (theirs, ours)
        else {
            return assert!(theirs == ours, "{context}: not the same kind of file");
        };
        assert_eq!(their_mode, our_mode, "{context}");
        let paths: [PathBuf; 2] = SIDES.map(|side| Path::new(side).join(name));
        let same_device_code = || {
            let [theirs, ours] = paths.each_ref().map(|path| self.sandbox.device_code(path));
            assert_eq!(theirs, ours, "{context}");
        };
        match Format::of(name, their_bytes) {
            Format::Device => same_device_code(),
            Format::Host => {
                same_device_code();
                let [theirs, ours] = paths.each_ref().map(|path| self.sandbox.host_code(path));
                self.lines(&what, &theirs, &ours, without_side);
            }
            Format::Text => {
                // A fatbin as assembler text is compared in the object that is made of it.
                let is_fatbin =
                    |line: &str| line.starts_with("\".quad 0x") || line.contains(" fatbinData[");
                let [theirs, ours] = paths.each_ref().map(|path| {
                    let text = self.sandbox.text(path);
                    let lines = text.split_inclusive('\n');
                    String::from_iter(lines.filter(|line| !is_fatbin(line)))
                });
                self.text(&what, &theirs, &ours);
            }
            Format::Unknown => assert!(their_bytes == our_bytes, "{context}: the bytes differ"),
        }
    }

    /// Asserts that two texts differ only in timings, module ids, the side, and the way to a
    /// scratch file or a file of the toolkit.
    #[track_caller]
    pub fn text(&self, what: &str, theirs: &str, ours: &str) {
        let temporary = self.sandbox.root().join("tmp");
        self.lines(what, theirs, ours, |line| {
            if line.contains("Compile time =") {
                return "[TIME]".into();
            }
            let words = line.split_inclusive([' ', '"']);
            let resolved: String = words.map(|word| resolve(word, &temporary)).collect();
            without_side(&mask_module_ids(&resolved))
        });
    }

    /// Only lines that differ are normalised, because a preprocessed source has 40,000.
    #[track_caller]
    fn lines(&self, what: &str, theirs: &str, ours: &str, normalise: impl Fn(&str) -> String) {
        let [mut theirs, mut ours] = [theirs, ours].map(str::lines);
        for number in 1.. {
            match (theirs.next(), ours.next()) {
                (None, None) => break,
                (theirs, ours) if theirs == ours => {}
                (theirs, ours) => {
                    let [theirs, ours] = [theirs, ours].map(|line| line.map(&normalise));
                    assert!(
                        theirs == ours,
                        "{}, line {number}:\nexpected: {theirs:?}\n cudrive: {ours:?}",
                        self.context(what)
                    );
                }
            }
        }
    }
}

fn without_side(line: &str) -> String {
    SIDES.iter().fold(line.into(), |line, side| {
        line.replace(&format!("/work/{side}"), "/work")
    })
}

/// Shortens a scratch file's name to what nvcc and cudrive agree on, and follows the links of any
/// other absolute path, which may lead through cudrive's view.
fn resolve(word: &str, temporary: &Path) -> String {
    let in_scratch = word.split_once(temporary.to_str().unwrap());
    if let Some((before, scratch)) = in_scratch.or(word.split_once("/proc/self/fd/0")) {
        let name = scratch.rsplit('/').next().unwrap();
        return format!("{before}{}", without_process_number(name));
    }
    let path = word.trim_end_matches([' ', '"', ',', ':']);
    match path
        .starts_with('/')
        .then(|| Path::new(path).canonicalize())
    {
        Some(Ok(real)) => format!("{}{}", real.display(), &word[path.len()..]),
        _ => without_process_number(word).into(),
    }
}

/// The `NAME` of nvcc's `tmpxft_PID_NUMBER_NAME`.
fn without_process_number(name: &str) -> &str {
    let numbered = name.strip_prefix("tmpxft_");
    numbered
        .and_then(|rest| rest.splitn(3, '_').nth(2))
        .unwrap_or(name)
}
