//! Headers, libraries and objects of another CUDA release than the toolkit.
//!
//! Such a mixture often builds, so it is blamed only where the tool's complaint leads to it.

use std::fmt;
use std::path::Path;

use super::FailedCompile;
use super::named_paths::{LinkSource, LinkedFile, NamedDir, header_dirs, linked_files};
use crate::args::{Opt, handed_on};
use crate::binary::{BinaryReader, Detail, Linkage};
use crate::cuda::{Release, runtime_major, soname_major};
use crate::diagnose::checker::Checker;
use crate::diagnose::{Code, Finding};
use crate::plan::StepKind;
use crate::system::files;
use crate::text::either;
use crate::text::shell::pasteable;
use crate::toolchain::Part;

const RUNTIME: &str = "cuda";

/// The start of each library's file name, the start of its symbols, and whether the number in its
/// soname is CUDA's major release.
const LIBRARIES: &[(&str, &str, bool)] = &[
    ("libcudart", RUNTIME, true),
    ("libcublas", "cublas", true),
    ("libcupti", "cupti", true),
    ("libnpp", "npp", true),
    ("libnvJitLink", "nvJitLink", true),
    ("libnvjpeg", "nvjpeg", true),
    ("libnvrtc", "nvrtc", true),
    ("libcufft", "cufft", false),
    ("libcurand", "curand", false),
    ("libcusolver", "cusolver", false),
    ("libcusparse", "cusparse", false),
];

/// As much as a file tells of its release. A soname has only the major number.
#[derive(Debug, Clone, Copy)]
enum KnownRelease {
    Exact(Release),
    Major(u32),
}

impl KnownRelease {
    fn admits(self, release: Release) -> bool {
        match self {
            Self::Exact(own) => own == release,
            Self::Major(major) => major == release.major,
        }
    }
}

impl fmt::Display for KnownRelease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exact(release) => write!(f, "CUDA {release}"),
            Self::Major(major) => write!(f, "CUDA {major}"),
        }
    }
}

pub fn in_failed_step(checker: &Checker, failure: &FailedCompile) -> Option<Finding> {
    match failure.step.as_ref()?.kind {
        StepKind::Link | StepKind::Nvlink => {
            let files = linked_files(&checker.machine.env.cwd, failure);
            let library = |file| in_library(checker, failure, file);
            let own = |file| in_users_file(checker, failure, file);
            (files.iter().find_map(library)).or_else(|| files.iter().find_map(own))
        }
        StepKind::Preprocess
        | StepKind::Cudafe
        | StepKind::Cicc
        | StepKind::ClangDevice
        | StepKind::ClangHost
        | StepKind::HostCompile => {
            (header_dirs(failure.request).iter()).find_map(|dir| in_headers(checker, failure, dir))
        }
        _ => None,
    }
}

fn in_headers(checker: &Checker, failure: &FailedCompile, dir: &NamedDir) -> Option<Finding> {
    let real = checker
        .machine
        .env
        .cwd
        .join(&dir.path)
        .canonicalize()
        .ok()?;
    let prefixes = [&dir.path, &real].map(|path| path.join("").display().to_string());
    let header_of = |line| {
        prefixes
            .iter()
            .find_map(|it| str::strip_prefix(line, it)?.split([':', '(']).next())
    };
    // A directory such as /usr/include holds other projects' headers too.
    let in_error = Vec::from_iter(failure.errors().filter_map(header_of));
    let is_a_librarys = |header: &&str| LIBRARIES.iter().any(|row| header.starts_with(row.1));
    // Only -I comes before the toolkit's headers, and can take a name away.
    let hides_the_toolkits = in_error.iter().any(|header| toolkit_has(checker, header))
        || (dir.flag == "-I" && in_error.is_empty() && failure.error_names().any(is_cudas_name));
    if !hides_the_toolkits && !in_error.iter().any(is_a_librarys) {
        return None;
    }
    let release = KnownRelease::Exact(checker.machine.release_of_headers(&real)?);
    let words = dir.words();
    let fix = if hides_the_toolkits {
        let last = handed_on(
            Opt::Xcompiler,
            &["-idirafter".as_ref(), dir.path.as_os_str()],
        );
        format!("remove {words}\nor have it searched last, by writing it as {last}")
    } else {
        format!("install that library for this toolkit, and remove {words}")
    };
    mixed(
        checker,
        &format!("{words} brings in the headers of"),
        release,
        &fix,
    )
}

fn toolkit_has(checker: &Checker, header: &str) -> bool {
    let part = |part| checker.toolkit().path(part);
    let dirs = [
        part(Part::Headers),
        part(Part::Cccl),
        part(Part::Crt).and_then(Path::parent),
    ];
    dirs.into_iter()
        .flatten()
        .any(|dir| dir.join(header).is_file())
}

/// The finding for one of CUDA's own libraries that lacks a symbol.
fn in_library(checker: &Checker, failure: &FailedCompile, file: &LinkedFile) -> Option<Finding> {
    let name = files::name(&file.path);
    let &(_, symbols, has_major) = LIBRARIES.iter().find(|row| name.starts_with(row.0))?;
    if !failure.error_names().any(|name| belongs_to(symbols, name)) {
        return None;
    }
    let real = checker
        .machine
        .env
        .cwd
        .join(&file.path)
        .canonicalize()
        .ok()?;
    let soname = Linkage::of_file(&real).and_then(|linkage| linkage.soname);
    let major = soname
        .and_then(|soname| soname_major(soname.to_str()?))
        .filter(|_| has_major);
    let exact = checker.machine.release_of_libraries(real.parent()?);
    let exact = exact.filter(|exact| major.is_none_or(|major| major == exact.major));
    let release = exact
        .map(KnownRelease::Exact)
        .or(major.map(KnownRelease::Major))?;
    let own = library_of_toolkit(failure, name);
    let (what, fix) = match &file.source {
        LinkSource::Toolkit => return None,
        LinkSource::Named => {
            let given = pasteable(&file.path);
            let fix = match own {
                Some(own) => format!("write {own}\nin place of {given}"),
                None => format!("link the {name} of this release in its place"),
            };
            (format!("{} belongs to", file.path.display()), fix)
        }
        LinkSource::Searched(dir) => {
            let (words, first) = (dir.words(), pasteable(failure.library_dir));
            let fix = match own {
                Some(_) => format!("remove {words}\nor put this before it: -L{first}"),
                None => format!("install that library for this toolkit, and remove {words}"),
            };
            (format!("{words} brings in the {name} of"), fix)
        }
    };
    mixed(checker, &what, release, &fix)
}

/// The path of the toolkit's namesake of a library, if it has one.
fn library_of_toolkit(failure: &FailedCompile, name: &str) -> Option<String> {
    let unversioned = name.split_inclusive(".so").next()?;
    let path = failure.library_dir.join(unversioned);
    path.is_file().then(|| pasteable(path))
}

/// The finding for an object or library of the user's that the linker names in its complaint.
fn in_users_file(checker: &Checker, failure: &FailedCompile, file: &LinkedFile) -> Option<Finding> {
    let is_about_releases = failure.says(&["ABI version"])
        || failure.error_names().any(|name| belongs_to(RUNTIME, name));
    let is_the_toolkits = matches!(file.source, LinkSource::Toolkit);
    if is_the_toolkits || !is_about_releases || !failure.names_file(&file.path) {
        return None;
    }
    let release = built_with(checker, &checker.machine.env.cwd.join(&file.path))?;
    let what = format!("{} was built with", file.path.display());
    mixed(checker, &what, release, "build it again with this toolkit")
}

/// A release other than the toolkit's that has built a part of `file`, by its cubins or else by the
/// runtime that it needs.
fn built_with(checker: &Checker, file: &Path) -> Option<KnownRelease> {
    let by_cubins = || {
        let reader = BinaryReader::new(checker.machine.env, Detail::Images, &|_| {});
        let binaries = reader.read(&[file]).ok()?.binaries;
        let images = binaries.iter().flat_map(|binary| binary.images());
        let mut releases = images.filter_map(|image| image.toolkit);
        releases.find(|&release| release != checker.toolkit().release())
    };
    let by_runtime = || {
        let needed = Linkage::of_file(file)?.needed;
        needed.iter().find_map(|name| runtime_major(name.to_str()?))
    };
    (by_cubins().map(KnownRelease::Exact)).or_else(|| by_runtime().map(KnownRelease::Major))
}

/// The finding, unless `release` is the toolkit's own. `what` is the message up to that release.
fn mixed(checker: &Checker, what: &str, release: KnownRelease, fix: &str) -> Option<Finding> {
    let toolkit = checker.toolkit();
    (!release.admits(toolkit.release())).then(|| {
        let switch = checker.switch_to_release(|row| release.admits(row.release));
        let message = format!("{what} {release}, but the toolkit is {toolkit}");
        Finding::error(Code::MixedReleases, message).fix(either([Some(fix.to_owned()), switch]))
    })
}

/// Whether `symbol` is one of the library whose symbols begin with `start`.
fn belongs_to(start: &str, symbol: &str) -> bool {
    // A device link defines these, and no library.
    let is_generated = symbol.starts_with("__cudaRegisterLinkedBinary");
    let rest = symbol.trim_start_matches('_').strip_prefix(start);
    // NPP has a further letter, as in nppiAdd.
    let capital_within = if start == "npp" { 2 } else { 1 };
    !is_generated
        && rest.is_some_and(|rest| rest.chars().take(capital_within).any(char::is_uppercase))
}

fn is_cudas_name(name: &str) -> bool {
    let starts = LIBRARIES.iter().map(|row| row.1).chain(["cu"]);
    starts.into_iter().any(|start| belongs_to(start, name))
        || ["CU_", "CUDA_", "CUDART_", "__nv_"]
            .iter()
            .any(|start| name.starts_with(start))
}
