//! What gcc and clang print under `-v`, in the C locale.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::command_flags::CommandFlags;
use super::files::{Files, to_path};
use super::manifest::DependencyKind;
use crate::flags::FlagEffect;

/// The paths that are to be recorded, each with what matters about it.
pub type Watches = BTreeSet<(PathBuf, DependencyKind)>;

/// What a compiler has said about itself under `-v`.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct VerboseReport {
    pub search_path: Vec<PathBuf>,
    pub programs: Vec<PathBuf>,
    /// gcc's specs and clang's configuration.
    settings: Vec<PathBuf>,
    program_dirs: Vec<PathBuf>,
    config_dirs: Vec<PathBuf>,
    /// The GCCs among which clang chose a C++ library.
    gcc_candidates: Vec<PathBuf>,
}

impl VerboseReport {
    pub fn parse(text: &[u8]) -> Option<Self> {
        let mut report = Self::default();
        let (mut in_list, mut saw_list) = (false, false);
        for line in text.lines() {
            match line {
                b"End of search list." => (in_list, saw_list) = (false, true),
                _ if line.ends_with(b"search starts here:") => in_list = true,
                [b' ', dir @ ..] if in_list => report.search_path.push(to_path(dir)),
                [b' ', b'"', quoted @ ..] => report
                    .programs
                    .extend(quoted.split_str("\" ").next().map(to_path)),
                [b' ', b' ' | b'(', ..] => {}
                [b' ', command @ ..] => report
                    .programs
                    .extend(command.split_str(" -").next().map(to_path)),
                _ => report.note(line),
            }
        }
        saw_list.then_some(report)
    }

    fn note(&mut self, line: &[u8]) {
        let after = |start: &str| line.strip_prefix(start.as_bytes());
        let ignored =
            after("ignoring nonexistent directory \"").or(after("ignoring duplicate directory \""));
        self.search_path
            .extend(ignored.and_then(|dir| dir.strip_suffix(b"\"")).map(to_path));
        self.settings.extend(
            after("Reading specs from ")
                .or(after("Configuration file: "))
                .map(to_path),
        );
        let dirs = after("COMPILER_PATH=").map(|list| OsString::from_vec(list.to_vec()));
        self.program_dirs
            .extend(dirs.iter().flat_map(std::env::split_paths));
        let config = [
            "InstalledDir: ",
            "System configuration file directory: ",
            "User configuration file directory: ",
        ];
        self.config_dirs
            .extend(config.into_iter().find_map(after).map(to_path));
        self.gcc_candidates
            .extend(after("Found candidate GCC installation: ").map(to_path));
    }

    /// The files and directories that would change this report.
    pub fn watches(&self, flags: &CommandFlags, files: &Files) -> Watches {
        let prefixes = self
            .program_dirs
            .iter()
            .map(|dir| dir.as_os_str())
            .chain(flags.values_with(FlagEffect::SearchesPrograms));
        let names = || {
            self.programs
                .iter()
                .filter_map(|program| program.file_name())
                .chain(["specs".as_ref()])
        };
        let mut contents: Vec<PathBuf> = prefixes
            .flat_map(|dir| names().map(move |name| Path::new(dir).join(name)))
            .collect();
        contents.extend(self.settings.iter().cloned());

        let mut watches = Watches::new();
        for dir in self.gcc_candidates.iter().filter_map(|gcc| gcc.parent()) {
            let versions = files
                .status(dir)
                .and_then(|status| files.listing(dir, status.stamp))
                .unwrap_or_default();
            contents.extend(
                versions
                    .iter()
                    .map(|(version, _)| dir.join(version).join("crtbegin.o")),
            );
            watches.insert((dir.to_owned(), DependencyKind::AllEntries));
            watches.insert((dir.join("../../../include/c++"), DependencyKind::AllEntries));
        }
        watches.extend(
            self.config_dirs
                .iter()
                .map(|dir| (dir.clone(), DependencyKind::ConfigEntries)),
        );
        watches.extend(
            contents
                .into_iter()
                .map(|path| (path, DependencyKind::Content)),
        );
        watches
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_compilers_report_gives_its_programs_and_every_directory() {
        let text = "Reading specs from /s/my specs\n \
            /opt/my gcc/cc1plus -quiet -v /dev/null\n\
            ignoring nonexistent directory \"gen\"\n\
            ignoring duplicate directory \"/usr/include\"\n  as it is a non-system directory\n\
            #include \"...\" search starts here:\n q\n#include <...> search starts here:\n /my inc\n\
            End of search list.\n as -v --64\n (in-process)\n \"/bin/clang\" -cc1\n\
            COMPILER_PATH=/a/:/b/\nInstalledDir: /bin\nFound candidate GCC installation: /gcc/12\n";
        let paths = |list: &[&str]| list.iter().map(PathBuf::from).collect();
        let expected = VerboseReport {
            search_path: paths(&["gen", "/usr/include", "q", "/my inc"]),
            programs: paths(&["/opt/my gcc/cc1plus", "as", "/bin/clang"]),
            settings: paths(&["/s/my specs"]),
            program_dirs: paths(&["/a", "/b"]),
            config_dirs: paths(&["/bin"]),
            gcc_candidates: paths(&["/gcc/12"]),
        };
        assert_eq!(VerboseReport::parse(text.as_bytes()), Some(expected));
        assert_eq!(
            VerboseReport::parse(b"gcc: error: unrecognized option\n"),
            None
        );
    }
}
