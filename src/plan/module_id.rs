//! The steps that work out a unit's module id, which names its anonymous namespaces and its
//! `-rdc` symbols. The linker merges equal names, so two units must not share one.
//!
//! The heavy tools work with a placeholder, and the id is stamped into what they write. Their
//! results then stay reusable when only the id changes.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use super::builtin::{Builtin, Seed, UnitContent};
use super::file::File;
use super::step::Step;
use crate::args::{Item, Opt, Request};

/// Options that leave the id alone: those that change no code, and those that act only through
/// the text of the unit, and often hold the checkout's path.
const NOT_IN_ID: &[Opt] = &[
    Opt::Output,
    Opt::OutputDir,
    Opt::DepsWithCompile,
    Opt::UserDepsWithCompile,
    Opt::DepFile,
    Opt::DepTarget,
    Opt::DepPhony,
    Opt::Verbose,
    Opt::Threads,
    Opt::Jobserver,
    Opt::Keep,
    Opt::SaveTemps,
    Opt::KeepDir,
    Opt::Objtemp,
    Opt::Include,
    Opt::SystemInclude,
    Opt::PreInclude,
    Opt::Define,
    Opt::Undefine,
    Opt::Ccbin,
    Opt::LibraryPath,
];

/// Plans the module id of one source.
pub struct ModuleIdSteps<'a> {
    pub request: &'a Request,
    pub cwd: &'a Path,
    pub source: &'a Path,
    /// Where the id goes.
    pub id: File,
}

impl ModuleIdSteps<'_> {
    /// The steps that write the id. `content` shows what the unit holds, and `salt` is where a later
    /// step wants to find what else went into the id.
    pub fn steps(&self, content: Vec<(UnitContent, File)>, salt: Option<File>) -> [Step; 2] {
        let fingerprint = self.internal("fingerprint");
        [
            self.step(Builtin::Fingerprint {
                seed: self.seed(),
                content,
                output: fingerprint.clone(),
            }),
            self.step(Builtin::ModuleId {
                stem: self.stem(),
                place: self.place(),
                fingerprint,
                output: self.id.clone(),
                salt,
            }),
        ]
    }

    pub fn step(&self, builtin: Builtin) -> Step {
        Step::builtin(builtin, Some(self.source))
    }

    /// A file of this unit that only cudrive's own steps know of.
    pub fn internal(&self, what: &str) -> File {
        let mut name = OsString::from(self.id.path(Path::new("")));
        name.push(format!(".{what}"));
        File::internal(&name)
    }

    /// The source's name, as it stands in an identifier.
    pub fn stem(&self) -> String {
        let name = self.source.file_name().unwrap_or_default().as_bytes();
        let letter = |&byte: &u8| match byte.is_ascii_alphanumeric() {
            true => char::from(byte),
            false => '_',
        };
        name.iter().map(letter).collect()
    }

    /// What the command says of the unit, and says alike in every checkout.
    fn seed(&self) -> Seed {
        let mut words = Vec::from_iter(self.source.file_name());
        for item in self.request.items() {
            match item {
                Item::Option { opt, value, .. } if !NOT_IN_ID.contains(opt) => {
                    words.push(opt.spec().long.as_ref());
                    words.extend(without_paths(value));
                }
                Item::Unknown(word) => words.extend(without_paths(word)),
                Item::Option { .. } | Item::Input(_) => {}
            }
        }
        hash(words)
    }

    /// What tells apart units that are alike in all else. `-frandom-seed` stands for the output.
    fn place(&self) -> Seed {
        let outputs = [Opt::Output, Opt::OutputDir]
            .into_iter()
            .filter(|_| !self.request.has(Opt::RandomSeed))
            .filter_map(|opt| Some(relative(self.request.path(opt)?, self.cwd)));
        let source = relative(self.source, self.cwd);
        hash([self.cwd.to_owned(), source].into_iter().chain(outputs))
    }
}

fn hash(words: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Seed {
    let mut hasher = blake3::Hasher::new();
    for word in words {
        hasher.update(word.as_ref().as_bytes()).update(&[0]);
    }
    hasher.finalize().into()
}

fn without_paths(list: &OsStr) -> impl Iterator<Item = &OsStr> {
    let items = list.as_bytes().split(|byte| b", ".contains(byte));
    items
        .filter(|item| !item.contains(&b'/'))
        .map(OsStr::from_bytes)
}

/// `path` as seen from `cwd`, by its spelling alone.
fn relative(path: &Path, cwd: &Path) -> PathBuf {
    let path = cwd.join(path);
    let common = path
        .components()
        .zip(cwd.components())
        .take_while(|(a, b)| a == b)
        .count();
    let up = cwd.components().skip(common).map(|_| Component::ParentDir);
    up.chain(path.components().skip(common)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::args::CommandLine;
    use crate::config::Environment;

    fn seed_and_place(cwd: &str, line: &str) -> (Seed, Seed) {
        let request = CommandLine::parse(line.split(' ').map(Into::into), &Environment::default())
            .unwrap()
            .request;
        let module = ModuleIdSteps {
            request: &request,
            cwd: cwd.as_ref(),
            source: request.inputs().next().unwrap().path,
            id: File::scratch("id"),
        };
        (module.seed(), module.place())
    }

    #[test]
    fn the_seed_follows_the_sources_name_and_the_flags_but_no_directory() {
        let seed = |cwd, line| seed_and_place(cwd, line).0;
        let base = seed(
            "/a/build",
            "-c ../u.cu -I/a -Xcompiler -fPIC,-ffile-prefix-map=/a=.",
        );
        let moved = "-c /b/u.cu -I/b -Xcompiler -fPIC,-ffile-prefix-map=/b=. -o v.o -MD -v";
        assert_eq!(base, seed("/c/deep/build", moved));
        for other in [
            "-c ../v.cu -Xcompiler -fPIC",
            "-c ../u.cu -Xcompiler -fPIE",
            "-c ../u.cu -Xcompiler -fPIC -arch=sm_90",
            "-c ../u.cu -Xcompiler -fPIC -frandom-seed=1",
        ] {
            assert_ne!(base, seed("/a/build", other), "{other}");
        }
    }

    #[test]
    fn the_place_is_the_directory_the_source_and_the_output() {
        let place = |cwd, line| seed_and_place(cwd, line).1;
        assert_eq!(place("/a", "u.cu -o u.o"), place("/a", "u.cu -o /a/u.o"));
        assert_ne!(place("/a", "u.cu -o u.o"), place("/a", "b/u.cu -o u.o"));
        assert_ne!(place("/a", "u.cu -o u.o"), place("/b", "u.cu -o u.o"));
        assert_ne!(place("/a", "u.cu -o u.o"), place("/a", "u.cu -o v.o"));
        assert_eq!(
            place("/a", "-frandom-seed=1 u.cu -o u.o"),
            place("/a", "-frandom-seed=1 u.cu -o v.o")
        );
    }
}
