//! What a command's flags mean to the cache. All of them are hashed; some also say more.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::files::Files;
use super::verdict::Uncacheable;
use crate::plan::{Arg, Command, File, Piece, writes_beside_the_output};

/// Beginnings, without the dashes, of flags that make a tool write or read files that the plan
/// does not know, print timings, or record the command line with its scratch names. Those that
/// write beside the output are the plan's to name.
const UNTRACKED: &[&str] = &[
    "aux-info",
    "dependency-file",
    "dump",
    "fauto-profile",
    "fcs-profile-generate",
    "fcxx-modules",
    "fdevice-time-trace",
    "fmem-report",
    "fmodule",
    "fopt-info",
    "foptimization-record",
    "fprebuilt-module",
    "fproc-stat-report",
    "frecord-command-line",
    "ftime-report",
    "grecord-command-line",
    "ivfsoverlay",
    "serialize-diagnostics",
    "time",
    "wrapper",
];

/// Flags whose value the tool would look for elsewhere if it did not name a plain file.
const NEED_A_FILE: &[&str] = &[
    "fplugin=",
    "fprofile-use",
    "fprofile-instr-use",
    "fprofile-sample-use",
];

/// Beginnings of flags that put the working directory, or a source's date, into the output.
const DEBUG: &[&str] = &[
    "debug",
    "device-debug",
    "fcoverage-mapping",
    "flto",
    "lineinfo",
    "show-src",
];

/// Flags of gcc and clang whose value may be the next word, and names no file to read as a whole.
const TAKE_A_WORD: &[&str] = &[
    "-D", "-U", "-o", "-x", "-MF", "-MT", "-MQ", "-include", "-imacros",
];

const MOST_NESTING: usize = 16;

#[derive(Debug, Default)]
pub struct Flags {
    /// The command's text, with option files expanded and `-Wp,` and `-Wa,` lists split.
    pub words: Vec<OsString>,
    /// Files that flags name, such as option files, plugins and ignore lists.
    pub named_files: Vec<PathBuf>,
    /// The depfile that the plan itself asks for.
    pub depfile: Option<OsString>,
}

fn bare(word: &OsStr) -> Option<&[u8]> {
    let name = word.as_bytes().strip_prefix(b"-")?;
    Some(name.strip_prefix(b"-").unwrap_or(name))
}

fn begins_with_any(word: &OsStr, beginnings: &[&str]) -> bool {
    bare(word).is_some_and(|name| beginnings.iter().any(|start| name.starts_with_str(start)))
}

fn refusal(word: &OsStr) -> Uncacheable {
    Uncacheable::Flag(word.to_string_lossy().into_owned())
}

/// The word, unless it differs from run to run.
pub fn fixed_text(arg: &Arg) -> Option<OsString> {
    let is_fixed = |piece: &Piece| matches!(piece, Piece::Text(_) | Piece::File(File::User(_)));
    arg.0.iter().all(is_fixed).then(|| arg.show(Path::new("")))
}

/// The words, but for clang's id of the unit and the `-Xclang` that may carry it.
pub fn without_unit_id(args: &[Arg]) -> impl Iterator<Item = &Arg> {
    let is_id = |arg: &Arg| arg.leading_text().starts_with(b"-cuid=");
    args.iter().enumerate().filter_map(move |(at, arg)| {
        let carries_id =
            arg.as_text() == Some("-Xclang".as_ref()) && args.get(at + 1).is_some_and(is_id);
        (!is_id(arg) && !carries_id).then_some(arg)
    })
}

fn own_depfile(args: &[Arg]) -> Option<OsString> {
    args.windows(2)
        .find_map(|pair| match (pair[0].as_text(), pair[1].0.as_slice()) {
            (Some(flag), [Piece::File(File::Scratch(name))]) if flag == "-MF" => Some(name.clone()),
            _ => None,
        })
}

impl Flags {
    /// `is_compiler` says that the tool is gcc or clang, and not one of NVIDIA's.
    pub fn of(command: &Command, is_compiler: bool, files: &Files) -> Result<Self, Uncacheable> {
        let mut flags = Self {
            depfile: own_depfile(&command.args),
            ..Self::default()
        };
        // A word that varies stays as an empty one, so that no flag takes the wrong value.
        let words = command
            .args
            .iter()
            .map(|arg| fixed_text(arg).unwrap_or_default());
        flags.expand(words.collect(), files, 0)?;
        let is_own = |word: &OsStr| {
            flags.depfile.is_some() && ["-M", "-MD", "-MF", "-MT"].iter().any(|own| word == *own)
        };
        let is_listing = |word: &OsStr| {
            word.as_bytes().starts_with(b"-a") && word.as_bytes().contains(&b'=') && is_compiler
        };
        let untracked = |word: &&OsString| {
            ((writes_beside_the_output(word) || begins_with_any(word, UNTRACKED)) && !is_own(word))
                || is_listing(word)
        };
        if let Some(word) = flags.words.iter().find(untracked) {
            return Err(refusal(word));
        }
        if is_compiler {
            flags.find_named_files(files)?;
        }
        Ok(flags)
    }

    fn expand(
        &mut self,
        words: Vec<OsString>,
        files: &Files,
        depth: usize,
    ) -> Result<(), Uncacheable> {
        let mut words = words.into_iter();
        while let Some(word) = words.next() {
            let text = word.as_bytes();
            if let Some(list) = text.strip_prefix(b"-Wp,").or(text.strip_prefix(b"-Wa,")) {
                self.expand(split_list(list).collect(), files, depth)?;
                self.words.push(word);
            } else if let Some(name) = text.strip_prefix(b"@") {
                self.read_options(OsStr::from_bytes(name), files, depth)?;
            } else if let Some(glued) = options_flag(&word) {
                let list = glued
                    .map(OsStr::to_owned)
                    .or_else(|| words.next())
                    .unwrap_or_default();
                for name in split_list(list.as_bytes()) {
                    self.read_options(&name, files, depth)?;
                }
            } else {
                self.words.push(word);
            }
        }
        Ok(())
    }

    fn read_options(
        &mut self,
        name: &OsStr,
        files: &Files,
        depth: usize,
    ) -> Result<(), Uncacheable> {
        let path = Path::new(name);
        let words = (depth < MOST_NESTING && is_file(files, path))
            .then(|| shlex::bytes::split(&std::fs::read(files.absolute(path)).ok()?))
            .flatten()
            .ok_or_else(|| Uncacheable::SpecialInput(path.to_owned()))?;
        self.named_files.push(path.to_owned());
        self.expand(
            words.into_iter().map(OsString::from_vec).collect(),
            files,
            depth + 1,
        )
    }

    /// Any value that is a plain file's path counts as one that is read, so no flag is missed for
    /// want of a table.
    fn find_named_files(&mut self, files: &Files) -> Result<(), Uncacheable> {
        let mut words = self.words.iter();
        while let Some(word) = words.next() {
            let value = match word.as_bytes() {
                _ if TAKE_A_WORD.iter().any(|flag| word == flag) => words.next().and(None),
                [] | [b'-', b'D' | b'U' | b'I' | b'W', ..] => None,
                flag @ [b'-', ..] => flag.split_once_str("=").map(|(_, value)| value),
                value => Some(value),
            };
            match value.map(|value| Path::new(OsStr::from_bytes(value))) {
                Some(path) if is_file(files, path) => self.named_files.push(path.to_owned()),
                _ if begins_with_any(word, NEED_A_FILE) => return Err(refusal(word)),
                _ => {}
            }
        }
        Ok(())
    }

    pub fn has(&self, flag: &str) -> bool {
        self.words.iter().any(|word| word == flag)
    }

    /// Whether debug or line information is asked for.
    pub fn has_debug_info(&self) -> bool {
        self.words.iter().any(|word| {
            let is_g = word.as_bytes().starts_with(b"-g") && word != "-g0";
            is_g || word == "--generate-line-info" || begins_with_any(word, DEBUG)
        })
    }

    /// Whether a flag such as `-march=native` stands for this machine's processor.
    pub fn is_for_this_processor(&self) -> bool {
        let is_native = |word: &[u8]| word.starts_with(b"-m") && word.contains_str("=native");
        self.words.iter().any(|word| is_native(word.as_bytes()))
    }

    /// The values of a flag that takes its own word or the next one.
    pub fn values<'a>(&'a self, flag: &'a str) -> impl Iterator<Item = &'a OsStr> {
        let following = self.words.iter().skip(1).map(Some).chain([None]);
        self.words
            .iter()
            .zip(following)
            .filter_map(move |(word, next)| {
                match word.as_bytes().strip_prefix(flag.as_bytes())? {
                    [] => next.map(OsString::as_os_str),
                    glued => Some(OsStr::from_bytes(glued.strip_prefix(b"=").unwrap_or(glued))),
                }
            })
    }

    /// The headers that flags include.
    pub fn forced_includes(&self) -> Vec<PathBuf> {
        let flags = ["-include", "--include", "-imacros", "--imacros"];
        flags
            .iter()
            .flat_map(|flag| self.values(flag))
            .map(PathBuf::from)
            .collect()
    }
}

/// The values of `-D` flags as the text that they stand for.
pub fn definitions<'a>(values: impl Iterator<Item = &'a OsStr>) -> Vec<u8> {
    let line = |value: &OsStr| {
        [
            b"#define ",
            &value.as_bytes().replacen("=", " ", 1)[..],
            b"\n",
        ]
        .concat()
    };
    values.flat_map(line).collect()
}

fn is_file(files: &Files, path: &Path) -> bool {
    files
        .status(path)
        .is_some_and(|status| status.kind.is_file())
}

fn split_list(list: &[u8]) -> impl Iterator<Item = OsString> {
    list.split_str(",")
        .map(|item| OsStr::from_bytes(item).to_owned())
}

/// For `--options-file` of NVIDIA's tools: its value, if that is in the same word.
fn options_flag(word: &OsStr) -> Option<Option<&OsStr>> {
    let name = bare(word)?;
    match name
        .strip_prefix(b"options-file")
        .or(name.strip_prefix(b"optf"))?
    {
        [] => Some(None),
        [b'=', value @ ..] => Some(Some(OsStr::from_bytes(value))),
        _ => None,
    }
}

/// The flags that can change which programs a compiler runs and where it looks for headers:
/// all but those known not to, and but its inputs.
pub fn for_survey(command: &Command, is_input: impl Fn(&OsStr) -> bool) -> Vec<OsString> {
    let mut kept = Vec::new();
    let mut words = without_unit_id(&command.args).map(fixed_text);
    while let Some(word) = words.next() {
        let Some(word) = word.filter(|word| !is_input(word)) else {
            continue;
        };
        match word.as_bytes() {
            [b'-', b'X', ..] | b"-x" => {
                let value = words.next().flatten();
                kept.extend([word, value.unwrap_or_else(|| "/dev/null".into())]);
            }
            _ if TAKE_A_WORD.iter().any(|flag| word == *flag) => drop(words.next()),
            [b'-', b'W', b'p' | b'a', b',', ..] => kept.push(word),
            [b'-', b'D' | b'U' | b'W' | b'O' | b'M', ..] => {}
            _ => kept.push(word),
        }
    }
    kept
}
