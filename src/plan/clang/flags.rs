//! nvcc's options as the flags of clang and of the host compiler.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use super::options::{self, DeviceDebug, WARNING_KINDS, glued, those_that_hold};
use super::{Images, Setup};
use crate::args::{InputKind, Invocation, Item, Opt};
use crate::cuda::{Effect, Target, Variant};
use crate::error::Result;

/// Host flags that the device passes do not get: nvcc gives them only to the preprocessor there.
/// All others reach both sides, since a flag such as `-fshort-enums` changes shared layouts.
const HOST_ONLY: &[&str] = &[
    "-O",
    "-g",
    "-pg",
    "-v",
    "-M",
    "-Wp,-M",
    "--coverage",
    "-coverage",
    "-save-temps",
    "--save-temps",
    "-fassociative-math",
    "-fcf-protection",
    "-fcx-",
    "-fdenormal-",
    "-ffast-math",
    "-ffinite-math",
    "-ffp-",
    "-finstrument-",
    "-flto",
    "-fmath-errno",
    "-fno-inline",
    "-fno-signed-zeros",
    "-fprofile-",
    "-freciprocal-math",
    "-frounding-math",
    "-fsanitize",
    "-fsave-optimization-record",
    "-fstack-",
    "-ftest-coverage",
    "-ftime-trace",
    "-ftrap",
    "-funsafe-math",
    "-fxray-",
];

/// Those of them that take the next word.
const HOST_ONLY_WITH_VALUE: &[&str] = &["-MF", "-MT", "-MQ"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Host,
    Device,
}

/// The flags with which an editor's clang reads a source: CUDA as the host's pass does, which sees
/// the device's code too. What a compile would refuse is no obstacle to reading.
pub fn editor_flags(call: &Invocation, setup: &Setup, kind: InputKind) -> Result<Vec<OsString>> {
    let asked = Images::asked(call, &setup.targets, setup.default_target);
    let images = asked
        .or_else(|_| Images::asked(&Invocation::default(), &setup.targets, setup.default_target))?;
    let (clang, wanted) = (setup.clang_release(), images.first_arch());
    let arch = Some(wanted).filter(|&arch| clang.has(arch));
    let arch = arch.or(clang.stand_in(wanted)).unwrap_or(wanted);
    let flags = Flags {
        call,
        setup,
        images: &images,
    };
    Ok(match kind {
        InputKind::Cuda => [
            flags.language(Side::Host, arch),
            vec!["-D__CUDRIVE_EDITOR__".into()],
        ]
        .concat(),
        _ => [flags.plain(kind == InputKind::Cxx), flags.warnings()].concat(),
    })
}

pub struct Flags<'a> {
    pub call: &'a Invocation,
    pub setup: &'a Setup<'a>,
    pub images: &'a Images,
}

/// What `--use_fast_math` and the four options under it come to.
struct Math {
    fast: bool,
    flush_to_zero: bool,
    precise_division: bool,
    precise_root: bool,
}

impl Math {
    fn of(call: &Invocation) -> Self {
        let fast = call.has(Opt::FastMath);
        Self {
            fast,
            flush_to_zero: call.boolean(Opt::Ftz).unwrap_or(fast),
            precise_division: call.boolean(Opt::PrecDiv).unwrap_or(!fast),
            precise_root: call.boolean(Opt::PrecSqrt).unwrap_or(!fast),
        }
    }
}

impl Flags<'_> {
    /// All that decides how clang reads a CUDA source on one side.
    pub fn language(&self, side: Side, arch: Target) -> Vec<OsString> {
        let mut flags = self.toolkit(side, arch);
        flags.extend(self.quirks(side, arch));
        flags.push(glued("-std=", self.standard()));
        flags.extend(self.cxx_library());
        flags.extend(self.warnings());
        flags.extend(self.cuda_macros(side, arch));
        let mut host_words = options::host_words(self.call);
        if side == Side::Device {
            host_words = shared_with_device(host_words);
        }
        flags.extend(host_words);
        flags.extend(self.dialect());
        flags.extend(self.preprocessor(true));
        flags
    }

    /// The flags of the host compiler for a source that is not CUDA. They are nvcc's.
    pub fn plain(&self, is_cxx: bool) -> Vec<OsString> {
        let mut flags = vec!["-D__NVCC__".into()];
        flags.extend(self.version_macros());
        flags.extend(options::host_words(self.call));
        flags.extend(self.host_code());
        if is_cxx {
            flags.extend(self.call.value(Opt::Std).map(|std| glued("-std=", std)));
            flags.extend(self.dialect());
        }
        flags.extend(self.preprocessor(false));
        flags
    }

    /// How host code is generated.
    pub fn host_code(&self) -> Vec<OsString> {
        let call = self.call;
        let level = call
            .value(Opt::Optimize)
            .map(|level| match level.as_bytes() {
                [b'0'..=b'2'] => glued("-O", level),
                _ => "-O3".into(),
            });
        let switches = those_that_hold([
            (call.has(Opt::Debug), "-g"),
            (call.has(Opt::Profile), "-pg"),
            (call.has(Opt::NoWarnings), "-w"),
        ]);
        level.into_iter().chain(switches).collect()
    }

    /// How PTX is generated. Unlike clang, nvcc optimises it unless `-G` is given.
    pub fn device_code(&self) -> Vec<OsString> {
        let math = Math::of(self.call);
        let mut flags = match DeviceDebug::of(self.call) {
            DeviceDebug::None => vec!["-O3"],
            DeviceDebug::Lines => vec!["-O3", "-gline-directives-only"],
            DeviceDebug::Full => vec!["-O0", "-g", "--cuda-noopt-device-debug"],
        };
        if self.call.boolean(Opt::Fmad) == Some(false) {
            flags.extend(["-Xclang", "-ffp-contract=off"]);
        }
        if math.flush_to_zero {
            flags.push("-fcuda-flush-denormals-to-zero");
        }
        match (math.precise_division, math.fast) {
            (true, _) => {}
            (false, true) => flags.extend(["-mllvm", "-nvptx-prec-divf32=0"]),
            (false, false) => flags.extend(["-mllvm", "-nvptx-prec-divf32=1"]),
        }
        if !math.precise_root {
            flags.extend(["-mllvm", "-nvptx-prec-sqrtf32=0"]);
        } else if self.setup.clang_release().can_tell_libdevice() {
            flags.extend(["-mllvm", "-nvvm-reflect-add=__CUDA_PREC_SQRT=1"]);
        }
        flags.into_iter().map(OsString::from).collect()
    }

    /// What clang would otherwise detect for itself, and get wrong on a toolkit newer than it is.
    fn toolkit(&self, side: Side, arch: Target) -> Vec<OsString> {
        let (clang, release) = (self.setup.clang_release(), self.setup.release());
        let mut flags = vec![
            "-x".into(),
            "cuda".into(),
            match side {
                Side::Host => "--cuda-host-only".into(),
                Side::Device => "--cuda-device-only".into(),
            },
            format!("--cuda-gpu-arch={arch}").into(),
            glued("--cuda-path=", &self.setup.view.root),
            "--no-cuda-version-check".into(),
            "-nocudalib".into(),
        ];
        if let Some(runtime) = clang.runtime_for(release) {
            let version = format!("-target-sdk-version={runtime}");
            flags.extend(["-Xclang".into(), version.into()]);
        }
        if let Some(ptx) = clang.ptx_for(release).filter(|_| side == Side::Device) {
            let feature = format!("+ptx{}{}", ptx.major, ptx.minor);
            if clang.has_feature_option() {
                flags.push(glued("--cuda-feature=", feature));
            } else {
                flags.extend(["-Xclang", "-target-feature", "-Xclang", &feature].map(Into::into));
            }
        }
        flags.extend(self.call.is_rdc().then(|| "-fgpu-rdc".into()));
        flags
    }

    fn quirks(&self, side: Side, arch: Target) -> impl Iterator<Item = OsString> {
        let quirks = self.setup.toolchain.quirks.iter();
        let effects = quirks.filter(move |it| it.covers(arch));
        let flags = effects
            .flat_map(|quirk| quirk.effects)
            .flat_map(move |it| match it {
                Effect::Flags(flags) => *flags,
                Effect::DeviceFlags(flags) if side == Side::Device => flags,
                _ => &[],
            });
        flags.map(OsString::from)
    }

    /// Without `-std`, nvcc has the host compiler's default, and older clangs have an older one.
    fn standard(&self) -> &OsStr {
        match self.call.value(Opt::Std) {
            Some(named) if named == "c++23" => "c++2b".as_ref(),
            Some(named) => named,
            None if self.setup.release().major < 11 => "gnu++14".as_ref(),
            None => "gnu++17".as_ref(),
        }
    }

    /// The library that the linker will link. clang would take the newest that is installed.
    fn cxx_library(&self) -> Vec<OsString> {
        let words = options::host_words(self.call);
        let is_named = self.call.has(Opt::Stdlib)
            || (words.iter()).any(|word| word.as_bytes().starts_with(b"-stdlib"));
        let can_choose = !is_named && self.setup.clang_release().has_library_option();
        let dirs = self.setup.toolchain.host.cxx_library_dirs();
        dirs.filter(|_| can_choose)
            .flat_map(|dir| ["-stdlib++-isystem".into(), dir.into()])
            .collect()
    }

    fn warnings(&self) -> Vec<OsString> {
        let call = self.call;
        // Host flags are written for gcc, and for the link too.
        let mut flags = Vec::from_iter(those_that_hold([
            (true, "-Qunused-arguments"),
            (true, "-Wno-unknown-warning-option"),
            (true, "-Wno-ignored-optimization-argument"),
            (true, "-Wno-unknown-cuda-version"),
            (call.has(Opt::NoWarnings), "-w"),
            (call.has(Opt::Wreorder), "-Wreorder"),
            (call.has(Opt::Wconversion), "-Wconversion"),
            (
                call.has(Opt::WnoDeprecatedDeclarations),
                "-Wno-deprecated-declarations",
            ),
        ]));
        let errors = call.list(Opt::Werror);
        let asked = WARNING_KINDS
            .iter()
            .filter(|(kind, _)| errors.iter().any(|asked| asked == kind));
        flags.extend(asked.filter_map(|(_, flag)| flag.map(OsString::from)));
        for (opt, flag) in [
            (Opt::MaxErrors, "-ferror-limit="),
            (Opt::TemplateBacktraceLimit, "-ftemplate-backtrace-limit="),
        ] {
            flags.extend(call.value(opt).map(|value| glued(flag, value)));
        }
        flags
    }

    /// C++ options that every C++ compiler spells alike.
    fn dialect(&self) -> Vec<OsString> {
        let call = self.call;
        let valued = [
            (Opt::Stdlib, "-stdlib="),
            (Opt::TemplateDepth, "-ftemplate-depth="),
        ];
        valued
            .into_iter()
            .filter_map(|(opt, flag)| Some(glued(flag, call.value(opt)?)))
            .chain(those_that_hold([(
                call.has(Opt::NoExceptions),
                "-fno-exceptions",
            )]))
            .collect()
    }

    fn version_macros(&self) -> Vec<OsString> {
        let version = self.setup.toolchain.toolkit.version;
        let (major, minor) = (version.release.major, version.release.minor);
        let stream = self.call.value(Opt::DefaultStream);
        [
            format!("-D__CUDACC_VER_MAJOR__={major}"),
            format!("-D__CUDACC_VER_MINOR__={minor}"),
            format!("-D__CUDACC_VER_BUILD__={}", version.patch.unwrap_or(0)),
            format!("-D__CUDA_API_VER_MAJOR__={major}"),
            format!("-D__CUDA_API_VER_MINOR__={minor}"),
            // clang 22 defines it, with the one target of the pass.
            "-U__CUDA_ARCH_LIST__".to_owned(),
            format!("-D__CUDA_ARCH_LIST__={}", self.images.arch_list()),
        ]
        .into_iter()
        .map(OsString::from)
        .chain(those_that_hold([
            (self.call.is_rdc(), "-D__CUDACC_RDC__"),
            (
                stream.is_some_and(|stream| stream == "per-thread"),
                "-DCUDA_API_PER_THREAD_DEFAULT_STREAM=1",
            ),
        ]))
        .collect()
    }

    /// nvcc's macros for a CUDA source, and those that the quirks' headers read.
    fn cuda_macros(&self, side: Side, arch: Target) -> Vec<OsString> {
        let (call, math, release) = (self.call, Math::of(self.call), self.setup.release());
        let on_device = side == Side::Device;
        let mut flags = self.version_macros();
        let cuda_h = release.major * 1000 + release.minor * 10;
        flags.push(format!("-DCUDA_VERSION={cuda_h}").into());
        let lambdas = call.has(Opt::ExtendedLambda) || call.has(Opt::ExptExtendedLambda);
        let relaxed = call.has(Opt::RelaxedConstexpr);
        flags.extend(those_that_hold([
            (lambdas, "-D__CUDACC_EXTENDED_LAMBDA__"),
            (relaxed, "-D__CUDACC_RELAXED_CONSTEXPR__"),
            (call.has(Opt::DeviceDebug), "-D__CUDACC_DEBUG__"),
            (on_device && math.fast, "-D__CUDRIVE_FAST_MATH__"),
            (on_device && math.flush_to_zero, "-D__CUDRIVE_FTZ__"),
            (
                on_device && !math.precise_root,
                "-D__CUDRIVE_APPROXIMATE_SQRT__",
            ),
        ]));
        let variants: &[&str] = match arch.variant {
            _ if !on_device || (release.major, release.minor) < (12, 9) => &[],
            Variant::Plain => &[],
            Variant::Family => &["FAMILY_SPECIFIC"],
            Variant::Specific => &["SPECIFIC", "FAMILY_SPECIFIC"],
        };
        let define = |name| format!("-D__CUDA_ARCH_{name}__={}0", arch.number).into();
        flags.extend(variants.iter().map(define));
        flags
    }

    /// Search paths, macros and forced headers, in nvcc's order.
    fn preprocessor(&self, with_quirks: bool) -> Vec<OsString> {
        let (call, view) = (self.call, self.setup.view);
        let mut flags = Vec::new();
        let mut add = |flag: &str, values: Vec<OsString>| {
            flags.extend(values.into_iter().flat_map(|value| [flag.into(), value]));
        };
        let quirks = |dir: Option<&std::path::Path>| {
            Vec::from_iter(dir.filter(|_| with_quirks).map(OsString::from))
        };
        add("-I", options::unquoted(call, Opt::Include));
        add("-isystem", quirks(view.include_first()));
        add("-isystem", vec![view.include().into()]);
        add("-isystem", options::unquoted(call, Opt::SystemInclude));
        add("-isystem", self.setup.cccl.iter().map(Into::into).collect());
        add("-idirafter", quirks(view.include_last()));
        add("-include", options::unquoted(call, Opt::PreInclude));
        flags.extend(user_macros(call));
        flags
    }
}

/// `-D` and `-U`, whose order matters.
fn user_macros(call: &Invocation) -> impl Iterator<Item = OsString> {
    call.items().iter().flat_map(|item| {
        let (opt, flag) = match item {
            Item::Option {
                opt: Opt::Define, ..
            } => (Opt::Define, "-D"),
            Item::Option {
                opt: Opt::Undefine, ..
            } => (Opt::Undefine, "-U"),
            _ => return Vec::new(),
        };
        let names = Invocation::new(vec![item.clone()]).list(opt);
        names.iter().map(|name| glued(flag, name)).collect()
    })
}

/// The host pass reads the device's code too, so it alone gets the host's extra warnings.
fn shared_with_device(words: Vec<OsString>) -> Vec<OsString> {
    let mut is_value = false;
    let is_shared = |word: &OsString| {
        let starts = |prefix: &&str| word.as_bytes().starts_with(prefix.as_bytes());
        let warns = starts(&"-W") && !["-Wno-", "-Wp,"].iter().any(starts);
        let takes_value = HOST_ONLY_WITH_VALUE.iter().any(|flag| word == flag);
        !std::mem::replace(&mut is_value, takes_value) && !warns && !HOST_ONLY.iter().any(starts)
    };
    words.into_iter().filter(is_shared).collect()
}
