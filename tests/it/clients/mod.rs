//! Real build systems, compiler caches and clangd, each adopting cudrive through `cudrive env`.

mod build_systems;
mod caches;
mod clangd;
mod env;
mod in_charge;
mod recipes;

use std::ffi::OsStr;

use crate::support::{Cmd, Sandbox, Toolkit, matrix, repository};

/// A toolkit, and the value of `--frontend`.
type Setup = (Toolkit, &'static str);

const WHEELS: Setup = (Toolkit::Wheels13_0, "nvidia");
const CONDA: Setup = (Toolkit::Conda12_9, "nvidia");
const WHEELS_CLANG: Setup = (Toolkit::Wheels13_0, "clang");
const CONDA_CLANG: Setup = (Toolkit::Conda12_9, "clang");
const WHEELS_WITHOUT_NVCC: Setup = (Toolkit::Wheels12_9, "auto");

/// Both layouts under both front ends.
const BOTH_WAYS: &[Setup] = &[WHEELS, CONDA, WHEELS_CLANG, CONDA_CLANG];

/// A copy of `examples/clients`, on a machine where only `cudrive env` knows of the toolkit.
struct Project {
    sandbox: Sandbox,
    setup: Setup,
}

impl Project {
    fn new(setup: Setup) -> Self {
        eprintln!("on {}, front end {}", setup.0, setup.1);
        let mut sandbox = Sandbox::on(setup.0);
        sandbox.unset("CUDRIVE_TOOLKIT");
        sandbox.copy(repository("examples/clients"), ".");
        let project = Self { sandbox, setup };
        if setup == WHEELS_WITHOUT_NVCC {
            project.do_without_device_link();
        }
        project
    }

    /// The wheels of CUDA 12 have no nvlink.
    fn do_without_device_link(&self) {
        self.edit("src/apply.cu", "float b);", "float b) { return a * b; }");
        self.edit("src/multiply.cu", "multiply", "unused");
        self.edit("CMakeLists.txt", "COMPILATION ON", "COMPILATION OFF");
        self.edit("meson.build", "-rdc=true", "-rdc=false");
    }

    fn edit(&self, file: &str, old: &str, new: &str) {
        let text = self.sandbox.text(file);
        assert!(text.contains(old), "{file} has no `{old}`");
        self.sandbox.write(file, text.replace(old, new));
    }

    /// One project for each setup whose toolkit this machine could install.
    fn each(default: &[Setup], full: &[Setup]) -> impl Iterator<Item = Self> + use<> {
        let installed = |&(toolkit, _): &Setup| !Toolkit::matrix(&[toolkit], &[toolkit]).is_empty();
        let setups = matrix(default, full).into_iter();
        setups.filter(installed).map(Self::new)
    }

    /// A cudrive subcommand, with the options that select this setup.
    fn cudrive(&self, subcommand: &str) -> Cmd<'_> {
        let (toolkit, front_end) = self.setup;
        let line = format!("{subcommand} --frontend={front_end} --toolkit");
        self.sandbox.cudrive(&line).arg(toolkit.root())
    }

    /// `cudrive env -- PROGRAM LINE`.
    fn adopted(&self, program: impl AsRef<OsStr>, line: &str) -> Cmd<'_> {
        let words = shlex::split(line).unwrap();
        self.cudrive("env").arg("--").arg(program).args(words)
    }

    fn set_scale(&self, scale: u32) {
        self.edit("src/scale.h", "SCALE 2", &format!("SCALE {scale}"));
    }

    /// Asserts that the program starts, and that both of its CUDA units saw this `scale`.
    #[track_caller]
    fn assert_runs(&self, program: &str, scale: u32) {
        let output = self.adopted(program, "").ok();
        assert_eq!(output.stdout, format!("fill {scale}, apply {scale}\n"));
    }

    /// The targets for which `file` holds the machine code of `kernel`.
    fn targets_of(&self, file: &str, kernel: &str) -> Vec<String> {
        let symbol = format!("_Z{}{kernel}v", kernel.len());
        let mut targets: Vec<String> = (self.sandbox.device_code(file).cubins.into_iter())
            .filter(|cubin| cubin.functions.contains_key(&symbol))
            .map(|cubin| cubin.target)
            .collect();
        targets.sort();
        targets.dedup();
        targets
    }
}
