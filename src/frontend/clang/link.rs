//! What takes all objects together: the device link, the link and the archive.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::debug::DeviceDebug;
use super::targets::Image;
use super::tool::Tool;
use super::words::{
    flags_if, forwarded, glued, host_words, shell_words, unquoted, warnings_are_errors,
};
use super::{Planner, suffixed};
use crate::args::{InputKind, Mode, Opt};
use crate::error::{Error, Result};
use crate::plan::side_files::{needs_real_output, speaks_to_the_linker};
use crate::plan::{Arg, File, Piece, StepKind};
use crate::toolchain::Part;

/// The files of one device link.
struct Linked {
    stem: OsString,
    /// The list of the modules that it holds, as C.
    modules: File,
    cubins: Vec<(Image, File)>,
}

/// A value of `-cudart` or `-cudadevrt`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Linkage {
    None,
    Shared,
    Static,
}

impl Planner<'_> {
    /// `-dlink`, which stops early with `-cubin` or `-fatbin`.
    pub(super) fn only_device_link(&mut self, objects: &[File]) -> Result<()> {
        let linked = self.nvlink(objects)?;
        let (made, suffix) = if self.request.has(Opt::Cubin) {
            let [(_, cubin)] = &linked.cubins[..] else {
                return Err(super::device::one_target_only(Opt::Cubin));
            };
            (cubin.clone(), "cubin")
        } else if self.request.has(Opt::Fatbin) {
            (self.pack(&linked, "--create=", ".fatbin")?, "fatbin")
        } else {
            (self.registration(&linked)?, "o")
        };

        self.publish(made, self.destination(format!("a_dlink.{suffix}")));
        Ok(())
    }

    fn nvlink(&mut self, objects: &[File]) -> Result<Linked> {
        let stem = self.names.unique("a_dlink".as_ref());
        let modules = File::scratch(suffixed(&stem, ".reg.c"));
        let mut cubins: Vec<(Image, File)> = Vec::new();
        for image in Vec::from_iter(self.images.cubins()) {
            let target = image.target;
            if cubins.iter().any(|(done, _)| done.target == target) {
                continue;
            }
            let cubin = File::scratch(suffixed(&stem, &format!(".{target}.cubin")));
            let mut nvlink = self.nvlink_for(&target.to_string(), objects)?;
            nvlink.target = Some(target);
            if cubins.is_empty() {
                nvlink.writes("--register-link-binaries=", &modules);
            }
            nvlink.output(&cubin);
            self.steps.push(nvlink.finish(None));
            cubins.push((image, cubin));
        }
        // With PTX alone the driver links, and only the list of modules is needed.
        if cubins.is_empty() {
            let arch = format!("compute_{}", self.images.first_arch().bare());
            let mut nvlink = self.nvlink_for(&arch, objects)?;
            nvlink.writes("--register-link-binaries=", &modules);
            self.steps.push(nvlink.finish(None));
        }
        Ok(Linked {
            stem,
            modules,
            cubins,
        })
    }

    fn nvlink_for(&self, arch: &str, objects: &[File]) -> Result<Tool> {
        let request = self.request;
        let mut nvlink = Tool::new(StepKind::Nvlink, self.facts.toolkit.require(Part::Nvlink)?);
        let cpu = self.facts.toolkit.nvlink_cpu;
        nvlink.words(shell_words(request, Opt::Xnvlink));
        nvlink.words([
            "-m64".into(),
            format!("--arch={arch}"),
            format!("-cpu-arch={cpu}"),
        ]);
        nvlink.words(flags_if([
            (request.has(Opt::Shared), "--shared"),
            (request.has(Opt::NoWarnings), "-w"),
            (request.has(Opt::ResourceUsage) && request.is_rdc(), "-v"),
            (warnings_are_errors(request), "--warning-as-error"),
            (DeviceDebug::of(request) == DeviceDebug::Full, "-g"),
        ]));
        nvlink.words(self.libraries());
        for object in objects {
            nvlink.reads("", object);
        }
        nvlink.words(self.device_runtime());
        Ok(nvlink)
    }

    fn pack(&mut self, linked: &Linked, flag: &str, suffix: &str) -> Result<File> {
        let packed = File::scratch(suffixed(&linked.stem, suffix));
        let mut fatbinary =
            self.fatbinary(self.facts.toolkit.require(Part::Fatbinary)?, &linked.cubins);
        fatbinary.words(["-link"]).writes(flag, &packed);
        self.steps.push(fatbinary.finish(None));
        Ok(packed)
    }

    /// The object that holds the linked code, and registers it once every module has checked in.
    fn registration(&mut self, linked: &Linked) -> Result<File> {
        let fatbin = self.pack(linked, "--embedded-fatbin=", ".fatbin.c")?;
        let object = File::scratch(suffixed(&linked.stem, ".o"));
        let mut compiler = Tool::new(StepKind::HostCompile, &self.facts.host.program);
        let mut flags = host_words(self.request);
        flags.retain(|word| !needs_real_output(word));
        compiler.words(["-x", "c++"]).words(flags).words([
            "-fPIC",
            "-w",
            "-g0",
            "-fno-lto",
            "-D__NV_EXTRA_INITIALIZATION=",
            "-D__NV_EXTRA_FINALIZATION=",
            "-D__CUDA_INCLUDE_COMPILER_INTERNAL_HEADERS__",
        ]);
        for (name, file) in [
            ("FATBINFILE", &fatbin),
            ("REGISTERLINKBINARYFILE", &linked.modules),
        ] {
            let base_name = file.path(Path::new(""));
            compiler.words([format!("-D{name}=\"{}\"", base_name.display())]);
            compiler.inputs.push(file.clone());
        }
        compiler.arg(Arg::glued("-I", Piece::ScratchDir));
        compiler.words([glued("-I", &self.facts.view.include), "-c".into()]);
        compiler.reads(
            "",
            &File::workspace(self.facts.toolkit.require(Part::LinkStub)?.to_owned()),
        );
        compiler.output(&object);
        self.steps.push(compiler.finish(None));
        Ok(object)
    }

    /// nvcc always links device code. That can be skipped where none can be relocatable.
    fn needs_device_link(&self) -> bool {
        let request = self.request;
        let takes_foreign_code = request.has(Opt::Library)
            || request
                .inputs()
                .any(|input| input.kind == InputKind::Linkable);
        let is_declined =
            request.has(Opt::NoDeviceLink) || self.linkage(Opt::Cudart) == Some(Linkage::None);
        (request.is_rdc() || takes_foreign_code)
            && !is_declined
            && self.facts.toolkit.can_link_device_code()
    }

    pub(super) fn link(&mut self, mut objects: Vec<File>) -> Result<()> {
        let request = self.request;
        let runtime = self.runtime()?;
        if self.needs_device_link() {
            let linked = self.nvlink(&objects)?;
            objects.insert(0, self.registration(&linked)?);
        }
        let (driver_words, linker_words) = (host_words(request), self.linker_words());
        let destination = self.destination("a.out");
        let in_place = !linker_words.is_empty()
            || driver_words
                .iter()
                .any(|word| needs_real_output(word) || speaks_to_the_linker(word));
        let program = if in_place {
            File::workspace(destination.clone())
        } else {
            File::scratch(self.names.unique("a.out".as_ref()))
        };
        let mut linker = Tool::new(StepKind::Link, &self.facts.host.linker);
        linker.words(driver_words).words(self.flags().host_code());
        linker.words(
            request
                .value(Opt::Stdlib)
                .map(|name| glued("-stdlib=", name)),
        );
        linker.words(["-Wl,--start-group"]);
        for object in &objects {
            linker.reads("", object);
        }
        linker.words(flags_if([(request.has(Opt::Shared), "-shared")]));
        linker.words(
            linker_words
                .into_iter()
                .flat_map(|word| ["-Xlinker".into(), word]),
        );
        linker.words(self.libraries()).words(runtime);
        linker.words(["-Wl,--end-group"]).output(&program);
        self.steps.push(linker.finish(None));
        if !in_place {
            self.publish(program, destination.clone());
        }
        if request.mode() == Mode::Run {
            self.run(destination);
        }
        Ok(())
    }

    fn run(&mut self, program: PathBuf) {
        let mut run = Tool::new(StepKind::Run, &Path::new(".").join(&program));
        run.words(shell_words(self.request, Opt::RunArgs));
        run.inputs.push(File::workspace(program));
        self.steps.push(run.finish(None));
    }

    pub(super) fn archive(&mut self, objects: Vec<File>) {
        let program = self.request.path(Opt::Archiver).unwrap_or(Path::new("ar"));
        let mut archiver = Tool::new(StepKind::Archive, program);
        archiver
            .words(["cr"])
            .words(shell_words(self.request, Opt::Xarchive));
        // A thin archive names its members from where it lies, so it is written in place.
        archiver.writes("", &File::workspace(self.destination("a.a")));
        for object in &objects {
            archiver.reads("", object);
        }
        self.steps.push(archiver.finish(None));
    }

    fn linker_words(&self) -> Vec<OsString> {
        let mut words = shell_words(self.request, Opt::Xlinker);
        words.extend(forwarded(self.request, Opt::ForwardToLinker));
        words
    }

    /// The user's `-L` and `-l`, then the toolkit's directories.
    fn libraries(&self) -> Vec<OsString> {
        let named = |opt, flag| {
            let items = unquoted(self.request, opt).into_iter();
            items.map(move |item| glued(flag, item))
        };
        named(Opt::LibraryPath, "-L")
            .chain(named(Opt::Library, "-l"))
            .chain(super::echo::library_dirs(self.facts))
            .collect()
    }

    /// `None` where the call does not say.
    fn linkage(&self, library: Opt) -> Option<Linkage> {
        self.request
            .value(library)
            .map(|value| match value.to_str() {
                Some("none") => Linkage::None,
                Some("shared") => Linkage::Shared,
                _ => Linkage::Static,
            })
    }

    fn device_runtime(&self) -> Option<OsString> {
        let is_wanted = self.facts.toolkit.has_device_runtime
            && self.linkage(Opt::Cudadevrt) != Some(Linkage::None);
        is_wanted.then(|| "-lcudadevrt".into())
    }

    fn runtime(&self) -> Result<Vec<OsString>> {
        let mut words = Vec::from_iter(self.device_runtime());
        match self.linkage(Opt::Cudart) {
            Some(Linkage::None) => words.clear(),
            Some(Linkage::Shared) => words.push("-lcudart".into()),
            Some(Linkage::Static) | None if self.facts.toolkit.has_static_runtime => {
                words.extend(["-lcudart_static", "-lrt", "-lpthread", "-ldl"].map(Into::into));
            }
            Some(Linkage::Static) => {
                let toolkit = &self.facts.toolkit;
                return Err(Error::new(format!("{toolkit} has no static runtime"))
                    .fix("drop -cudart static, and the shared one is linked"));
            }
            None => {
                // Nobody asked for a shared runtime, so nobody will have told the loader where it is.
                words.extend(["-lcudart", "-Xlinker", "-rpath", "-Xlinker"].map(Into::into));
                words.push(self.facts.toolkit.require(Part::Runtime)?.into());
            }
        }
        Ok(words)
    }
}
