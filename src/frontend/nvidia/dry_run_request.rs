//! The arguments of a dry run, and the way back from the names in its text to real files.
//!
//! Files go in under stand-in names, because nvcc cuts a name at its commas and gives it to the
//! shell. A remembered dry run then also serves every file that is compiled with the same flags.

use std::collections::HashSet;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use crate::args::{InputKind, Item, Opt, Request};
use crate::flags::FlagEffect;
use crate::plan::{Arg, File, Piece, ScratchNames, stem_of};
use crate::text::shell::is_plain;

/// How every stand-in name begins. A number, `_` and the real name's extension follow.
pub const STAND_IN_PREFIX: &str = "CUDRIVE0FILE";
/// The stand-in for the scratch directory, or for the one that `--keep` fills.
pub const SCRATCH_STAND_IN: &str = "CUDRIVE0FILES";
/// The stand-in for the directory of `-odir`.
const OUTPUT_DIR_STAND_IN: &str = "CUDRIVE0FILEDIR";

/// A harmless name that nvcc gets in place of one of the user's files.
#[derive(Debug)]
struct StandIn {
    name: String,
    real: PathBuf,
    /// What nvcc's suffixes go onto: the base name of an input, the whole path of an output.
    base: PathBuf,
    /// How the names of this file's scratch files begin.
    scratch_stem: OsString,
    is_input: bool,
}

/// A request as `nvcc --dryrun` gets it: with stand-in names for its files.
#[derive(Debug)]
pub struct DryRunRequest {
    /// nvcc's arguments, without `--dryrun`.
    pub words: Vec<OsString>,
    /// Whether the dry run depends on nothing but the words, the tools and the environment.
    pub is_repeatable: bool,
    stand_ins: Vec<StandIn>,
    /// The inputs that went in under their own names.
    passed_through: HashSet<OsString>,
    output_dir: PathBuf,
    names: ScratchNames,
}

impl DryRunRequest {
    pub fn new(request: &Request) -> Self {
        let mut asked = Self {
            words: Vec::new(),
            is_repeatable: !depends_on_the_machine(request),
            stand_ins: Vec::new(),
            passed_through: HashSet::new(),
            output_dir: request
                .path(Opt::OutputDir)
                .unwrap_or(Path::new(""))
                .to_owned(),
            names: ScratchNames::default(),
        };
        let mode = request.mode();
        let links = mode.links();
        let mut kinds = request.inputs().map(|input| input.kind);
        let mut follows_unknown = false;
        for item in request.items() {
            match item {
                Item::Input(path) => {
                    let kind = kinds.next().unwrap_or(InputKind::Unknown);
                    // After an option that the table lacks, a bare word may be its value.
                    let may_be_value =
                        follows_unknown && path.extension().is_none() && is_plain_path(path);
                    asked.input(
                        path,
                        if may_be_value {
                            InputKind::Unknown
                        } else {
                            kind
                        },
                    );
                }
                Item::Option { opt, value, .. } => match opt {
                    Opt::Output | Opt::DepFile
                        if value != "-" && !(links && is_plain_path(value.as_ref())) =>
                    {
                        let name = asked.stand_in(value.as_ref(), None);
                        asked.words.extend([opt.to_string().into(), name]);
                    }
                    Opt::OutputDir => asked
                        .words
                        .extend(["-odir".into(), OUTPUT_DIR_STAND_IN.into()]),
                    Opt::Threads
                        if value
                            .to_str()
                            .is_some_and(|count| count.parse::<u32>().is_ok()) => {}
                    Opt::DepTarget | Opt::KeepDir | Opt::Objtemp | Opt::Verbose => {}
                    _ => asked.words.extend(item.words()),
                },
                Item::Unknown(word) => asked.words.push(word.clone()),
            }
            follows_unknown = matches!(item, Item::Unknown(_));
        }
        if request.keep_dir().is_some() {
            asked
                .words
                .splice(..0, ["--keep-dir".into(), SCRATCH_STAND_IN.into()]);
        }
        asked
    }

    /// Adds an input, under a stand-in unless nvcc needs its real name.
    fn input(&mut self, path: &Path, kind: InputKind) {
        let is_source = kind.is_source();
        // nvcc may read the other kinds, or name things after them.
        self.is_repeatable &= is_source;
        if !is_source && (kind == InputKind::Unknown || is_plain_path(path)) {
            self.passed_through.insert(path.into());
            return self.words.push(path.into());
        }
        let stem = self.names.stem(path);
        let name = self.stand_in(path, Some(stem));
        self.words.push(name);
    }

    /// The stand-in name for `real`. `input_stem` is the scratch stem of an input, and `None` for an output.
    fn stand_in(&mut self, real: &Path, input_stem: Option<OsString>) -> OsString {
        // nvcc warns of a repeated option only if its values differ.
        if input_stem.is_none()
            && let Some(same) = self
                .stand_ins
                .iter()
                .find(|other| !other.is_input && other.real == real)
        {
            return same.name.clone().into();
        }
        let mut name = format!("{STAND_IN_PREFIX}{}_", self.stand_ins.len());
        if let Some(extension) = real.extension() {
            let plain = extension
                .to_str()
                .filter(|text| text.bytes().all(|byte| byte.is_ascii_alphanumeric()));
            name = format!("{name}.{}", plain.unwrap_or("x"));
        }
        let is_input = input_stem.is_some();
        self.stand_ins.push(StandIn {
            name: name.clone(),
            real: real.to_owned(),
            base: if is_input {
                stem_of(real).into()
            } else {
                real.with_extension("")
            },
            scratch_stem: input_stem.unwrap_or_else(|| ScratchNames::default().stem(real)),
            is_input,
        });
        name.into()
    }

    /// Whether the word is an input that went in under its own name.
    pub(super) fn passed_through(&self, word: &[u8]) -> bool {
        self.passed_through.contains(OsStr::from_bytes(word))
    }

    /// The inputs that went in under stand-in names, as the steps spell them.
    pub(super) fn renamed_inputs(&self) -> impl Iterator<Item = PathBuf> {
        let inputs = self
            .stand_ins
            .iter()
            .filter(|it| it.is_input && !it.is_stdin());
        inputs.map(|input| as_operand(&input.real))
    }

    /// The copy of standard input, if that is among the inputs.
    pub(super) fn stdin(&self) -> Option<File> {
        self.stand_ins
            .iter()
            .find(|stand_in| stand_in.is_stdin())
            .map(StandIn::file)
    }

    /// The input that a line works for, if there is just one.
    pub(super) fn source_of(&self, line: &[u8]) -> Option<&Path> {
        let mut inputs = line
            .find_iter(STAND_IN_PREFIX)
            .filter_map(|at| Some(self.numbered(&line[at..])?.0))
            .filter(|stand_in| stand_in.is_input);
        let first = inputs.next()?;
        inputs
            .all(|other| other.name == first.name)
            .then_some(&first.real)
    }

    /// Text of the dry run, with each stand-in turned into the file it means.
    pub(super) fn restore(&self, mut text: &[u8]) -> Arg {
        let mut pieces = Vec::new();
        while let Some(at) = text.find(STAND_IN_PREFIX) {
            let length = text[at..]
                .iter()
                .take_while(|&&byte| is_plain(byte))
                .count();
            let (mut before, piece) = (&text[..at], self.piece(&text[at..at + length]));
            if matches!(&piece, Piece::File(file) if file.outside_scratch().is_some_and(Path::is_absolute))
            {
                before = before.strip_suffix(b"./").unwrap_or(before);
            }
            pieces.extend((!before.is_empty()).then(|| Piece::Text(bytes(before))));
            pieces.push(piece);
            text = &text[at + length..];
        }
        pieces.extend((!text.is_empty() || pieces.is_empty()).then(|| Piece::Text(bytes(text))));
        Arg(pieces)
    }

    /// One of nvcc's messages, with the user's names in it.
    pub fn restore_message(&self, text: &[u8]) -> Vec<u8> {
        self.restore(text).show(Path::new("")).into_vec()
    }

    /// The file, or the name, that a word beginning with a stand-in means.
    fn piece(&self, token: &[u8]) -> Piece {
        let under = |dir: &str| token.strip_prefix(dir.as_bytes())?.strip_prefix(b"/");
        if let Some(name) = under(SCRATCH_STAND_IN) {
            return Piece::File(File::scratch(self.scratch_name(name)));
        }
        if let Some(name) = under(OUTPUT_DIR_STAND_IN) {
            let name = self.numbered(name).map_or_else(
                || bytes(name).into(),
                |(input, suffix)| input.with_suffix(suffix),
            );
            return Piece::File(File::workspace(self.output_dir.join(name)));
        }
        match self.numbered(token) {
            Some((stand_in, _)) if stand_in.name.as_bytes() == token => {
                Piece::File(stand_in.file())
            }
            // Generated files include each other by their bare names.
            Some((_, suffix)) if suffix.ends_with(b".c") => Piece::Text(self.scratch_name(token)),
            Some((stand_in, suffix)) => {
                Piece::File(File::workspace(as_operand(&stand_in.with_suffix(suffix))))
            }
            None => Piece::Text(bytes(token)),
        }
    }

    /// A scratch file's name, with its source's stem in place of the stand-in.
    fn scratch_name(&self, name: &[u8]) -> OsString {
        let Some((stand_in, suffix)) = self.numbered(name) else {
            return bytes(name);
        };
        bytes(&[stand_in.scratch_stem.as_bytes(), suffix].concat())
    }

    /// The stand-in that `text` starts with, and what follows its number.
    fn numbered<'a>(&self, text: &'a [u8]) -> Option<(&StandIn, &'a [u8])> {
        let (number, suffix) = text
            .strip_prefix(STAND_IN_PREFIX.as_bytes())?
            .split_once_str("_")?;
        Some((
            self.stand_ins
                .get(number.to_str().ok()?.parse::<usize>().ok()?)?,
            suffix,
        ))
    }
}

impl StandIn {
    fn is_stdin(&self) -> bool {
        self.is_input && self.real == Path::new("-")
    }

    fn file(&self) -> File {
        if self.is_stdin() {
            File::scratch("stdin")
        } else {
            File::workspace(as_operand(&self.real))
        }
    }

    /// The file that nvcc names by putting `suffix` in place of this one's extension.
    fn with_suffix(&self, suffix: &[u8]) -> PathBuf {
        bytes(&[self.base.as_os_str().as_bytes(), suffix].concat()).into()
    }
}

fn bytes(text: &[u8]) -> OsString {
    OsStr::from_bytes(text).to_owned()
}

/// Whether the path passes through nvcc and its shell unchanged.
fn is_plain_path(path: &Path) -> bool {
    let name = path.as_os_str().as_bytes();
    name.iter().all(|&byte| is_plain(byte)) && !name.starts_with(b"-")
}

/// The path in a spelling that no tool takes for an option or a response file.
fn as_operand(path: &Path) -> PathBuf {
    match path.as_os_str().as_bytes() {
        [b'-' | b'@', ..] => Path::new(".").join(path),
        _ => path.to_owned(),
    }
}

/// Whether the dry run asks the GPU, or its probe of the host compiler reads a file or a variable
/// that the request names.
fn depends_on_the_machine(request: &Request) -> bool {
    let host_flags = request.host_flags();
    let mut for_the_shell = request.values(Opt::Xcompiler).chain(request.unknown());
    request.targets().is_native()
        || host_flags.has(FlagEffect::HidesFlags)
        || host_flags.has(FlagEffect::SearchesPrograms)
        || for_the_shell.any(|text| text.as_bytes().find_byteset("$`").is_some())
}

#[test]
fn a_dry_run_is_repeatable_unless_it_looks_beyond_its_words() {
    let is_repeatable = |flags: &str| {
        let words = flags.split(' ').chain(["-c", "k.cu"]).map(OsString::from);
        let line = crate::args::CommandLine::parse(words, &Default::default()).unwrap();
        DryRunRequest::new(&line.request).is_repeatable
    };
    for flags in [
        "-arch=native",
        "-Xcompiler -O2,@more",
        "-Xcompiler --specs=x",
        "-Xcompiler '-Btools'",
        "-Xcompiler -D$NAME",
        "-forward-unknown-to-host-compiler --config=x",
        "k.ptx",
    ] {
        assert!(!is_repeatable(flags), "{flags}");
    }
    assert!(is_repeatable("-arch=sm_80 -Xcompiler -fPIC,-Wall"));
}
