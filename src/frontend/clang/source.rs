//! The steps for one input.

use std::path::{Path, PathBuf};

use super::flags::{Flags, Side};
use super::tool::Tool;
use super::words::{host_words, unquoted};
use super::{Planner, Unit};
use crate::args::{Input, InputKind, Mode, Opt};
use crate::binary::FatbinSpec;
use crate::cuda::Target;
use crate::error::Result;
use crate::plan::ModuleIdSteps;
use crate::plan::make_repeatable;
use crate::plan::side_files::needs_real_output;
use crate::plan::{Arg, Builtin, File, Piece, Step, StepKind, UnitContent, depfile_step};
use crate::text::starts_with_any;

/// The source by which CMake identifies a compiler. It must see `__NVCC__`, or CMake would pass
/// clang's options. No other does: code that sees it goes on to use what only nvcc has.
const CMAKE_PROBE: &str = "CMakeCUDACompilerId.cu";

/// The unit id that every source is compiled with, so that clang's results fit any module id.
/// Its hash is [`crate::plan::UNIT_ID_HASH`].
const UNIT_ID: &str = "-cuid=cudrive";

impl<'a> Planner<'a> {
    /// Plans one input, and gives what a later link or archive takes from it.
    pub(super) fn input(&mut self, input: Input) -> Result<Option<File>> {
        let Input { path, kind } = input;
        let mode = self.request.mode();
        let is_linked = mode.links();
        if kind == InputKind::Linkable || (kind == InputKind::DeviceImage && is_linked) {
            return Ok(Some(File::workspace(path)));
        }
        let unit = &mut self.unit(input);
        let first = self.steps.len();
        let made = match (mode, kind) {
            (Mode::Preprocess, _) => self.preprocess(unit, kind),
            (Mode::Dependencies, _) => self.dependencies(unit, kind),
            (Mode::Ptx, InputKind::Cuda) => Some((self.only_ptx(unit)?, ".ptx")),
            (Mode::Cubin, InputKind::Cuda | InputKind::Ptx) => {
                Some((self.only_cubin(unit, kind)?, ".cubin"))
            }
            (Mode::Fatbin, InputKind::Cuda | InputKind::Ptx | InputKind::DeviceImage) => {
                Some((self.fatbin(unit, kind)?, ".fatbin"))
            }
            (Mode::Ptx | Mode::Cubin | Mode::Fatbin, _) => None,
            (_, InputKind::Cuda) => Some((self.cuda_object(unit)?, ".o")),
            _ => Some((self.plain_object(unit, kind), ".o")),
        };
        self.supply_module_id(unit, first);
        self.depfile(unit);
        match made {
            Some((object, _)) if is_linked => return Ok(Some(object)),
            Some((staged, suffix)) if staged.is_scratch() => {
                self.publish(staged, self.destination_for(path, suffix));
            }
            _ => {}
        }
        Ok(None)
    }

    fn unit<'p>(&mut self, input: Input<'p>) -> Unit<'p> {
        let path = input.path;
        let mut unit = Unit {
            path,
            file: File::workspace(path),
            is_preprocessed: input.is_preprocessed(),
            stem: self.names.stem(path),
            rules: Vec::new(),
        };
        if path == "-" {
            unit.file = unit.scratch(".source");
            self.builtin(
                &unit,
                Builtin::Stdin {
                    output: unit.file.clone(),
                },
            );
        }
        unit
    }

    /// Adds the steps that make the unit's module id, before the first that reads it. `first` is
    /// the unit's first step.
    fn supply_module_id(&mut self, unit: &Unit, first: usize) {
        let id = unit.module_id();
        let steps = &self.steps[first..];
        let Some(reader) = steps.iter().position(|step| step.inputs.contains(&id)) else {
            return;
        };
        let witness = |(at, step): (usize, &Step)| {
            let made = step.outputs.first()?.clone();
            let is_independent = made.is_scratch() && step.inputs.contains(&unit.empty_fatbin());
            match step.kind {
                StepKind::ClangDevice => Some((UnitContent::Ptx, made)),
                StepKind::ClangHost if at < reader || is_independent => {
                    Some((UnitContent::HostObject, made))
                }
                // It waits for the fatbin, which waits for the id.
                StepKind::ClangHost => Some((UnitContent::Text, unit.file.clone())),
                _ => None,
            }
        };
        let module = ModuleIdSteps {
            request: self.request,
            cwd: &self.facts.cwd,
            source: unit.path,
            id,
        };
        let made = module.steps(steps.iter().enumerate().filter_map(witness).collect());
        self.steps.splice(first + reader..first + reader, made);
    }

    pub(super) fn flags(&self) -> Flags<'_> {
        Flags {
            request: self.request,
            facts: self.facts,
            images: &self.images,
        }
    }

    /// clang, with all but what it is to make of the source.
    pub(super) fn clang(&self, kind: StepKind, unit: &Unit, side: Side, arch: Target) -> Tool {
        let mut clang = Tool::new(kind, &self.facts.clang.program);
        clang.words(self.flags().language(side, arch));
        if unit.path.ends_with(CMAKE_PROBE) {
            clang.words(["-D__NVCC__"]);
        }
        // clang's own choice would follow the output's path.
        if self.facts.clang.release.has_unit_id() {
            clang.words([UNIT_ID]);
        }
        if self.request.is_rdc()
            && side == Side::Host
            && !self.facts.clang.release.gives_host_the_unit_id()
        {
            // Internal kernels and variables are named after it, and both sides must agree.
            clang.words(["-Xclang", UNIT_ID]);
        }
        clang.target = (side == Side::Device).then_some(arch);
        clang
    }

    fn host_compiler(&self, step: StepKind, kind: InputKind, unit: &Unit) -> Tool {
        let mut compiler = Tool::new(step, &self.facts.host.program);
        let language = match kind {
            InputKind::C => Some("c"),
            InputKind::Cxx => Some("c++"),
            _ => None,
        };
        if let Some(language) = language.filter(|_| !unit.is_preprocessed) {
            compiler.words(["-x", language]);
        }
        compiler.words(self.flags().plain(kind == InputKind::Cxx));
        compiler
    }

    /// Ends a compiler's line with the source, and with a Make rule where one is wanted.
    pub(super) fn compile(&mut self, mut compiler: Tool, unit: &mut Unit) {
        let with_compile = [Opt::DepsWithCompile, Opt::UserDepsWithCompile];
        let lists_only = self.request.mode() == Mode::Dependencies;
        if !unit.is_preprocessed
            && (lists_only || with_compile.iter().any(|&opt| self.request.has(opt)))
        {
            let rule = unit.scratch(&format!(".{}.d", unit.rules.len()));
            compiler.words([if lists_only { "-M" } else { "-MD" }, "-MF"]);
            compiler.writes("", &rule);
            unit.rules.push(rule);
        }
        if unit.path == "-" {
            let mut map = Arg::glued("-ffile-prefix-map=", Piece::File(unit.file.clone()));
            map.0.push(Piece::Text("=<stdin>".into()));
            compiler.arg(map).words(["-iquote", "."]);
        }
        compiler.reads("", &unit.file);
        self.steps.push(compiler.finish(Some(unit.path)));
    }

    /// `-E` shows the first target's device pass, as nvcc's does.
    fn preprocess(&mut self, unit: &mut Unit, kind: InputKind) -> Made {
        let (step, arch) = (StepKind::Preprocess, self.images.first_arch());
        let mut compiler = match kind {
            InputKind::Cuda => self.clang(step, unit, Side::Device, arch),
            _ => self.host_compiler(step, kind, unit),
        };
        compiler.words(["-E"]);
        let text = self.request.has(Opt::Output).then(|| unit.scratch(".ii"));
        match &text {
            Some(text) => compiler.output(text),
            None => compiler.words(["-o", "-"]),
        };
        self.compile(compiler, unit);
        text.map(|text| (text, ".ii"))
    }

    fn dependencies(&mut self, unit: &mut Unit, kind: InputKind) -> Made {
        let step = StepKind::Preprocess;
        if kind == InputKind::Cuda {
            let devices = self.images.archs().into_iter().map(|it| (Side::Device, it));
            for (side, arch) in devices.chain([(Side::Host, self.images.first_arch())]) {
                self.compile(self.clang(step, unit, side, arch), unit);
            }
        } else {
            self.compile(self.host_compiler(step, kind, unit), unit);
        }
        None
    }

    /// Merges the rules of all passes. `-M` alone prints the result.
    fn depfile(&mut self, unit: &Unit) {
        if unit.rules.is_empty() {
            return;
        }
        let named = self.request.path(Opt::DepFile).map(Path::to_owned);
        let destination = match self.request.mode() {
            Mode::Dependencies => named.or(self.request.path(Opt::Output).map(Path::to_owned)),
            _ => named.or(Some(
                self.destination_for(unit.path, ".o").with_extension("d"),
            )),
        };
        let destination = destination.filter(|path| path != "-");
        let staged = destination.as_ref().map(|_| unit.scratch(".rule"));
        let step = depfile_step(
            self.request,
            unit.path,
            unit.rules.clone(),
            self.system_dirs(),
            staged.clone(),
        );
        self.steps.push(step);
        if let Some((staged, destination)) = staged.zip(destination) {
            self.publish(staged, destination);
        }
    }

    fn system_dirs(&self) -> Vec<PathBuf> {
        let named = unquoted(self.request, Opt::SystemInclude);
        self.facts
            .host
            .include_dirs
            .iter()
            .cloned()
            .chain(self.facts.resource_dir.clone())
            .chain([self.facts.view.root.clone()])
            .chain(named.into_iter().map(PathBuf::from))
            .collect()
    }

    /// Where a compiler writes its object: in place, if it names other files after it.
    fn object_of(&self, unit: &Unit, suffix: &str) -> File {
        let has_siblings = host_words(self.request)
            .iter()
            .any(|word| needs_real_output(word));
        if has_siblings && self.request.mode() == Mode::Compile {
            File::workspace(self.destination_for(unit.path, ".o"))
        } else {
            unit.scratch(suffix)
        }
    }

    fn plain_object(&mut self, unit: &mut Unit, kind: InputKind) -> File {
        let object = self.object_of(unit, ".o");
        let mut compiler = self.host_compiler(StepKind::HostCompile, kind, unit);
        compiler.words(["-c"]).output(&object);
        self.compile(compiler, unit);
        if let Some(step) = self.steps.last_mut().filter(|_| unit.path != "-") {
            make_repeatable(step, &self.facts.cwd, self.request.path(Opt::Output));
        }
        object
    }

    fn cuda_object(&mut self, unit: &mut Unit) -> Result<File> {
        let host_object = self.object_of(unit, ".host.o");
        // A sanitizer records the size of the fatbin, and an object in place must never lack its own.
        let sanitizes = host_words(self.request)
            .iter()
            .any(|word| starts_with_any(word, &["-fsanitize"]));
        let empty = (!sanitizes && host_object.is_scratch()).then(|| unit.empty_fatbin());
        if let Some(empty) = &empty {
            self.builtin(
                unit,
                Builtin::Fatbin {
                    spec: FatbinSpec::EMPTY,
                    images: Vec::new(),
                    output: empty.clone(),
                },
            );
        }
        let fatbin = self.fatbin(unit, InputKind::Cuda)?;
        let embedded = empty.unwrap_or_else(|| fatbin.clone());
        let arch = self.images.first_arch();
        let mut clang = self.clang(StepKind::ClangHost, unit, Side::Host, arch);
        clang.words(self.flags().host_code());
        // The rewrite needs machine code, and gcc's linker could not read LLVM's bitcode.
        clang.words(["-fno-lto", "-Xclang", "-fcuda-include-gpubinary", "-Xclang"]);
        clang
            .reads("", &embedded)
            .words(["-c"])
            .output(&host_object);
        self.compile(clang, unit);
        let object = unit.scratch(".o");
        self.builtin(
            unit,
            Builtin::FinishModule {
                object: host_object,
                module_id: unit.module_id(),
                fatbin,
                output: object.clone(),
            },
        );
        Ok(object)
    }

    pub(super) fn builtin(&mut self, unit: &Unit, builtin: Builtin) {
        self.steps.push(Step::builtin(builtin, Some(unit.path)));
    }
}

/// What a mode makes of one input, if anything, and the suffix of its default name.
type Made = Option<(File, &'static str)>;

impl Unit<'_> {
    pub(super) fn module_id(&self) -> File {
        self.scratch(".module_id")
    }

    fn empty_fatbin(&self) -> File {
        self.scratch(".empty.fatbin")
    }
}
