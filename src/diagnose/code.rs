//! The table of finding codes. A released name never changes: users' `--allow` lists hold it.

use std::fmt;
use std::str::FromStr;

use crate::cuda::serde_as_text;
use crate::error::{Error, nearest};

macro_rules! codes {
    ($($variant:ident $name:literal $description:literal,)*) => {
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Code {
            $(#[doc = $description] $variant,)*
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$variant),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $name,)*
                }
            }

            pub fn description(self) -> &'static str {
                match self {
                    $(Self::$variant => $description,)*
                }
            }
        }
    };
}

codes! {
    // The toolkit.
    NoToolkit "no-toolkit" "No usable CUDA toolkit was found, or none that meets the setting.",

    // The driver and the GPUs.
    DriverTooOld "driver-too-old" "The driver is too old for any code that this CUDA release builds.",
    DriverTooOldForPtx "driver-too-old-for-ptx" "The driver loads this release's cubins, but cannot compile its PTX.",

    // Binaries.
    NoKernelImage "no-kernel-image" "A binary holds neither a cubin nor usable PTX for a GPU.",
    JitNeeded "jit-needed" "A binary has only PTX for a GPU, and `--no-jit` asks for a cubin.",
    NoDeviceCode "no-device-code" "`inspect` was asked where files load, and they hold no CUDA kernels or variables.",
    NotDeviceLinked "not-device-linked" "A program or shared library holds `-rdc` code that was never device-linked.",
    ModuleIdCollision "module-id-collision" "Two `-rdc` units have one module id, so they cannot be linked together.",
}

impl FromStr for Code {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let named = |code: &&Self| code.name().eq_ignore_ascii_case(text);
        Self::ALL.iter().find(named).copied().ok_or_else(|| {
            let names = Self::ALL.iter().map(|code| code.name());
            Error::new(format!("`{text}` is not a finding code")).fix(format!(
                "did you mean `{}`?",
                nearest(text, names).unwrap_or_default()
            ))
        })
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

serde_as_text!(Code);

#[cfg(test)]
mod tests {
    use super::*;

    const INTRODUCTION: &str = "\
# Finding codes

<!-- Generated from src/diagnose/code.rs; `CUDRIVE_BLESS=1 cargo test` rewrites it. -->

`doctor`, `check` and `inspect` report findings, and a failed compile prints them under the tool's
own text. A code never changes its name. `--allow CODE` turns a code's findings into notes, and
`--deny warnings` turns the remaining warnings into errors. [ci.md](ci.md) describes the formats.

| Code | Meaning |
|---|---|
";

    #[test]
    fn the_page_of_codes_is_current() {
        let row = |code: &Code| format!("| `{code}` | {} |\n", code.description());
        let page = INTRODUCTION.to_owned() + &Code::ALL.iter().map(row).collect::<String>();
        crate::generated::assert_current("docs/findings.md", &page);
    }

    #[test]
    fn each_name_is_kebab_case_and_reads_back_as_its_own_code() {
        for &code in Code::ALL {
            let kebab = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
            assert!(code.name().chars().all(kebab), "{code}");
            assert_eq!(code.name().to_uppercase().parse(), Ok(code));
        }
    }

    #[test]
    fn a_mistyped_code_gets_the_nearest_one() {
        let error = "no-tolkit".parse::<Code>().unwrap_err();
        assert_eq!(error.fix.unwrap(), "did you mean `no-toolkit`?");
    }
}
