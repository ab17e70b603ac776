//! A tool's identity: its own file, and everything that it runs or loads.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;

use super::digest::Key;
use super::files::{Files, to_path};
use super::flags::CommandFlags;
use super::manifest::{Aspect, Manifest, Names, Part, Recorder, Role};
use super::record::Record;
use super::verbose::{Report, Watches};
use super::verdict::Uncacheable;
use crate::config::Environment;
use crate::plan::{Action, Arg, Command, File, Step, StepKind, Vars};
use crate::system::Moment;
use crate::system::is_wrapper;
use crate::text::starts_with_any;

/// Beginnings of the names of variables that the loader, the C library or NVIDIA's tools read.
const ALL_READ: &[&str] = &[
    "BINUTILS_ROOT",
    "EDG_",
    "FINALIZER_",
    "GCC_ROOT",
    "LANG",
    "LC_ALL",
    "LC_CTYPE",
    "LC_MESSAGES",
    "LD_LIBRARY_PATH",
    "LD_PRELOAD",
    "LIBNVVM",
    "LLVM_OVERRIDE_PRODUCER",
    "NVVM",
    "NV_NVVM",
    "USR_INCLUDE",
];

/// The same for gcc and clang.
const COMPILERS_READ: &[&str] = &[
    "CCC_OVERRIDE_OPTIONS",
    "CLANG_NO_DEFAULT_CONFIG",
    "COMPILER_PATH",
    "CPATH",
    "CPLUS_INCLUDE_PATH",
    "C_INCLUDE_PATH",
    "GCC_COLORS",
    "GCC_COMPARE_DEBUG",
    "GCC_EXEC_PREFIX",
    "GCC_EXTRA_DIAGNOSTIC_OUTPUT",
    "GCC_URLS",
    "TERM_URLS",
];

/// Variables that make a compiler write a file of its own accord.
const WRITE_A_FILE: &[&str] = &[
    "DEPENDENCIES_OUTPUT",
    "SUNPRO_DEPENDENCIES",
    "CC_LOG_DIAGNOSTICS",
    "CC_PRINT_HEADERS",
    "CC_PRINT_HEADERS_FORMAT",
    "CC_PRINT_INTERNAL_STAT",
    "CC_PRINT_OPTIONS",
    "CC_PRINT_PROC_STAT",
    "EXPERIMENTAL_SARIF_SOCKET",
];

/// Runs a step, and gives all that it printed if it came to an end by itself.
pub type Ask<'a> = &'a dyn Fn(&Step) -> Option<Vec<u8>>;

/// A step's program, with the variables that it runs under.
pub struct Tool<'a> {
    called: &'a Path,
    pub path: PathBuf,
    /// For a step that assembles, the `as` on its `PATH`.
    assembler: Option<PathBuf>,
    pub is_compiler: bool,
    step: &'a Step,
    env: &'a Environment,
}

/// What a tool says about itself.
pub struct Survey {
    pub identity: Part,
    /// Where a compiler looks for headers, whether those directories exist or not.
    pub search_path: Vec<PathBuf>,
}

impl<'a> Tool<'a> {
    pub fn find(
        called: &'a Path,
        step: &'a Step,
        is_compiler: bool,
        env: &'a Environment,
    ) -> Result<Self, Uncacheable> {
        let mut tool = Self {
            called,
            path: PathBuf::new(),
            assembler: None,
            is_compiler,
            step,
            env,
        };
        tool.path = tool.look_up(called).ok_or(Uncacheable::UnknownTool)?;
        if step.kind == StepKind::HostCompile {
            tool.assembler = tool.look_up(Path::new("as"));
        }
        match WRITE_A_FILE
            .iter()
            .find(|name| is_compiler && tool.var(name).is_some())
        {
            Some(name) => Err(Uncacheable::Flag((*name).to_owned())),
            None => Ok(tool),
        }
    }

    pub fn var(&self, name: &str) -> Option<&'a OsStr> {
        let own = self
            .step
            .env
            .iter()
            .rfind(|(set, _)| set == name)
            .map(|(_, value)| value);
        own.or_else(|| self.env.vars.get(OsStr::new(name)))
            .map(OsString::as_os_str)
    }

    fn look_up(&self, program: &Path) -> Option<PathBuf> {
        if program.as_os_str().as_bytes().contains(&b'/') {
            return Some(program.to_owned());
        }
        which::which_in(program, self.var("PATH"), &self.env.cwd).ok()
    }

    /// `PATH` differs between shells that run the same tools, so what it leads to stands for it.
    pub fn describe(&self, key: &mut Key) {
        key.add("tool", self.called.as_os_str().as_bytes());
        for path in [&self.path].into_iter().chain(&self.assembler) {
            key.add("file", path.as_os_str().as_bytes());
        }
        let is_read = |name: &OsStr| {
            starts_with_any(name, ALL_READ)
                || (self.is_compiler && starts_with_any(name, COMPILERS_READ))
        };
        let inherited = self.env.vars.iter().filter(|(name, _)| is_read(name));
        let own = self.step.env.iter().map(|(name, value)| (name, value));
        let vars: BTreeMap<_, _> = inherited
            .chain(own.filter(|(name, _)| *name != "PATH"))
            .collect();
        for (name, value) in vars {
            key.add("variable", [name.as_bytes(), value.as_bytes()].join(&b'='));
        }
    }

    /// Asks the tool about itself, or recalls the answer. `question` is a compiler's flags.
    pub fn survey(
        &self,
        question: &[OsString],
        flags: &CommandFlags,
        files: &Files,
        started: Moment,
        ask: Ask,
    ) -> Result<Survey, Uncacheable> {
        let mut key = Key::new("survey");
        self.describe(&mut key);
        question
            .iter()
            .for_each(|word| key.add("argument", word.as_bytes()));
        let key = key.digest();
        let recalled = Record::<Vec<OsString>>::find(files, key, |_| true).ok();
        if let Some((part, dirs)) =
            recalled.and_then(|(mut record, _)| Some((record.manifest.0.pop()?, record.value)))
        {
            let search_path = dirs.into_iter().map(PathBuf::from).collect();
            return Ok(Survey {
                identity: part.confirm(files, started)?,
                search_path,
            });
        }
        let survey = self.examine(question, flags, files, started, ask)?;
        let dirs: Vec<OsString> = survey.search_path.iter().map(OsString::from).collect();
        let _ = Record {
            manifest: Manifest(vec![survey.identity.clone()]),
            value: dirs,
        }
        .save(files, key);
        Ok(survey)
    }

    fn examine(
        &self,
        question: &[OsString],
        flags: &CommandFlags,
        files: &Files,
        started: Moment,
        ask: Ask,
    ) -> Result<Survey, Uncacheable> {
        let mut watches = Watches::new();
        self.watch_program(&self.path, files, &mut watches, ask)?;
        let mut search_path = Vec::new();
        if self.is_compiler {
            let report = Report::parse(&self.verbose_run(question, flags, ask)?)
                .ok_or(Uncacheable::UnknownTool)?;
            for program in report.programs.iter().filter_map(|name| self.look_up(name)) {
                self.watch_program(&program, files, &mut watches, ask)?;
            }
            watches.extend(report.watches(flags, files));
            // An option file can hold directories to search.
            let named = flags
                .named_files
                .iter()
                .filter(|&file| !self.step.inputs.contains(&File::workspace(file.clone())));
            watches.extend(named.map(|file| (file.clone(), Aspect::Content)));
            search_path = report.search_path;
        }
        let mut recorder = Recorder::new(files, started, Role::Tool, Names::default());
        for (path, aspect) in &watches {
            recorder.watch(path, *aspect)?;
        }
        Ok(Survey {
            identity: recorder.finish(),
            search_path,
        })
    }

    /// The program, its libraries, and the places in `LD_LIBRARY_PATH` where others could turn up.
    fn watch_program(
        &self,
        program: &Path,
        files: &Files,
        watches: &mut Watches,
        ask: Ask,
    ) -> Result<(), Uncacheable> {
        refuse_wrapper(program, files)?;
        let listing = self.run(
            &files.absolute(program),
            Vec::new(),
            ("LD_TRACE_LOADED_OBJECTS", "1"),
            ask,
        )?;
        let mut paths = vec![program.to_owned()];
        for library in listing.lines().filter_map(loaded_library) {
            let dirs = self
                .var("LD_LIBRARY_PATH")
                .into_iter()
                .flat_map(std::env::split_paths);
            paths.extend(dirs.filter_map(|dir| Some(dir.join(library.file_name()?))));
            paths.push(library);
        }
        watches.extend(paths.into_iter().map(|path| (path, Aspect::Content)));
        Ok(())
    }

    /// Compiles nothing with `-v`. For CUDA even that is slow, so clang is told to stop early.
    fn verbose_run(
        &self,
        question: &[OsString],
        flags: &CommandFlags,
        ask: Ask,
    ) -> Result<Vec<u8>, Uncacheable> {
        let is_cuda = flags.values("-x").any(|language| language == "cuda");
        let early = ["-Xclang", "-init-only"].into_iter().filter(|_| is_cuda);
        let rest = early
            .chain(["-v", "/dev/null", "-o", "/dev/null"])
            .map(Arg::text);
        let args = question.iter().map(Arg::text).chain(rest).collect();
        self.run(self.called, args, ("LC_ALL", "C"), ask)
    }

    /// A question runs like a light step: in a job slot, and ended with the compile.
    fn run(
        &self,
        program: &Path,
        args: Vec<Arg>,
        (name, value): (&str, &str),
        ask: Ask,
    ) -> Result<Vec<u8>, Uncacheable> {
        let vars = self
            .step
            .env
            .iter()
            .cloned()
            .chain([(name.into(), value.into())]);
        let action = Action::Spawn(Command::new(program, args));
        ask(&Step {
            env: Vars::new(vars.collect()),
            ..Step::new(StepKind::Preprocess, action)
        })
        .ok_or(Uncacheable::UnknownTool)
    }
}

/// Refuses a program whose file does not say what it does.
pub fn refuse_wrapper(path: &Path, files: &Files) -> Result<(), Uncacheable> {
    if is_wrapper(&files.absolute(path)) {
        return Err(Uncacheable::Wrapper(path.to_owned()));
    }
    Ok(())
}

/// The file in a line of the loader's: `libm.so.6 => /lib/libm.so.6 (0x7f00)`, or the same
/// without its first part.
fn loaded_library(line: &[u8]) -> Option<PathBuf> {
    let (entry, _) = line.strip_prefix(b"\t")?.rsplit_once_str(" (0x")?;
    let file = entry.split_once_str(" => ").map_or(entry, |(_, file)| file);
    (!file.starts_with(b"linux-vdso")).then(|| to_path(file))
}
