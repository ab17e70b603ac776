//! nvcc's spelling for flags that were written as gcc or the linker takes them.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use bstr::ByteSlice;

use super::{Item, Opt, Request};
use crate::flags::{FlagList, Tool};
use crate::text::joined;
use crate::text::shell::{is_plain, pasteable};

/// The linker's flags that take the next word, without their dashes.
const LINKER_FLAGS_WITH_VALUE: &str = "Map R T defsym dynamic-linker dynamic-list exclude-libs h \
    hash-style rpath rpath-link script soname undefined version-script wrap z";

/// Switches that the linker has and compilers lack, without their dashes.
const LINKER_SWITCHES: &str = "Bdynamic Bstatic Bsymbolic Bsymbolic-functions \
    allow-multiple-definition allow-shlib-undefined as-needed build-id disable-new-dtags \
    enable-new-dtags end-group export-dynamic gc-sections no-as-needed no-relax no-undefined \
    no-whole-archive start-group whole-archive";

/// Words of a command line that nvcc refuses, and the options that mean the same to it.
#[derive(Debug, PartialEq, Eq)]
pub struct Respelling {
    pub given: Vec<OsString>,
    /// Each option, such as `-Xlinker`, with the words that its tool is to get.
    pub options: Vec<(Opt, Vec<OsString>)>,
}

impl Respelling {
    /// For `word`, which is no option of nvcc's, and for its value if that follows it.
    pub fn of_unknown(request: &Request, word: &OsStr) -> Self {
        if let Some(list) = word.as_bytes().strip_prefix(b"-Wl,") {
            let words = list.split_str(",").map(|it| OsStr::from_bytes(it).into());
            return Self {
                given: vec![word.into()],
                options: vec![(Opt::Xlinker, words.collect())],
            };
        }
        let is_the_linkers = [LINKER_FLAGS_WITH_VALUE, LINKER_SWITCHES]
            .into_iter()
            .any(|names| {
                lists(
                    names,
                    word.as_bytes().split_str("=").next().unwrap_or_default(),
                )
            });
        let opt = if is_the_linkers {
            Opt::Xlinker
        } else {
            Opt::Xcompiler
        };
        let value = request.items().windows(2).find_map(|pair| match pair {
            [Item::Unknown(flag), Item::Input(value)] if flag == word => Some(value.as_os_str()),
            _ => None,
        });
        let value = value.filter(|_| takes_next_word(opt, word));
        let given = Vec::from_iter([word].into_iter().chain(value).map(OsString::from));
        Self {
            options: vec![(opt, given.clone())],
            given,
        }
    }

    /// For an input that is really the value of the flag before it, as in `-Xlinker -rpath DIR`.
    pub fn of_stray_value(request: &Request, input: &Path) -> Option<Self> {
        request.items().windows(2).find_map(|pair| {
            let [list @ Item::Option { opt, .. }, Item::Input(value)] = pair else {
                return None;
            };
            let mut words = list.list(*opt);
            (value == input && takes_next_word(*opt, words.last()?)).then(|| {
                words.push(value.into());
                Self {
                    given: pair.iter().flat_map(Item::words).collect(),
                    options: vec![(*opt, words)],
                }
            })
        })
    }

    /// For an `-Xcompiler` in which nvcc cuts `-Wl,FLAGS` or its kin at the commas.
    pub fn of_cut_list(request: &Request) -> Option<Self> {
        request.items().iter().find_map(|item| {
            let words = item.list(Opt::Xcompiler);
            let start = words.iter().position(|word| is_list_head(word))?;
            let mut options =
                Vec::from_iter((start > 0).then(|| (Opt::Xcompiler, words[..start].to_vec())));
            for list in words[start..].chunk_by(|_, next| !is_list_head(next)) {
                options.push(match list {
                    [_] => return None,
                    [head, rest @ ..] if head == "-Wl" => (Opt::Xlinker, rest.to_vec()),
                    _ => (Opt::Xcompiler, vec![list.join(OsStr::new(","))]),
                });
            }
            let given = item.words();
            Some(Self { given, options })
        })
    }

    pub fn is_for_linker(&self) -> bool {
        self.options.iter().all(|(opt, _)| *opt == Opt::Xlinker)
    }

    /// The options as a shell is to get them.
    pub fn pasteable(&self) -> String {
        joined(
            self.options
                .iter()
                .map(|(opt, words)| handed_on(*opt, words)),
            " ",
        )
    }

    /// The cure. What to write ends its line, so that it is easy to copy.
    pub fn fix(&self) -> String {
        let given = joined(self.given.iter().map(pasteable), " ");
        format!("write {}\nin place of {given}", self.pasteable())
    }
}

/// The cure for an input that has no suffix of nvcc's, if the command line shows what it is.
pub fn how_to_pass(request: &Request, input: &Path) -> Option<String> {
    let as_library = || {
        let given = vec![OsString::from(input)];
        let is_versioned = input.file_name()?.as_bytes().contains_str(".so.");
        let options = vec![(Opt::Xlinker, given.clone())];
        is_versioned.then_some(Respelling { given, options })
    };
    Some(
        Respelling::of_stray_value(request, input)
            .or_else(as_library)?
            .fix(),
    )
}

/// The option `opt` that hands `words` to its tool unchanged, quoted for a shell.
pub fn handed_on(opt: Opt, words: &[impl AsRef<OsStr>]) -> String {
    let words = words.iter().map(AsRef::as_ref);
    let linker_items = || words.clone().map(linker_item).collect::<Option<Vec<_>>>();
    let (opt, items) = match opt {
        Opt::Xlinker if let Some(items) = linker_items() => (opt, items),
        Opt::Xlinker => {
            let carried = words.flat_map(|word| ["-Xlinker".into(), list_item(word)]);
            (Opt::Xcompiler, carried.collect())
        }
        _ => (opt, words.map(list_item).collect()),
    };
    format!("{opt} {}", pasteable(items.join(OsStr::new(","))))
}

/// A word as an item of `-Xlinker`, if it can be one. There nvcc protects `$` itself, and honours
/// no backslash.
fn linker_item(word: &OsStr) -> Option<OsString> {
    let bytes = word.as_bytes();
    if bytes.iter().all(|&byte| byte == b'$' || is_inert(byte)) {
        return Some(word.into());
    }
    let is_quotable = bytes.find_byteset(",\"'`\\").is_none();
    is_quotable.then(|| OsString::from_vec([b"\"", bytes, b"\""].concat()))
}

/// Whether a byte means nothing in a list or to the shell.
fn is_inert(byte: u8) -> bool {
    is_plain(byte) || matches!(byte, b'=' | b':' | b'@' | 0x80..)
}

/// A word as an item of any other list. nvcc cuts the list and takes one backslash off, and then its shell
/// takes off another.
fn list_item(word: &OsStr) -> OsString {
    let escaped = word.as_bytes().iter().flat_map(|&byte| {
        let backslashes = match byte {
            b',' => 1,
            b'"' | b'\\' => 3,
            _ if is_inert(byte) => 0,
            _ => 2,
        };
        std::iter::repeat_n(b'\\', backslashes).chain([byte])
    });
    OsString::from_vec(escaped.collect())
}

fn is_list_head(word: &OsStr) -> bool {
    matches!(word.as_bytes(), b"-Wl" | b"-Wa" | b"-Wp")
}

/// Whether the tool behind the option `opt` reads the word after `flag` as its value.
fn takes_next_word(opt: Opt, flag: &OsStr) -> bool {
    let tool = match opt {
        Opt::Xlinker => return lists(LINKER_FLAGS_WITH_VALUE, flag.as_bytes()),
        Opt::Xcompiler => Tool::Compiler,
        Opt::Xptxas => Tool::Ptxas,
        Opt::Xnvlink => Tool::Nvlink,
        _ => return false,
    };
    FlagList::parse(tool, [flag, "value".as_ref()])
        .iter()
        .count()
        == 1
}

fn lists(names: &str, flag: &[u8]) -> bool {
    let name = flag.strip_prefix(b"--").or(flag.strip_prefix(b"-"));
    names
        .split_whitespace()
        .any(|it| Some(it.as_bytes()) == name)
}
