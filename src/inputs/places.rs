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
    /// `None` unless the key also leaves the toolkit and the view out of the names of headers.
    pub root_names: Option<RootNames>,
}

/// How a step comes by the names of the headers in the toolkit and the view.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum RootNames {
    /// A built-in step copies them from its inputs.
    Copied,
    /// A preprocessor writes them into its text. gcc takes a system header's real path where that is
    /// shorter, so the names move with the roots only while no link is on the way.
    Preprocessed,
    /// clang lists them as they are spelt, and a prefix map keeps the view's out of its output.
    Mapped,
}

impl Places {
    /// The toolkit and the view, if the names of headers count from them.
    pub fn roots(&self) -> impl Iterator<Item = &Path> {
        let count = self.root_names.map_or(0, |_| 2);
        self.dirs.iter().take(count).map(Path::new)
    }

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
    /// Also the toolkit and the view, wherever a header's name begins with them.
    Roots(RootNames),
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
                root_names: match omission {
                    Omission::Roots(names) => Some(names),
                    _ => None,
                },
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
        let marks = (roots.inner_first()).map(|(root, dir)| (dir, mark(root)));
        let pairs = (marks.each_ref()).map(|(dir, mark)| (dir.as_os_str().as_bytes(), &mark[..]));
        replace_dirs(text.as_bytes(), &pairs)
    }

    /// The directories that names are spelt from, each with its mark, in the order in which they are tried.
    pub fn marked_dirs(&self) -> impl Iterator<Item = (&OsStr, &'static [u8])> {
        let roots = self.omits.map(|(_, roots)| roots);
        let roots = roots.filter(|_| self.places.root_names.is_some());
        // The view's own prefix map is the longer one where the view lies within the base directory.
        let mapped_view = roots.filter(|_| self.places.root_names == Some(RootNames::Mapped));
        let mapped_view = mapped_view.map(|roots| (Root::View, &*roots.view));
        let marked = |(root, dir): (Root, &'a Path)| (dir.as_os_str(), mark(root));
        (mapped_view.into_iter().map(marked))
            .chain(self.base().map(|base| (base, mark(Root::Workspace))))
            .chain(roots.into_iter().flat_map(Roots::inner_first).map(marked))
    }

    /// A name, with a mark for the directory that it is spelt from.
    pub fn of_name(&self, name: &[u8]) -> Vec<u8> {
        let spelt = |(dir, mark): (&OsStr, &[u8])| Some([mark, below(name, dir)?].concat());
        (self.marked_dirs().find_map(spelt)).unwrap_or_else(|| name.to_vec())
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

/// What stands for a root's directory in a key. The workspace has one only under a base directory.
fn mark(root: Root) -> &'static [u8] {
    match root {
        Root::Toolkit => b"\0toolkit",
        Root::View => b"\0view",
        Root::Workspace => b"\0base",
        Root::System => b"\0system",
        Root::Scratch => b"\0scratch",
    }
}

/// The rest of a name that is spelt from `dir`. It is empty, or begins with a slash.
pub fn below<'n>(name: &'n [u8], dir: &OsStr) -> Option<&'n [u8]> {
    let rest = name.strip_prefix(dir.as_bytes())?;
    (!dir.is_empty() && matches!(rest, [] | [b'/', ..])).then_some(rest)
}

/// Whether a byte can go on a file's name, as people choose them.
pub fn continues_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_-.+".contains(&byte) || !byte.is_ascii()
}

/// `text`, with a pair's second wherever a path begins with the directory that is its first. The
/// first pair that fits counts.
pub fn replace_dirs(text: &[u8], pairs: &[(&[u8], &[u8])]) -> Vec<u8> {
    let (mut replaced, mut copied) = (Vec::with_capacity(text.len()), 0);
    // Most texts are short, and setting up a search would take longer than reading them.
    for at in 0..text.len() {
        let (before, rest) = text.split_at(at);
        let is_dir = |old: &[u8]| {
            old.first() == rest.first()
                && matches!(rest.strip_prefix(old), Some([] | [b'/' | b':' | b'"', ..]))
        };
        let Some((old, new)) = pairs.iter().find(|(old, _)| at >= copied && is_dir(old)) else {
            continue;
        };
        let follows_flag = before.ends_with(b"-I") || before.ends_with(b"-L");
        let is_inside = (before.last()).is_some_and(|&byte| continues_name(byte) || byte == b'/');
        if follows_flag || !is_inside {
            replaced.extend([&text[copied..at], new].concat());
            copied = at + old.len();
        }
    }
    replaced.extend(&text[copied..]);
    replaced
}

#[test]
fn only_a_whole_directory_at_the_start_of_a_path_is_replaced() {
    let text = b"/cu/lib:/cu2:/a/cu:/cu \"-I/cu\" /cu";
    let replaced = replace_dirs(text, &[(b"/cu", b"@")]);
    assert_eq!(replaced.as_bstr(), "@/lib:/cu2:/a/cu:/cu \"-I@\" @");
    let swapped = replace_dirs(b"/a/x /b/y", &[(b"/a", b"/b"), (b"/b", b"/a")]);
    assert_eq!(swapped.as_bstr(), "/b/x /a/y");
}
