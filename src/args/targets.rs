//! The GPU targets that `-arch`, `-code` and `-gencode` ask for.
//!
//! Nothing is refused here. Under the nvidia front end only nvcc may do that, in its own words.

use std::ffi::OsStr;
use std::fmt;

use super::item::ItemList;
use super::table::Opt;
use crate::cuda::{ListEntry, Target};

/// One value of `-arch` or `-code`, or of those keys in a `-gencode`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum TargetName {
    /// `sm_80`: machine code.
    Real(Target),
    /// `compute_80`: PTX.
    Virtual(Target),
    /// `lto_80`: code for the link-time optimiser.
    Lto(Target),
    /// The GPUs of this machine.
    Native,
    All,
    AllMajor,
    /// Text that is none of these, as it was given.
    Invalid(String),
}

impl TargetName {
    fn read(text: &str) -> Self {
        let numbered = text
            .split_once('_')
            .and_then(|(prefix, bare)| Some((prefix, Target::from_bare(bare)?)));
        match (text, numbered) {
            (_, Some(("sm", target))) => Self::Real(target),
            (_, Some(("compute", target))) => Self::Virtual(target),
            (_, Some(("lto", target))) => Self::Lto(target),
            ("native", _) => Self::Native,
            ("all", _) => Self::All,
            ("all-major", _) => Self::AllMajor,
            _ => Self::Invalid(text.to_owned()),
        }
    }

    /// Reads a name that may carry the brackets and quotes of a list.
    fn read_listed(text: &str) -> Self {
        Self::read(text.trim_matches(['[', ']', '"', '\\', ' ']))
    }

    fn read_list(text: &str) -> Vec<Self> {
        text.split(',').map(Self::read_listed).collect()
    }

    /// The target of an `sm_` or a `compute_` name.
    pub fn target(&self) -> Option<Target> {
        match self {
            Self::Real(target) | Self::Virtual(target) => Some(*target),
            _ => None,
        }
    }
}

/// The name as nvcc takes it.
impl fmt::Display for TargetName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Real(target) => write!(f, "{target}"),
            Self::Virtual(target) => write!(f, "compute_{}", target.bare()),
            Self::Lto(target) => write!(f, "lto_{}", target.bare()),
            Self::Native => f.write_str("native"),
            Self::All => f.write_str("all"),
            Self::AllMajor => f.write_str("all-major"),
            Self::Invalid(text) => f.write_str(text),
        }
    }
}

/// One `-gencode` option.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Gencode {
    /// The code to make from the PTX for `arch`.
    Codes {
        arch: TargetName,
        codes: Vec<TargetName>,
    },
    /// A value that names no arch and code, as it was given.
    Invalid(String),
}

impl Gencode {
    /// Reads `arch=compute_80,code=[sm_80,compute_80]`, with its keys in either order.
    fn read(text: &str) -> Self {
        let arch_first = || text.strip_prefix("arch=")?.split_once(",code=");
        let code_first = || {
            let (codes, arch) = text.strip_prefix("code=")?.split_once(",arch=")?;
            Some((arch, codes))
        };
        match arch_first().or_else(code_first) {
            Some((arch, codes)) => Self::Codes {
                arch: TargetName::read_listed(arch),
                codes: TargetName::read_list(codes),
            },
            None => Self::Invalid(text.to_owned()),
        }
    }

    /// The option that makes the entry's cubin, its PTX, or both.
    pub fn for_entry(entry: ListEntry) -> Self {
        let arch = TargetName::Virtual(entry.target);
        let cubin = entry.cubin.then_some(TargetName::Real(entry.target));
        let ptx = (entry.ptx || !entry.cubin).then(|| arch.clone());
        let codes = cubin.into_iter().chain(ptx).collect();
        Self::Codes { arch, codes }
    }

    /// The option that makes code for the link-time optimiser.
    pub fn for_lto(target: Target) -> Self {
        Self::Codes {
            arch: TargetName::Virtual(target),
            codes: vec![TargetName::Lto(target)],
        }
    }
}

/// The option's value as nvcc takes it.
impl fmt::Display for Gencode {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Codes { arch, codes } => match codes.as_slice() {
                [code] => write!(f, "arch={arch},code={code}"),
                _ => write!(f, "arch={arch},code=[{}]", crate::text::joined(codes, ",")),
            },
            Self::Invalid(text) => f.write_str(text),
        }
    }
}

/// All that a call says about GPU targets.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TargetRequest {
    /// The last `-arch`.
    pub arch: Option<TargetName>,
    /// The items of every `-code`.
    pub codes: Vec<TargetName>,
    pub gencodes: Vec<Gencode>,
}

impl TargetRequest {
    pub(super) fn of(items: &ItemList) -> Self {
        let codes = items.list(Opt::Code).into_iter();
        let codes: Vec<_> = codes
            .flat_map(|list| TargetName::read_list(&list.to_string_lossy()))
            .collect();
        let read_arch = match codes.is_empty() {
            true => TargetName::read,
            false => TargetName::read_listed,
        };
        let gencodes = items.values(Opt::Gencode).map(OsStr::to_string_lossy);
        Self {
            arch: (items.value(Opt::Arch)).map(|arch| read_arch(&arch.to_string_lossy())),
            codes,
            gencodes: gencodes.map(|text| Gencode::read(&text)).collect(),
        }
    }

    pub fn is_native(&self) -> bool {
        self.arch == Some(TargetName::Native)
    }

    /// Every target that has an `sm_` or a `compute_` name in the call.
    pub fn named(&self) -> impl Iterator<Item = Target> {
        let in_gencodes = self.gencodes.iter().filter_map(|gencode| match gencode {
            Gencode::Codes { arch, codes } => Some(std::iter::once(arch).chain(codes)),
            Gencode::Invalid(_) => None,
        });
        let names = self.arch.iter().chain(&self.codes);
        (names.chain(in_gencodes.flatten())).filter_map(TargetName::target)
    }
}

#[test]
fn a_gencode_is_read_in_any_form_and_written_in_one() {
    for (given, written) in [
        (
            "arch=compute_90a,code=[sm_90a]",
            "arch=compute_90a,code=sm_90a",
        ),
        (
            "code=\"lto_86,compute_80\",arch=compute_80",
            "arch=compute_80,code=[lto_86,compute_80]",
        ),
        ("arch=sm_8,code=", "arch=sm_8,code="),
    ] {
        let gencode = Gencode::read(given);
        assert!(matches!(gencode, Gencode::Codes { .. }), "{given}");
        assert_eq!(gencode.to_string(), written);
    }
    assert_eq!(Gencode::read("arch=x"), Gencode::Invalid("arch=x".into()));
}
