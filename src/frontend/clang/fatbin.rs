//! Packs images into a fatbin: with the toolkit's fatbinary, or in process where it has none.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use super::debug::DeviceDebug;
use super::device::assembly_options;
use super::targets::Image;
use super::tool::Tool;
use super::words::{flags_if, glued, shell_words};
use super::{Planner, Unit};
use crate::args::{InputKind, Opt};
use crate::binary::{Compression, FatbinSpec, ImageKind};
use crate::error::{Error, Result};
use crate::plan::{Builtin, File, StepKind};
use crate::toolchain::Part;

/// The first major release whose fatbinary is given `--image3`. CUDA 13's takes nothing else.
const TAKES_IMAGE3: u32 = 11;

impl Planner<'_> {
    pub(super) fn fatbin(&mut self, unit: &mut Unit, kind: InputKind) -> Result<File> {
        let images = self.image_files(unit, kind)?;
        let fatbin = unit.scratch(".fatbin");
        let debug = DeviceDebug::of(self.request);
        let name = (debug != DeviceDebug::None).then_some(unit.path.as_os_str());
        let mut ptxas_options = assembly_options(self.request).join(OsStr::new(" "));
        if !ptxas_options.is_empty() {
            ptxas_options.push(" ");
        }
        if let Some(program) = self.facts.toolkit.part(Part::Fatbinary) {
            let mut fatbinary = self.fatbinary(program, &images);
            fatbinary.writes("--create=", &fatbin);
            fatbinary.words(name.map(|name| glued("--ident=", name)));
            if !ptxas_options.is_empty() {
                fatbinary.words([glued("--cmdline=", ptxas_options)]);
            }
            fatbinary.words(flags_if([(self.request.is_rdc(), "--device-c")]));
            self.steps.push(fatbinary.finish(Some(unit.path)));
        } else {
            let spec = FatbinSpec {
                images: images.iter().map(|(it, _)| (it.kind, it.target)).collect(),
                release: self.facts.toolkit.release(),
                compression: self.compression()?,
                debug: debug == DeviceDebug::Full,
                source_name: name.unwrap_or_default().to_owned().into_vec(),
                ptxas_options: ptxas_options.into_vec(),
            };
            let images = images.into_iter().map(|(_, file)| file).collect();
            self.builtin(
                unit,
                Builtin::Fatbin {
                    spec,
                    images,
                    output: fatbin.clone(),
                },
            );
        }
        Ok(fatbin)
    }

    /// fatbinary with its images, and the options of a compile and of a device link alike.
    pub(super) fn fatbinary(&self, program: &Path, images: &[(Image, File)]) -> Tool {
        let mut fatbinary = Tool::new(StepKind::Fatbinary, program);
        let debug = DeviceDebug::of(self.request) == DeviceDebug::Full;
        fatbinary.words(flags_if([(true, "-64"), (debug, "-g")]));
        fatbinary.words(self.packing_options());
        for (image, file) in images {
            let (kind, profile) = match image.kind {
                ImageKind::Cubin => ("elf", "sm"),
                _ => ("ptx", "compute"),
            };
            let target = image.target.bare();
            let prefix = if self.facts.toolkit.release().major >= TAKES_IMAGE3 {
                format!("--image3=kind={kind},sm={target},file=")
            } else {
                format!("--image=profile={profile}_{target},file=")
            };
            fatbinary.reads(&prefix, file);
        }
        fatbinary
    }

    fn packing_options(&self) -> Vec<OsString> {
        let request = self.request;
        let mode = request.value(Opt::CompressMode);
        let mut words = shell_words(request, Opt::Xfatbin);
        words.extend(mode.map(|mode| glued("--compress-mode=", mode)));
        words.extend(flags_if([(
            request.has(Opt::NoCompress),
            "-compress=false",
        )]));
        words
    }

    /// What fatbinary's options mean to our own writer, which has one way to compress.
    fn compression(&self) -> Result<Compression> {
        let mut all = DeviceDebug::of(self.request) == DeviceDebug::Full;
        let mut none = false;
        for word in self.packing_options() {
            let word = word.to_string_lossy();
            match word.trim_start_matches('-') {
                "compress=false" | "compress-mode=none" => none = true,
                "compress-all" | "compress-mode=size" | "compress-mode=balance" => all = true,
                "compress=true" | "compress-mode=default" | "compress-mode=speed" => {}
                _ => {
                    let toolkit = &self.facts.toolkit;
                    return Err(Error::new(format!(
                        "-Xfatbin {word} needs fatbinary, and {toolkit} has none"
                    ))
                    .fix(format!("drop it, or {}", toolkit.how_to_use_nvcc)));
                }
            }
        }
        Ok(match (none, all) {
            (true, _) => Compression::None,
            (false, true) => Compression::All,
            (false, false) => Compression::Ptx,
        })
    }
}
