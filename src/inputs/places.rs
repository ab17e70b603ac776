//! Places: the directories and the names that a key leaves out, so that it is the same elsewhere.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::names::Names;
use crate::plan::{Arg, Piece, Root, RootedPath, Roots};

/// What a key has left out. Equal keys have left out as much, and in the same order.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Places {
    pub base: Option<OsString>,
    /// The toolkit, the view, and directories that flags name.
    pub dirs: Vec<OsString>,
    /// Single files, such as those in the line markers of an input.
    pub names: Names,
}

impl Places {
    /// The directories, the base among them.
    pub fn all_dirs(&self) -> impl Iterator<Item = &Path> {
        self.dirs.iter().chain(&self.base).map(Path::new)
    }
}

/// How much of its paths a key leaves out.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Omission {
    /// Only where the tool lies. It may write any other path into its output.
    Tool,
    /// Also the base directory, which the tool maps away.
    Base,
    /// All directories, since the tool only reports them.
    All,
}

/// Spells the paths of one key. A mark stands for what is left out. Marks begin with a NUL, which
/// no argument can hold.
#[derive(Default)]
pub struct Spelling<'a> {
    /// `None` for a key that leaves nothing out.
    omits: Option<(Omission, &'a Roots)>,
    /// Whether the tool records a steady name for its working directory.
    pub has_steady_cwd: bool,
    pub places: Places,
    /// The paths among the arguments that would move with a place.
    pub moving: Vec<PathBuf>,
}

impl<'a> Spelling<'a> {
    pub fn new(omission: Omission, roots: &'a Roots, base: Option<&Path>) -> Self {
        Self {
            omits: Some((omission, roots)),
            has_steady_cwd: false,
            places: Places {
                base: base.map(OsString::from),
                dirs: vec![roots.toolkit.clone().into(), roots.view.clone().into()],
                names: Names::default(),
            },
            moving: Vec::new(),
        }
    }

    pub fn omits_all(&self) -> bool {
        matches!(self.omits, Some((Omission::All, _)))
    }

    /// The base directory, if paths are spelt from it.
    pub fn base(&self) -> Option<&OsStr> {
        let (omission, _) = self.omits?;
        self.places
            .base
            .as_deref()
            .filter(|_| omission != Omission::Tool)
    }

    /// Text that says where a tool or one of its own files lies, such as a variable's value.
    pub fn of_tool(&self, text: &OsStr) -> Vec<u8> {
        let Some((_, roots)) = self.omits else {
            return text.as_bytes().to_vec();
        };
        (roots.inner_first().iter()).fold(text.as_bytes().to_vec(), |text, (root, dir)| {
            let mark = format!("\0{root}");
            replace_dir(&text, dir.as_os_str().as_bytes(), mark.as_bytes())
        })
    }

    /// A name, with a mark for the base directory.
    pub fn of_name(&self, name: &[u8]) -> Vec<u8> {
        match (self.base()).and_then(|base| name.strip_prefix(base.as_bytes())) {
            Some(rest @ ([] | [b'/', ..])) => [b"\0base", rest].concat(),
            _ => name.to_vec(),
        }
    }

    /// The name of a file whose content the key holds.
    pub fn of_input(&self, path: &RootedPath) -> Vec<u8> {
        let name = path.spelling().as_os_str();
        match (path.root(), self.base()) {
            (Root::Toolkit | Root::View, None) => self.of_tool(name),
            (Root::Toolkit | Root::View, _) if self.omits_all() => self.of_tool(name),
            _ => self.of_name(name.as_bytes()),
        }
    }

    /// One argument. `is_mention` says whether the tool only records a file's name, and `is_idle`
    /// whether a directory does no more than lead to headers.
    pub fn of_arg(
        &mut self,
        arg: &Arg,
        is_mention: impl Fn(&RootedPath) -> bool,
        is_idle: impl Fn(&Path) -> bool,
    ) -> Vec<u8> {
        let mut word = Vec::new();
        for piece in &arg.0 {
            word.extend(match piece {
                Piece::Text(text) => text.as_bytes().to_vec(),
                Piece::ScratchDir => b"\0scratch".to_vec(),
                Piece::SteadyPath(name) => [b"\0steady/", name.as_os_str().as_bytes()].concat(),
                Piece::File(file) if let Some(name) = file.scratch_name() => {
                    [b"\0scratch/", name.as_bytes()].concat()
                }
                Piece::Location(_) if self.omits_all() => b"\0source".to_vec(),
                Piece::Location(path) => self.of_name(path.as_os_str().as_bytes()),
                Piece::File(file) if self.omits_all() && is_mention(&file.path) => {
                    self.of_mention(file.path.spelling())
                }
                Piece::Path(path) if self.omits_all() && is_idle(path.spelling()) => {
                    self.of_directory(path)
                }
                Piece::File(file) => self.of_path(&file.path),
                Piece::Path(path) => self.of_path(path),
            });
        }
        word
    }

    fn of_mention(&mut self, path: &Path) -> Vec<u8> {
        let name = path.as_os_str().as_bytes();
        let Some((_, last)) = name.rsplit_once_str("/") else {
            return name.to_vec();
        };
        self.places.names.push(name);
        [b"\0directory/", last].concat()
    }

    fn of_directory(&mut self, path: &RootedPath) -> Vec<u8> {
        // Compilers leave a leading `./` out of the names of headers.
        if path.root() != Root::Workspace || path.spelling().starts_with(".") {
            return self.of_path(path);
        }
        self.places.dirs.push(path.spelling().into());
        self.moving.push(path.spelling().into());
        b"\0directory".to_vec()
    }

    fn of_path(&mut self, path: &RootedPath) -> Vec<u8> {
        let whole = path.spelling().as_os_str();
        let spelt = match path.root() {
            Root::Toolkit | Root::View if self.omits_all() => self.of_tool(whole),
            _ => self.of_name(whole.as_bytes()),
        };
        if spelt != whole.as_bytes() {
            self.moving.push(whole.into());
        }
        spelt
    }
}

/// Whether a byte can go on a file's name, as people choose them.
pub fn continues_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.+".contains(&byte) || !byte.is_ascii()
}

/// `text`, with `new` wherever a path in it begins with the directory `old`.
pub fn replace_dir(text: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let (mut replaced, mut copied) = (Vec::with_capacity(text.len()), 0);
    // Most texts are short, and setting up a search for `old` would take longer than reading them.
    for at in 0..text.len() {
        if at < copied || old.first() != text.get(at) || !text[at..].starts_with(old) {
            continue;
        }
        let (before, after) = (&text[..at], &text[at + old.len()..]);
        let follows_flag = before.ends_with(b"-I") || before.ends_with(b"-L");
        let is_inside = (before.last()).is_some_and(|&byte| continues_name(byte) || byte == b'/');
        if (follows_flag || !is_inside) && matches!(after, [] | [b'/' | b':' | b'"', ..]) {
            replaced.extend([&text[copied..at], new].concat());
            copied = at + old.len();
        }
    }
    replaced.extend(&text[copied..]);
    replaced
}

#[test]
fn only_a_whole_directory_at_the_start_of_a_path_is_replaced() {
    let replaced = replace_dir(b"/cu/lib:/cu2:/a/cu:/cu \"-I/cu\" /cu", b"/cu", b"@");
    assert_eq!(replaced.as_bstr(), "@/lib:/cu2:/a/cu:/cu \"-I@\" @");
}
