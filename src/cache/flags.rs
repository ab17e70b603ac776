//! What a command's flags mean to the cache. All of them are hashed; some also say more.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::files::Files;
use super::known_flags::{Effect, bare, effect};
use super::verdict::Uncacheable;
use crate::plan::{Arg, Command, Piece, StepKind, writes_beside_the_output};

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

/// Flags of NVIDIA's tools whose next word names a file that is not read.
const ONLY_MENTION: &[&str] = &["--orig_src_file_name", "--orig_src_path_name"];

const MOST_NESTING: usize = 16;

#[derive(Debug, Default)]
pub struct Flags {
    /// The command's text, with option files expanded, and `-Wp,`, `-Xclang` and their like unwrapped.
    pub words: Vec<OsString>,
    /// Files that flags name, such as option files, plugins and ignore lists.
    pub named_files: Vec<PathBuf>,
    /// The depfile that the plan itself asks for.
    pub depfile: Option<OsString>,
}

fn begins_with_any(word: &OsStr, beginnings: &[&str]) -> bool {
    bare(word).is_some_and(|name| beginnings.iter().any(|start| name.starts_with_str(start)))
}

fn refusal(word: &OsStr) -> Uncacheable {
    Uncacheable::Flag(word.to_string_lossy().into_owned())
}

/// The word, unless it differs from run to run.
pub fn fixed_text(arg: &Arg) -> Option<OsString> {
    let is_fixed = |piece: &Piece| match piece {
        Piece::File(file) => !file.is_scratch(),
        other => matches!(other, Piece::Text(_)),
    };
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
            (Some(flag), [Piece::File(file)]) if flag == "-MF" => {
                file.scratch_name().map(OsStr::to_owned)
            }
            _ => None,
        })
}

impl Flags {
    /// `is_compiler` says that the tool is gcc or clang, and not one of NVIDIA's.
    pub fn of(
        command: &Command,
        kind: StepKind,
        is_compiler: bool,
        files: &Files,
    ) -> Result<Self, Uncacheable> {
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
        flags.judge(kind, is_compiler, files)?;
        Ok(flags)
    }

    /// Refuses a flag whose effect is not known, and notes the files that the others read. Any value
    /// that is a plain file's path counts as one of those.
    fn judge(
        &mut self,
        kind: StepKind,
        is_compiler: bool,
        files: &Files,
    ) -> Result<(), Uncacheable> {
        let is_no_file = |word: &&OsString| !word.is_empty() && !is_file(files, word.as_ref());
        let mut words = self.words.iter().peekable();
        while let Some(word) = words.next() {
            let is_among = |list: &[&str]| list.iter().any(|flag| word == flag);
            let is_own = self.depfile.is_some() && is_among(&["-M", "-MD", "-MF", "-MT"]);
            let effect = match bare(word) {
                Some(_) if is_own => Effect::Harmless,
                Some(_) if is_compiler && writes_beside_the_output(word) => Effect::Unknown,
                // clang records the command line, with its scratch names. gcc leaves paths out.
                Some(name)
                    if name.ends_with(b"record-gcc-switches") && !name.contains_str("no-") =>
                {
                    match kind {
                        StepKind::ClangHost | StepKind::ClangDevice => Effect::Unknown,
                        _ => Effect::Harmless,
                    }
                }
                Some(name) => effect(kind, name),
                None => Effect::Harmless,
            };
            let takes_a_word = is_among(if is_compiler {
                TAKE_A_WORD
            } else {
                ONLY_MENTION
            });
            let value = match word.as_bytes() {
                _ if effect == Effect::Unknown => return Err(refusal(word)),
                _ if takes_a_word => words.next().and(None),
                [] | [b'-', b'D' | b'U' | b'I' | b'W', ..] => None,
                flag @ [b'-', ..] => {
                    let glued = flag.rsplit_once_str("file=").or(flag.split_once_str("="));
                    glued.map(|(_, value)| value)
                }
                value => Some(value),
            };
            match value.map(|value| Path::new(OsStr::from_bytes(value))) {
                Some(path) if is_file(files, path) => self.named_files.push(path.to_owned()),
                // The tool would look for it elsewhere.
                Some(_) if effect == Effect::ReadsItsValue => return Err(refusal(word)),
                None if effect == Effect::ReadsItsValue && words.peek().is_some_and(is_no_file) => {
                    return Err(refusal(word));
                }
                _ => {}
            }
        }
        Ok(())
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
            } else if ["-Xpreprocessor", "-Xassembler", "-Xclang"]
                .iter()
                .any(|flag| word == *flag)
            {
                // What they pass on stands for itself.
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
