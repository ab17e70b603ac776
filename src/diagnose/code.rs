//! The table of finding codes. A released name never changes: users' `--allow` lists hold it.

use std::fmt;
use std::str::FromStr;

use crate::error::Error;
use crate::text::{nearest, serde_as_text};

macro_rules! codes {
    ($($variant:ident $name:literal $description:literal,)*) => {
        /// The stable name of a kind of finding, such as `no-toolkit`.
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

            #[cfg(test)]
            fn description(self) -> &'static str {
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
    CudaVersion "cuda-version" "The selected toolkit does not meet `--cuda`.",
    ComponentMismatch "component-mismatch" "Parts of one toolkit come from different CUDA releases.",
    ComponentMissing "component-missing" "The toolkit lacks a tool, a header or a library that the build needs.",
    PlatformMissing "platform-missing" "The host compiler builds for another processor, and the toolkit has no headers and libraries for it.",
    LockUnmet "lock-unmet" "The selected toolkit is not the one that `cudrive.lock` names.",
    ToolHangs "tool-hangs" "A tool of the toolkit does not answer.",
    UnknownRelease "unknown-release" "The release is not in cudrive's table, so only what its tools say is checked.",
    Quirk "quirk" "A known peculiarity of this toolchain, and what cudrive does about it.",
    RefusedCombination "refused-combination" "This toolkit and this compiler are known not to work together.",

    // The compilers.
    NoCompiler "no-compiler" "nvcc, clang or the host compiler is missing, or cannot compile C++.",
    ClangFrontEnd "clang-front-end" "The toolkit has no nvcc, so clang compiles the device code.",
    HostTooNew "host-too-new" "The host compiler is newer than the toolkit's nvcc accepts.",
    HostSubstituted "host-substituted" "The default gcc is too new for the toolkit, so cudrive takes another compiler.",
    MixedCLibraries "mixed-c-libraries" "`CXX`, or an input of a link, has another C or C++ library than the host compiler.",
    UnsupportedTarget "unsupported-target" "The toolkit cannot build for a GPU target: it is too new, or was dropped.",
    ClangLacksTarget "clang-lacks-target" "The toolkit has a GPU target, but the clang that compiles the device code is too old for it.",
    UnsupportedStandard "unsupported-standard" "The toolkit's nvcc does not know a C++ standard.",
    StandardIgnored "standard-ignored" "The host compiler is too old for a C++ standard, so nvcc ignores `-std`.",
    ProbeFailed "probe-failed" "`check` could not compile and link its small test program, or `doctor` could not compile it with clang.",

    // What builds find around the toolkit.
    StaleVariable "stale-variable" "`CUDA_HOME` or a similar variable names no usable toolkit.",
    ToolkitDisagreement "toolkit-disagreement" "A variable, or the first nvcc on PATH, leads to another toolkit than the selected one.",
    ShadowedToolkit "shadowed-toolkit" "A newer toolkit comes later on PATH than the selected one.",
    SkippedToolkit "skipped-toolkit" "Something that looks like a toolkit cannot be used.",
    UnconventionalLayout "unconventional-layout" "Wheels and conda lack the directory layout that build systems expect, and `cudrive env` is not in effect.",
    TorchMismatch "torch-mismatch" "The active PyTorch was built for another CUDA release.",
    CcacheInFront "ccache-in-front" "ccache wraps nvcc, and can return a stale object.",
    SccacheTooOld "sccache-too-old" "This sccache cannot read what `nvcc --dryrun` prints in this CUDA release.",
    HiddenLibrary "hidden-library" "The loader takes an older copy in place of the toolkit's runtime, or of a library of NVIDIA's wheels.",
    BadTempDir "bad-temp-dir" "`TMPDIR` is missing or read-only, or has a comma in its name.",

    // A shared cache and a farm.
    ServerDown "server-down" "The server of a shared cache or of remote steps cannot be reached, is too slow, or fails.",
    ServerProtocol "server-protocol" "A server speaks another protocol than its URL says.",
    ServerCertificate "server-certificate" "A server's TLS certificate is not trusted, has run out, or is for another name.",
    ServerRefuses "server-refuses" "A server wants other credentials, for reading or for writing.",
    ServerUnfit "server-unfit" "A server answers, but lacks something that cudrive needs, such as uploads, SHA-256 or a worker.",

    // Failed compiles.
    OutOfMemory "out-of-memory" "A tool was killed or ran out of memory.",
    SystemLimit "system-limit" "A tool ran into the system's limit on open files, processes or memory.",
    MissingInput "missing-input" "A file on the command line does not exist.",
    BadArgument "bad-argument" "An option, a value or an input is not one that nvcc takes.",
    UnwritableOutput "unwritable-output" "An output cannot be written.",
    CommandTooLong "command-too-long" "A tool's command line is longer than the system allows.",
    LibcClash "libc-clash" "The C library and the toolkit declare one function differently.",
    NeedsDeviceLink "needs-device-link" "Device code refers to another source file, or `-rdc` objects were linked without a device link.",
    NewerInput "newer-input" "An object or library comes from a newer toolkit than the one that links it.",
    MixedReleases "mixed-releases" "A path on the command line brings in headers, a library or an object of another CUDA release.",
    NeedsSpecificTarget "needs-specific-target" "PTX for a plain target, such as sm_90, has an instruction that only a target such as sm_90a has.",
    LinkTooLarge "too-much-device-code" "A link has so much device code that the host's code and data lie more than 2 GiB apart.",

    // The driver and the GPUs.
    NoDriver "no-driver" "There is no driver or no GPU. Compiling needs neither.",
    DriverMismatch "driver-mismatch" "The driver's library and its kernel module have different versions.",
    HiddenDriver "hidden-driver" "The loader takes a stub or an unfit copy in place of the driver's library, or does not find it.",
    UnsupportedGpu "unsupported-gpu" "The toolkit has no target for an installed GPU.",
    DriverTooOldForGpu "driver-too-old-for-gpu" "The driver is older than the GPUs that a target is for.",
    DriverTooNewForGpu "driver-too-new-for-gpu" "The driver is newer than the last one that supports a GPU.",
    DriverTooOld "driver-too-old" "The driver is too old for any code that this CUDA release builds.",
    DriverTooOldForPtx "driver-too-old-for-ptx" "The driver loads this release's cubins, but cannot compile its PTX.",

    // The time of a build.
    CostlyTarget "costly-target" "One of several GPU targets takes about a third of a build's CPU time, or more.",
    HeavyHeaders "heavy-headers" "Most of a build's time goes into parsing headers, which the clang front end would precompile.",
    OtherCheckout "other-checkout" "Steps ran again although another checkout had stored their results. A base directory would have made them hits.",
    SerialBuild "serial-build" "A build ran one compile at a time, and left cores idle.",
    SlowTail "slow-tail" "One source was still being compiled long after all the others.",
    BuildFailed "build-failed" "The command that `profile` ran has failed or was interrupted.",
    CutTrace "cut-trace" "A trace ends early, as that of a killed build may. Its whole steps are read.",
    NothingTraced "nothing-traced" "No compile of the command that `profile` ran went through cudrive.",

    // Binaries.
    NoKernelImage "no-kernel-image" "A binary holds neither a cubin nor usable PTX for a GPU, or its device link left out a unit there.",
    JitNeeded "jit-needed" "The driver would have to compile or link a binary's code for a GPU, and `--no-jit` forbids that.",
    NothingToLoad "no-device-code" "`inspect` was asked where files load, and all or some of them hold no CUDA kernels or variables.",
    EmptyBinary "empty-binary" "An object, library, cubin, fatbin or wheel inside a directory, archive or wheel has no bytes.",
    UnreadableImage "unreadable-image" "A binary holds device code in a form that `inspect` cannot read, so its report is incomplete.",
    NotDeviceLinked "not-device-linked" "A program or shared library holds `-rdc` code that was never device-linked.",
    ModuleIdCollision "module-id-collision" "Two `-rdc` objects have the same module id, a name that must be unique to each, so they cannot be linked together.",
    TooMuchGrowth "code-growth" "The device code has grown by more than `--max-growth` allows since the baseline, the earlier build that `--baseline` names.",
    NewStackUse "new-stack-use" "A kernel needs more stack than in the baseline, or a new kernel needs some.",
    TargetLost "target-lost" "The baseline has code for a GPU target that the new build, or some of its kernels, lacks.",
    KernelsChanged "kernels-changed" "Kernels were added, are gone or have changed in size since the baseline.",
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

A *finding* is one problem that cudrive reports: an error, a warning or a note, often with a fix. Commands such as `doctor`, `check`, `inspect` and `profile`
list their findings, and a failed compile prints them under the tool's own message. Each has one of the codes below, in brackets.

A code never changes its name. `--allow CODE` turns a code's findings into notes, and `--deny warnings` turns the remaining warnings into errors.
[ci.md](ci.md#exit-status-and-formats) describes the report formats.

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
