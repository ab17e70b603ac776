//! The steps that both planners make in the same way.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use super::escapes::escape_for_make;
use super::names::stem_of;
use super::{Action, Builtin, DepfileSpec, File, Overwrite, Step, StepKind};
use crate::args::{Invocation, Item, Opt};

/// Options that leave the module id alone: the targets, so that adding one reuses the others'
/// results, and those that change no code.
const NOT_IN_MODULE_ID: &[Opt] = &[
    Opt::Arch,
    Opt::Code,
    Opt::Gencode,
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
];

pub fn builtin(
    kind: StepKind,
    builtin: Builtin,
    source: &Path,
    inputs: Vec<File>,
    output: Option<File>,
) -> Step {
    Step {
        inputs,
        outputs: output.into_iter().collect(),
        source: Some(source.to_owned()),
        ..Step::new(kind, Action::Builtin(builtin))
    }
}

/// Saves standard input, whose source name is `-`.
pub fn stdin(output: File) -> Step {
    builtin(
        StepKind::Stdin,
        Builtin::Stdin,
        Path::new("-"),
        Vec::new(),
        Some(output),
    )
}

pub fn publish(staged: File, destination: PathBuf, overwrite: Overwrite) -> Step {
    Step {
        inputs: vec![staged],
        outputs: vec![File::User(destination)],
        ..Step::new(
            StepKind::Publish,
            Action::Builtin(Builtin::Publish(overwrite)),
        )
    }
}

/// The id is made of the paths, the flags and `content`. With names alone, the anonymous
/// namespaces of two libraries' equally named files would merge when they are linked.
pub fn module_id(
    call: &Invocation,
    cwd: &Path,
    source: &Path,
    content: File,
    output: File,
) -> Step {
    let mut seed = blake3::Hasher::new();
    let mut add = |word: &OsStr| {
        seed.update(word.as_bytes()).update(&[0]);
    };
    if !call.has(Opt::RandomSeed) {
        let outputs = [Opt::Output, Opt::OutputDir]
            .into_iter()
            .filter_map(|opt| call.path(opt));
        outputs
            .chain([source])
            .for_each(|path| add(relative(path, cwd).as_os_str()));
    }
    for item in call.items() {
        match item {
            Item::Option { opt, value, .. } if !NOT_IN_MODULE_ID.contains(opt) => {
                add(opt.spec().long.as_ref());
                add(value);
            }
            Item::Unknown(word) => add(word),
            Item::Option { .. } | Item::Input(_) => {}
        }
    }
    let name = source.file_name().unwrap_or_default().as_bytes();
    let stem = name
        .iter()
        .map(|&byte| {
            if byte.is_ascii_alphanumeric() {
                char::from(byte)
            } else {
                '_'
            }
        })
        .collect();
    let seed = seed.finalize().as_bytes().to_vec();
    builtin(
        StepKind::ModuleId,
        Builtin::ModuleId { stem, seed },
        source,
        vec![content],
        Some(output),
    )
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

/// The Make rule for one source, from what its `passes` wrote. With no output it is printed.
pub fn depfile(call: &Invocation, source: &Path, passes: Vec<File>, output: Option<File>) -> Step {
    let lists_only = call.has(Opt::Deps) || call.has(Opt::UserDeps);
    let mut object = stem_of(source).to_owned();
    object.push(".o");
    let object = call
        .value(Opt::Output)
        .filter(|_| !lists_only)
        .unwrap_or(&object);
    // nvcc puts the directory in front of any target, even one that -o or -MT names.
    let mut target = OsString::new();
    if let Some(dir) = call.value(Opt::OutputDir) {
        target.push(escape_for_make(dir));
        target.push("/");
    }
    target.push(
        call.value(Opt::DepTarget)
            .map_or_else(|| escape_for_make(object), OsStr::to_owned),
    );
    let spec = DepfileSpec {
        target,
        system_headers: !call.has(Opt::UserDeps) && !call.has(Opt::UserDepsWithCompile),
        system_dirs: Vec::new(),
        phony_targets: call.has(Opt::DepPhony),
    };
    builtin(
        StepKind::Depfile,
        Builtin::Depfile(spec),
        source,
        passes,
        output,
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::args::CommandLine;
    use crate::config::Environment;

    fn id(cwd: &str, line: &str) -> Action {
        let call = CommandLine::parse(line.split(' ').map(Into::into), &Environment::default())
            .unwrap()
            .invocation;
        let file = || File::Scratch("x".into());
        module_id(
            &call,
            cwd.as_ref(),
            call.inputs().next().unwrap().path,
            file(),
            file(),
        )
        .action
    }

    #[test]
    fn the_module_id_follows_relative_paths_and_flags_but_not_targets() {
        let base = id("/a/build", "-c ../u.cu -o u.o");
        assert_eq!(
            base,
            id("/b/build", "-c /b/u.cu -o ./u.o -arch=sm_90 -MD -v")
        );
        for other in [
            "-c ../v/u.cu -o u.o",
            "-c ../u.cu -o v.o",
            "-c ../u.cu -o u.o -DX",
        ] {
            assert_ne!(base, id("/a/build", other), "{other}");
        }
        assert_eq!(
            id("/a", "-frandom-seed=1 x/u.cu -o a"),
            id("/a", "-frandom-seed=1 y/u.cu -o b")
        );
        assert_ne!(
            id("/a", "-frandom-seed=1 u.cu"),
            id("/a", "-frandom-seed=2 u.cu")
        );
    }
}
