//! The steps that cudrive does itself, each with the files that it reads and writes.

use std::ffi::OsString;
use std::path::PathBuf;

use serde::Serialize;

use super::file::{File, FileType};
use super::kind::StepKind;
use super::policy::{Caching, Overwrite, PathUse, Policy};
use crate::binary::FatbinSpec;
use crate::text::{OsText, os_text};

/// The digits that stand for a module id in what clang writes. They are the low half of the MD5
/// hash of the one `-cuid` that every source is compiled with.
pub const CLANG_ID_PLACEHOLDER: &str = "153eca686e90e0ac";

/// A hash that a planner has made of a part of the request.
pub type Seed = [u8; blake3::OUT_LEN];

/// Work that needs no tool.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Builtin {
    /// Copies standard input.
    Stdin { output: File },
    /// Writes what stands for the module id of a source named `stem` while the heavy tools run.
    Placeholder { stem: String, output: File },
    /// Hashes `seed` and the unit's content, and notes whether that shows a public symbol.
    Fingerprint {
        seed: Seed,
        content: Vec<(UnitContent, File)>,
        output: File,
    },
    /// Writes the module id, which is made from the unit's fingerprint. For a unit with no public
    /// symbol, `place` goes in too: it stands for the working directory and the output.
    ModuleId {
        stem: String,
        place: Seed,
        fingerprint: File,
        output: File,
        /// Where to write what the id has beyond the unit's content: `place`, or nothing.
        salt: Option<File>,
    },
    /// Copies the first file of each pair to the second, with the module id for the placeholder.
    Stamp {
        module_id: File,
        copies: Vec<(File, File)>,
        /// Whether the files lie in the directory of `--keep`.
        is_kept: bool,
    },
    /// Replaces `generated_id`, which is cudafe++'s own, in the host code that it wrote.
    HostText {
        module_id: File,
        generated_id: File,
        text: File,
        /// The salt of the module id, if the new text is to get the placeholder, which `FillFatbin`
        /// then replaces.
        salt: Option<File>,
        output: File,
        /// Where to note the ids that the new text got.
        id_in_output: File,
    },
    /// Copies preprocessed text, with the sources' names under the step's base directory.
    RelativeText { text: File, output: File },
    /// The same for PTX. Names that were relative from the start count from `directory`.
    RelativePtx {
        #[serde(serialize_with = "os_text")]
        directory: PathBuf,
        ptx: File,
        output: File,
    },
    /// Merges into one Make rule the files that `passes` name, which are preprocessed text or Make
    /// rules. With no output, the rule is printed.
    Depfile {
        spec: DepfileSpec,
        passes: Vec<File>,
        output: Option<File>,
    },
    /// Replaces the empty fatbin in a host object, and the placeholder if there is a module id.
    FillFatbin {
        object: File,
        fatbin: File,
        /// The module id, and the ids that the host compiler worked with.
        ids: Option<[File; 2]>,
        output: File,
    },
    /// Copies clang's relocatable PTX with the module id, and without its list of what the host side uses.
    FinishPtx {
        ptx: File,
        module_id: File,
        output: File,
    },
    /// Packs one file for each image of `spec` into a fatbin.
    Fatbin {
        spec: FatbinSpec,
        images: Vec<File>,
        output: File,
    },
    /// Gives a host object from clang its module id and its fatbin.
    FinishModule {
        object: File,
        module_id: File,
        fatbin: File,
        output: File,
    },
    /// Puts a scratch file in place, whole or not at all.
    Publish {
        staged: File,
        destination: File,
        overwrite: Overwrite,
    },
}

impl Builtin {
    pub(super) fn kind(&self) -> StepKind {
        match self {
            Self::Stdin { .. } => StepKind::Stdin,
            Self::Placeholder { .. }
            | Self::Fingerprint { .. }
            | Self::ModuleId { .. }
            | Self::Stamp { .. }
            | Self::HostText { .. } => StepKind::ModuleId,
            Self::RelativeText { .. } | Self::RelativePtx { .. } => StepKind::BaseDir,
            Self::Depfile { .. } => StepKind::Depfile,
            Self::Fatbin { .. } => StepKind::Fatbinary,
            Self::FillFatbin { .. } | Self::FinishPtx { .. } | Self::FinishModule { .. } => {
                StepKind::Rewrite
            }
            Self::Publish { .. } => StepKind::Publish,
        }
    }

    /// Which part of the work this is, where its kind has several.
    pub(super) fn part(&self) -> Option<&'static str> {
        match self {
            Self::Placeholder { .. } => Some("placeholder"),
            Self::Fingerprint { .. } => Some("fingerprint"),
            Self::ModuleId { .. } => Some("id"),
            Self::Stamp { copies, .. } => {
                let is_stub = |(_, file): &(File, File)| file.file_type == FileType::Stub;
                Some(match copies.iter().all(is_stub) {
                    true => "stub",
                    false => "PTX",
                })
            }
            Self::HostText { .. } => Some("host text"),
            _ => None,
        }
    }

    pub(super) fn policy(&self) -> Policy {
        let mut policy = Policy {
            tool: None,
            may_run_elsewhere: false,
            ..self.kind().policy()
        };
        match self {
            // It takes less than a lookup, and would miss in every other directory.
            Self::ModuleId { .. } => policy.caching = Caching::Never,
            Self::Fingerprint { .. } | Self::Stamp { .. } | Self::HostText { .. } => {
                policy.paths = PathUse::Reports;
            }
            // They finish the host compiler's work, and treat an old object as it would.
            Self::FillFatbin { .. } | Self::FinishModule { .. } => {
                policy.overwrite = Overwrite::Name;
            }
            _ => {}
        }
        policy
    }

    /// The files that it reads, and those that it writes.
    pub(super) fn files_mut(&mut self) -> [Vec<&mut File>; 2] {
        match self {
            Self::Stdin { output } | Self::Placeholder { output, .. } => [vec![], vec![output]],
            Self::Fingerprint {
                content, output, ..
            } => [
                content.iter_mut().map(|(_, file)| file).collect(),
                vec![output],
            ],
            Self::ModuleId {
                fingerprint,
                output,
                salt,
                ..
            } => [
                vec![fingerprint],
                [output].into_iter().chain(salt).collect(),
            ],
            Self::RelativeText { text, output } => [vec![text], vec![output]],
            Self::RelativePtx { ptx, output, .. } => [vec![ptx], vec![output]],
            Self::Stamp {
                module_id, copies, ..
            } => {
                let mut files = (vec![module_id], vec![]);
                files.extend(copies.iter_mut().map(|(from, to)| (from, to)));
                files.into()
            }
            Self::HostText {
                module_id,
                generated_id,
                text,
                output,
                id_in_output,
                salt,
            } => [
                [module_id, generated_id, text]
                    .into_iter()
                    .chain(salt)
                    .collect(),
                vec![output, id_in_output],
            ],
            Self::Depfile { passes, output, .. } => {
                [passes.iter_mut().collect(), output.iter_mut().collect()]
            }
            Self::FillFatbin {
                object,
                fatbin,
                ids,
                output,
            } => [
                [object, fatbin]
                    .into_iter()
                    .chain(ids.iter_mut().flatten())
                    .collect(),
                vec![output],
            ],
            Self::FinishPtx {
                ptx,
                module_id,
                output,
            } => [vec![ptx, module_id], vec![output]],
            Self::Fatbin { images, output, .. } => [images.iter_mut().collect(), vec![output]],
            Self::FinishModule {
                object,
                module_id,
                fatbin,
                output,
            } => [vec![object, module_id, fatbin], vec![output]],
            Self::Publish {
                staged,
                destination,
                ..
            } => [vec![staged], vec![destination]],
        }
    }
}

/// The form in which a file shows what a unit holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum UnitContent {
    /// Source text, preprocessed or not.
    Text,
    /// The id that cudafe++ made.
    GeneratedId,
    /// The host code that cicc writes to register and launch the kernels.
    Stub,
    Ptx,
    /// The host object that clang writes.
    HostObject,
}

/// How the user's Make rule is to be written.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct DepfileSpec {
    /// The rule's left side, already escaped for Make.
    #[serde(serialize_with = "os_text")]
    pub target: OsString,
    /// Whether system headers are listed, as under `-M` and `-MD` but not `-MM` and `-MMD`.
    pub system_headers: bool,
    /// Where system headers lie, for inputs that are Make rules, which do not mark them.
    #[serde(serialize_with = "serialize_dirs")]
    pub system_dirs: Vec<PathBuf>,
    /// Whether each header gets an empty rule, as under `-MP`.
    pub phony_targets: bool,
}

fn serialize_dirs<S: serde::Serializer>(
    dirs: &[PathBuf],
    serializer: S,
) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(dirs.iter().map(OsText))
}
