//! What a command's flags mean to the cache: which further files they name, and whether one of them
//! keeps the step from being stored.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::files::Files;
use super::reason::Uncacheable;
use crate::flags::{Flag, FlagEffect, FlagList, Tool, ValueKind};
use crate::plan::{Arg, Command, Piece, parse_flags};

const MAX_OPTION_FILE_NESTING: usize = 16;

/// The flags of a command whose every effect is known, with its option files read.
#[derive(Debug)]
pub struct CommandFlags {
    tool: Tool,
    /// Every flag, among them those within option files, `-Wp,`, `-Xclang` and their like.
    flags: Vec<Flag>,
    /// Files that flags name, such as option files, plugins and ignore lists.
    pub named_files: Vec<PathBuf>,
    /// Whether the plan itself has the tool list its headers.
    has_own_depfile: bool,
}

impl CommandFlags {
    /// Fails for a flag that may read or write a file that no key would hold.
    pub fn of(command: &Command, tool: Tool, files: &Files) -> Result<Self, Uncacheable> {
        let args = &command.args;
        // A word that varies stays as an empty one, so that no flag takes the wrong value.
        let words = args.iter().map(|arg| arg.fixed_text().unwrap_or_default());
        let parsed = FlagList::parse(tool, words);
        let mut flags = Self {
            tool,
            flags: Vec::with_capacity(args.len()),
            named_files: Vec::new(),
            has_own_depfile: has_own_depfile(&parsed, args),
        };
        for flag in parsed {
            flags.add(flag, files, 0)?;
        }
        Ok(flags)
    }

    fn add(&mut self, flag: Flag, files: &Files, depth: usize) -> Result<(), Uncacheable> {
        match (flag.value_kind(), flag.value()) {
            (ValueKind::OptionFiles, Some(list)) if !flag.has(FlagEffect::Untracked) => {
                // `@` takes one name, which may hold commas.
                let is_list = flag.name() != "@";
                let mut names = list.as_bytes().split(|&byte| is_list && byte == b',');
                return names.try_for_each(|name| self.read_options(as_path(name), files, depth));
            }
            (ValueKind::Flags, _) => {
                for nested in flag.nested() {
                    self.add(nested.clone(), files, depth)?;
                }
            }
            _ => {}
        }
        if self.is_untracked(&flag) {
            return Err(refusal(&flag));
        }
        self.note_named_file(&flag, files)?;
        self.flags.push(flag);
        Ok(())
    }

    fn is_untracked(&self, flag: &Flag) -> bool {
        let is_own = self.has_own_depfile && flag.has(FlagEffect::ListsHeaders);
        flag.has(FlagEffect::Untracked)
            || (flag.has(FlagEffect::WritesBesideOutput) && !is_own)
            || (flag.has(FlagEffect::RecordsCommandLine) && self.tool == Tool::CudaClang)
    }

    /// Notes the file that a flag reads. Any value that is a plain file's path counts as one, unless
    /// the table says that it is not read.
    fn note_named_file(&mut self, flag: &Flag, files: &Files) -> Result<(), Uncacheable> {
        use ValueKind::{Location, Mention, Path, PrefixMap, Text};
        let value = flag.value().map(OsStr::as_bytes);
        let is_scratch = value == Some(b"") && flag.words().last().is_some_and(|it| it.is_empty());
        let is_unread = !flag.has(FlagEffect::ReadsFile)
            && matches!(
                flag.value_kind(),
                Text | Path | PrefixMap | Mention | Location
            );
        if is_scratch || is_unread {
            return Ok(());
        }
        // fatbinary's images are `kind=elf,file=PATH`.
        let name = value.map(|value| match value.rsplit_once_str("file=") {
            Some((_, name)) if !is_file(files, as_path(value)) => name,
            _ => value,
        });
        match name.map(as_path).filter(|path| is_file(files, path)) {
            Some(path) => self.named_files.push(path.to_owned()),
            // The tool would look for it elsewhere.
            None if flag.has(FlagEffect::ReadsFile) => return Err(refusal(flag)),
            None => {}
        }
        Ok(())
    }

    fn read_options(
        &mut self,
        path: &Path,
        files: &Files,
        depth: usize,
    ) -> Result<(), Uncacheable> {
        let words = (depth < MAX_OPTION_FILE_NESTING && is_file(files, path))
            .then(|| shlex::bytes::split(&std::fs::read(files.absolute(path)).ok()?))
            .flatten()
            .ok_or_else(|| Uncacheable::SpecialInput(path.to_owned()))?;
        self.named_files.push(path.to_owned());
        FlagList::parse(self.tool, words.into_iter().map(OsString::from_vec))
            .into_iter()
            .try_for_each(|flag| self.add(flag, files, depth + 1))
    }

    pub fn has_effect(&self, effect: FlagEffect) -> bool {
        self.flags.iter().any(|flag| flag.has(effect))
    }

    /// Whether debug or line information is asked for.
    pub fn has_debug_info(&self) -> bool {
        self.has_effect(FlagEffect::RecordsDirectory)
    }

    /// Whether a flag such as `-march=native` stands for this machine's processor.
    pub fn is_for_this_processor(&self) -> bool {
        (self.values_with(FlagEffect::Processor))
            .any(|value| value.as_bytes().contains_str("native"))
    }

    /// The values of the flag that the table spells so, such as `-D`.
    pub fn values<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a OsStr> {
        let named = self.flags.iter().filter(move |flag| flag.name() == name);
        named.filter_map(Flag::value)
    }

    /// The values of the flags that have the effect.
    pub fn values_with(&self, effect: FlagEffect) -> impl Iterator<Item = &OsStr> {
        let having = self.flags.iter().filter(move |flag| flag.has(effect));
        having.filter_map(Flag::value)
    }

    /// The headers that flags include.
    pub fn forced_includes(&self) -> Vec<PathBuf> {
        let names = self.values_with(FlagEffect::ForcesInclude);
        names.map(PathBuf::from).collect()
    }
}

/// Whether `-MF` names a scratch file. Only a planner can name one.
fn has_own_depfile(flags: &FlagList, args: &[Arg]) -> bool {
    let mut listing = flags.with(FlagEffect::ListsHeaders);
    listing.any(|flag| matches!(args[flag.span().end - 1].0.as_slice(), [Piece::File(file)] if file.is_scratch()))
}

fn refusal(flag: &Flag) -> Uncacheable {
    Uncacheable::Flag(flag.words()[0].to_string_lossy().into_owned())
}

fn as_path(name: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(name))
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

/// The words of a flag that was parsed from `args`, with `/dev/null` for a value that differs from
/// run to run. `None` if its first word differs.
pub fn fixed_words(flag: &Flag, args: &[Arg]) -> Option<Vec<OsString>> {
    let mut words = args[flag.span()].iter().map(Arg::fixed_text);
    let first = words.next()??;
    let rest = words.map(|word| word.unwrap_or_else(|| "/dev/null".into()));
    Some(std::iter::once(first).chain(rest).collect())
}

/// The flags that can change which programs a compiler runs and where it looks for headers:
/// all but those known not to, and but its inputs.
pub fn for_probe(command: &Command, is_input: impl Fn(&OsStr) -> bool) -> Vec<OsString> {
    let matters = |flag: &&Flag| {
        let is_idle = flag.has(FlagEffect::KeepsSearchPaths) || flag.has(FlagEffect::UnitId);
        !(is_idle || flag.is_operand() && is_input(&flag.words()[0]))
    };
    let flags = parse_flags(Tool::Compiler, &command.args);
    let kept = flags.iter().filter(matters);
    kept.filter_map(|flag| fixed_words(flag, &command.args))
        .flatten()
        .collect()
}
