//! Every option of nvcc 12.0 to 13.5. The parser, the help, the man page and the compatibility
//! page all read this table.

use std::fmt;

use self::OnClang::{Harmless, Refused, Translated};
use super::takes::Takes::{self, Boolean, Choice, List, Nothing, Value};

/// What an option means under the clang front end.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum OnClang {
    Translated,
    /// Accepted, and without effect on what the program does.
    Harmless,
    Refused(&'static str),
}

/// One row of the table.
#[derive(Debug)]
pub struct OptionSpec {
    pub opt: Opt,
    pub group: &'static str,
    /// The name after two dashes.
    pub long: &'static str,
    /// The name after one dash; empty if there is none.
    pub short: &'static str,
    pub takes: Takes,
    pub on_clang: OnClang,
    pub help: &'static str,
}

/// Makes [`Opt`] and [`SPECS`] from the same rows.
macro_rules! options {
    ($($group:literal { $($opt:ident: $long:literal, $short:literal, $takes:expr, $on_clang:expr, $help:literal;)* })*) => {
        /// An option of nvcc.
        #[derive(Debug, Clone, Copy, PartialEq, Eq)]
        pub enum Opt { $($($opt,)*)* }

        /// The rows, in the order of `Opt`.
        pub static SPECS: &[OptionSpec] = &[$($(OptionSpec {
            opt: Opt::$opt,
            group: $group,
            long: $long,
            short: $short,
            takes: $takes,
            on_clang: $on_clang,
            help: $help,
        },)*)*];
    };
}

options! {
    "What to make" {
        Cuda: "cuda", "cuda", Nothing, Refused("clang has no stage that turns CUDA into plain C++"),
            "Translate each .cu file to plain C++ that holds its device code.";
        Cubin: "cubin", "cubin", Nothing, Translated,
            "Make a cubin of each input, and no host code.";
        Fatbin: "fatbin", "fatbin", Nothing, Translated,
            "Make a fatbin of each input, and no host code.";
        Ptx: "ptx", "ptx", Nothing, Translated,
            "Make PTX of each input, and no host code.";
        OptixIr: "optix-ir", "optix-ir", Nothing, Refused("only cicc writes OptiX IR"),
            "Make OptiX IR of each input.";
        Ltoir: "ltoir", "ltoir", Nothing, Refused("only cicc writes LTO IR"),
            "Make LTO IR of each input.";
        Tilebc: "tilebc", "tilebc", Nothing, Refused("clang has no tile compiler"),
            "Make tile bytecode of each input.";
        Tilecubin: "tilecubin", "tilecubin", Nothing, Refused("clang has no tile compiler"),
            "Make a cubin of each input's tile code.";
        Tilefatbin: "tilefatbin", "tilefatbin", Nothing, Refused("clang has no tile compiler"),
            "Make a fatbin of each input's tile code.";
        Preprocess: "preprocess", "E", Nothing, Translated,
            "Only preprocess, as the first target's device pass does.";
        Deps: "generate-dependencies", "M", Nothing, Translated,
            "Only list the headers that each input reads, as a Make rule.";
        UserDeps: "generate-nonsystem-dependencies", "MM", Nothing, Translated,
            "As -M, without system headers.";
        DepsWithCompile: "generate-dependencies-with-compile", "MD", Nothing, Translated,
            "Compile, and write the Make rule to a .d file.";
        UserDepsWithCompile: "generate-nonsystem-dependencies-with-compile", "MMD", Nothing, Translated,
            "As -MD, without system headers.";
        Compile: "compile", "c", Nothing, Translated,
            "Make an object of each input.";
        DeviceC: "device-c", "dc", Nothing, Translated,
            "As -c -rdc=true.";
        DeviceW: "device-w", "dw", Nothing, Translated,
            "As -c -rdc=false.";
        DeviceLink: "device-link", "dlink", Nothing, Translated,
            "Link relocatable device code into one object for the host linker.";
        Link: "link", "link", Nothing, Translated,
            "Compile and link. This is the default.";
        Lib: "lib", "lib", Nothing, Translated,
            "Compile into a static library.";
        Run: "run", "run", Nothing, Translated,
            "Compile, link and run.";
        Shared: "shared", "shared", Nothing, Translated,
            "Link a shared library.";
        RelocatableLink: "relocatable-link", "r", Nothing, Refused("it needs nvcc's partial device link"),
            "Link into one relocatable object.";
        HostRelocatableLink: "host-relocatable-link", "", Nothing, Refused("it needs nvcc's partial device link"),
            "The name of --relocatable-link before CUDA 13.";
        CleanTargets: "clean-targets", "clean", Nothing, Refused("only nvcc knows what it would have made"),
            "Delete what the command would make.";
    }
    "Files and paths" {
        Output: "output-file", "o", Value("FILE"), Translated,
            "The output. With several inputs, only for a link.";
        OutputDir: "output-directory", "odir", Value("DIR"), Translated,
            "Where outputs go when -o is not given.";
        Language: "x", "x", Choice(&["c", "c++", "cu"]), Translated,
            "The language of every input, whatever its suffix.";
        DepFile: "dependency-output", "MF", Value("FILE"), Translated,
            "Where the Make rule goes.";
        DepTarget: "dependency-target-name", "MT", Value("TARGET"), Translated,
            "The Make rule's target.";
        DepPhony: "generate-dependency-targets", "MP", Nothing, Translated,
            "Add an empty rule for each header.";
        PreInclude: "pre-include", "include", List("FILE"), Translated,
            "Headers to include before each source.";
        Define: "define-macro", "D", List("MACRO"), Translated,
            "Macros to define.";
        Undefine: "undefine-macro", "U", List("MACRO"), Translated,
            "Macros to undefine.";
        Include: "include-path", "I", List("DIR"), Translated,
            "Directories to search for headers.";
        SystemInclude: "system-include", "isystem", List("DIR"), Translated,
            "Directories to search for system headers.";
        Library: "library", "l", List("NAME"), Translated,
            "Libraries to link.";
        LibraryPath: "library-path", "L", List("DIR"), Translated,
            "Directories to search for libraries.";
        Ccbin: "compiler-bindir", "ccbin", Value("PATH"), Translated,
            "The host compiler, or its directory.";
        AllowUnsupportedCompiler: "allow-unsupported-compiler", "allow-unsupported-compiler", Nothing, Harmless,
            "Skip the toolkit's check of the host compiler's version.";
        Archiver: "archiver-binary", "arbin", Value("PATH"), Translated,
            "The archiver for -lib.";
        Cudart: "cudart", "cudart", Choice(&["none", "shared", "static"]), Translated,
            "Which CUDA runtime to link.";
        Cudadevrt: "cudadevrt", "cudadevrt", Choice(&["none", "static"]), Translated,
            "Whether to link the device runtime.";
        LibdeviceDir: "libdevice-directory", "ldir", Value("DIR"), Translated,
            "The directory that holds libdevice.";
        TargetDir: "target-directory", "target-dir", Value("NAME"), Refused("it selects a cross-compilation tree in nvcc's profile"),
            "The toolkit's subdirectory of targets/ to use.";
        OptionsFile: "options-file", "optf", List("FILE"), Translated,
            "Read more options from these files.";
    }
    "Targets" {
        Arch: "gpu-architecture", "arch", Value("ARCH"), Translated,
            "The target: sm_NN, compute_NN, all, all-major or native.";
        Code: "gpu-code", "code", List("CODE"), Translated,
            "The images to embed for a virtual -arch.";
        Gencode: "generate-code", "gencode", List("SPEC"), Translated,
            "One more target, as arch=compute_NN,code=CODE.";
        ListGpuCode: "list-gpu-code", "code-ls", Nothing, Translated,
            "Print the toolkit's real targets.";
        ListGpuArch: "list-gpu-arch", "arch-ls", Nothing, Translated,
            "Print the toolkit's virtual targets.";
    }
    "Language" {
        Std: "std", "std", Choice(&["c++03", "c++11", "c++14", "c++17", "c++20", "c++23"]), Translated,
            "The C++ standard.";
        Stdlib: "stdlib", "stdlib", Choice(&["libc++", "libstdc++"]), Translated,
            "The C++ library.";
        Machine: "machine", "m", Value("BITS"), Harmless,
            "The pointer width, which is 64.";
        M64: "m64", "m64", Nothing, Harmless,
            "As -m 64.";
        NoExceptions: "no-exceptions", "noeh", Nothing, Translated,
            "Turn exceptions off in host code.";
        TemplateDepth: "ftemplate-depth", "ftemplate-depth", Value("N"), Translated,
            "How deep templates may instantiate.";
        TemplateBacktraceLimit: "ftemplate-backtrace-limit", "ftemplate-backtrace-limit", Value("N"), Translated,
            "How many instantiations a message shows.";
        RelaxedConstexpr: "expt-relaxed-constexpr", "expt-relaxed-constexpr", Nothing, Translated,
            "Let each side call the other's constexpr functions.";
        ExtendedLambda: "extended-lambda", "extended-lambda", Nothing, Translated,
            "Allow __device__ on lambdas in host code.";
        ExptExtendedLambda: "expt-extended-lambda", "expt-extended-lambda", Nothing, Translated,
            "As --extended-lambda.";
        NoHdInitializerList: "no-host-device-initializer-list", "nohdinitlist", Nothing, Harmless,
            "Keep std::initializer_list out of device code.";
        NoHdMoveForward: "no-host-device-move-forward", "nohdmoveforward", Nothing, Harmless,
            "Keep std::move and std::forward out of device code.";
        DefaultStream: "default-stream", "default-stream", Choice(&["legacy", "null", "per-thread"]), Translated,
            "What the default stream is.";
        Restrict: "restrict", "restrict", Nothing, Harmless,
            "Take every pointer parameter of a kernel as __restrict__.";
        StaticTemplateStub: "static-global-template-stub", "static-global-template-stub", Boolean, Refused("clang shares the stub of a template kernel between files"),
            "Whether a template kernel's host stub is local to its file.";
        HiddenDeviceEntities: "device-entity-has-hidden-visibility", "device-entity-has-hidden-visibility", Boolean, Refused("clang hides them only with all else, under -Xcompiler -fvisibility=hidden"),
            "Whether kernels and device variables are hidden in a shared library.";
        Utf8: "utf-8", "utf-8", Nothing, Harmless,
            "Read sources as UTF-8, as Linux does anyway.";
        EnableTile: "enable-tile", "enable-tile", Nothing, Refused("clang has no tile compiler"),
            "Compile tile code as well.";
        TileOnly: "tile-only", "tile-only", Nothing, Refused("clang has no tile compiler"),
            "Compile only tile code.";
        TilePreview: "tile-preview", "tile-preview", Value("MODE"), Refused("clang has no tile compiler"),
            "Turn on a preview feature of tile code.";
        SimtOnly: "simt-only", "simt-only", Nothing, Harmless,
            "Pass over tile code.";
    }
    "Code generation" {
        Optimize: "optimize", "O", Value("LEVEL"), Translated,
            "The optimisation level of host code.";
        Debug: "debug", "g", Nothing, Translated,
            "Debug information for host code.";
        DeviceDebug: "device-debug", "G", Nothing, Translated,
            "Debug information for device code, which is then not optimised.";
        LineInfo: "generate-line-info", "lineinfo", Nothing, Translated,
            "Line numbers for device code.";
        Dopt: "dopt", "dopt", Choice(&["on"]), Translated,
            "Optimise device code even under -G.";
        Profile: "profile", "pg", Nothing, Translated,
            "Instrument host code for gprof.";
        FastCompile: "Ofast-compile", "Ofc", Choice(&["0", "min", "mid", "max"]), Translated,
            "Give up device optimisations for a faster compile.";
        Rdc: "relocatable-device-code", "rdc", Boolean, Translated,
            "Whether device code is linked later, across files.";
        NoDeviceLink: "no-device-link", "nodlink", Nothing, Translated,
            "Skip the device link in a link.";
        Dlto: "dlink-time-opt", "dlto", Nothing, Refused("only cicc writes LTO IR"),
            "Optimise device code across files when it is linked.";
        Lto: "lto", "lto", Nothing, Refused("only cicc writes LTO IR"),
            "As -dlto.";
        GenOptLto: "gen-opt-lto", "gen-opt-lto", Nothing, Refused("only cicc writes LTO IR"),
            "Optimise before writing LTO IR.";
        ExtensibleWholeProgram: "extensible-whole-program", "ewp", Nothing, Refused("clang has no such mode"),
            "Whole-program device code that may call the device runtime.";
        RelocatablePtx: "relocatable-ptx", "reloc-ptx", Nothing, Refused("it needs nvcc's device link"),
            "Keep PTX from relocatable inputs in a device link's result.";
        Entries: "entries", "e", List("KERNEL"), Translated,
            "Generate code only for these kernels, by mangled name.";
        MaxRegCount: "maxrregcount", "maxrregcount", Value("N"), Translated,
            "The most registers that a device function may use.";
        FastMath: "use_fast_math", "use_fast_math", Nothing, Translated,
            "Fast intrinsics, with -ftz=true -prec-div=false -prec-sqrt=false -fmad=true.";
        Ftz: "ftz", "ftz", Boolean, Translated,
            "Whether single-precision denormals become zero.";
        PrecDiv: "prec-div", "prec-div", Boolean, Translated,
            "Whether single-precision division rounds as IEEE 754 says.";
        PrecSqrt: "prec-sqrt", "prec-sqrt", Boolean, Translated,
            "Whether single-precision square roots round as IEEE 754 says.";
        Fmad: "fmad", "fmad", Boolean, Translated,
            "Whether a multiply and an add may fuse.";
        ExtraVectorization: "extra-device-vectorization", "extra-device-vectorization", Nothing, Harmless,
            "Vectorise device code harder.";
        JumpTableDensity: "jump-table-density", "jtd", Value("PERCENT"), Harmless,
            "How dense a switch must be to become a jump table.";
        KeepDeviceFunctions: "keep-device-functions", "keep-device-functions", Nothing, Harmless,
            "Keep external device functions that nothing calls.";
        SourceInPtx: "source-in-ptx", "src-in-ptx", Nothing, Harmless,
            "Put source lines into PTX as comments.";
        DeviceStackProtector: "device-stack-protector", "device-stack-protector", Boolean, Refused("clang has no stack canaries for device code"),
            "Whether device functions get stack canaries.";
        Sanitize: "sanitize", "sanitize", Value("TOOL"), Refused("only cicc instruments device code"),
            "The name of --fdevice-sanitize in CUDA 13.0.";
        DeviceSanitize: "fdevice-sanitize", "fdevice-sanitize", Value("TOOL"), Refused("only cicc instruments device code"),
            "Instrument device code for a compute-sanitizer tool.";
        ToolsPatch: "compile-as-tools-patch", "astoolspatch", Nothing, Refused("only cicc compiles tools patches"),
            "Compile a patch for NVIDIA's instrumentation tools.";
        DeviceSyntaxOnly: "fdevice-syntax-only", "fdevice-syntax-only", Nothing, Harmless,
            "Check device code, and generate none.";
        SkipPtxCheck: "skip-ptx-semantics-check", "skip-ptx-semantics-check", Nothing, Translated,
            "Do not have ptxas check PTX that is only embedded.";
        ApplyControls: "apply-controls", "apply-controls", Value("FILE"), Refused("the file's format is private to NVIDIA's compiler"),
            "A controls file for the compiler's parts.";
        SafetyCompatibility: "safety-compatibility", "safety-compat", Nothing, Refused("only nvcc's code is certified"),
            "Generate code for safety-certified drivers.";
        RandomSeed: "frandom-seed", "frandom-seed", Value("SEED"), Translated,
            "A seed for the module id, in place of the paths.";
        VersionIdent: "version-ident", "dQ", Boolean, Harmless,
            "Whether device code records the compiler's version.";
        NoAlignDouble: "no-align-double", "", Nothing, Harmless,
            "Concerns 32-bit hosts only.";
        NoCompress: "no-compress", "no-compress", Nothing, Translated,
            "Do not compress images in a fatbin.";
        CompressMode: "compress-mode", "compress-mode", Choice(&["default", "size", "speed", "balance", "none"]), Translated,
            "How images in a fatbin are compressed.";
        Concat: "concat", "concat", Nothing, Harmless,
            "Compress a fatbin's images together.";
        Prune: "prune", "prune", Nothing, Harmless,
            "Drop other targets' images from what is linked.";
        HostLinkerScript: "host-linker-script", "hls", Choice(&["use-lcs", "gen-lcs"]), Refused("only nvcc writes that script"),
            "Use or write a linker script for very large device code.";
        AugmentHostLinkerScript: "augment-host-linker-script", "aug-hls", Nothing, Refused("only nvcc writes that script"),
            "Write that script as an addition to another.";
    }
    "Options for one tool" {
        Xcompiler: "compiler-options", "Xcompiler", List("OPTION"), Translated,
            "For the host compiler and preprocessor. The shell reads them.";
        Xlinker: "linker-options", "Xlinker", List("OPTION"), Translated,
            "For the host linker.";
        Xarchive: "archive-options", "Xarchive", List("OPTION"), Translated,
            "For the archiver.";
        Xptxas: "ptxas-options", "Xptxas", List("OPTION"), Translated,
            "For ptxas.";
        Xnvlink: "nvlink-options", "Xnvlink", List("OPTION"), Translated,
            "For nvlink.";
        Xfatbin: "fatbin-options", "Xfatbin", List("OPTION"), Translated,
            "For fatbinary.";
        Xcudafe: "cudafe-options", "Xcudafe", List("OPTION"), Refused("cudafe++ does not run, so only options about its messages are accepted"),
            "For cudafe++.";
        Xcicc: "cicc-options", "Xcicc", List("OPTION"), Refused("cicc does not run"),
            "For cicc.";
        Xtileiras: "tileiras-options", "Xtileiras", List("OPTION"), Harmless,
            "For tileiras.";
        Xnvprune: "nvprune-options", "Xnvprune", List("OPTION"), Harmless,
            "For nvprune.";
        Xnvasm: "nvasm-options", "Xnvasm", List("OPTION"), Harmless,
            "For an assembler that toolkits do not ship.";
        Xnvdisasm: "nvdisasm-options", "Xnvdisasm", List("OPTION"), Harmless,
            "For nvdisasm.";
        ForwardToCompiler: "forward-unknown-to-host-compiler", "forward-unknown-to-host-compiler", Nothing, Translated,
            "Give unknown options to the host compiler.";
        ForwardToLinker: "forward-unknown-to-host-linker", "forward-unknown-to-host-linker", Nothing, Translated,
            "Give unknown options to the host linker.";
        ForwardUnknown: "forward-unknown-opts", "forward-unknown-opts", Nothing, Translated,
            "Give unknown options to both.";
        RunArgs: "run-args", "run-args", List("ARG"), Translated,
            "Arguments for the program that -run starts.";
    }
    "Messages" {
        NoWarnings: "disable-warnings", "w", Nothing, Translated,
            "No warnings.";
        Werror: "Werror", "Werror", List("KIND"), Translated,
            "Kinds of warning that become errors, or all-warnings.";
        Wreorder: "Wreorder", "Wreorder", Nothing, Translated,
            "Warn when members are initialised out of order.";
        Wconversion: "Wconversion", "Wconversion", Nothing, Translated,
            "Warn of conversions that may change a value.";
        WdefaultStreamLaunch: "Wdefault-stream-launch", "Wdefault-stream-launch", Nothing, Harmless,
            "Warn of a launch that names no stream.";
        WmissingLaunchBounds: "Wmissing-launch-bounds", "Wmissing-launch-bounds", Nothing, Harmless,
            "Warn of a kernel with no __launch_bounds__.";
        WextLambdaCapturesThis: "Wext-lambda-captures-this", "Wext-lambda-captures-this", Nothing, Harmless,
            "Warn when an extended lambda captures this.";
        WnoDeprecatedDeclarations: "Wno-deprecated-declarations", "Wno-deprecated-declarations", Nothing, Translated,
            "No warning for deprecated declarations.";
        WnoDeprecatedGpuTargets: "Wno-deprecated-gpu-targets", "Wno-deprecated-gpu-targets", Nothing, Harmless,
            "No warning for deprecated targets.";
        MaxErrors: "fmax-errors", "fmax-errors", Value("N"), Translated,
            "Stop after this many errors.";
        DiagError: "diag-error", "diag-error", List("NUMBER"), Harmless,
            "Messages of NVIDIA's front end that become errors.";
        DiagWarn: "diag-warn", "diag-warn", List("NUMBER"), Harmless,
            "Messages of NVIDIA's front end that become warnings.";
        DiagSuppress: "diag-suppress", "diag-suppress", List("NUMBER"), Harmless,
            "Messages of NVIDIA's front end to leave out.";
        DisplayErrorNumber: "display-error-number", "err-no", Nothing, Harmless,
            "Show each message's number.";
        NoDisplayErrorNumber: "no-display-error-number", "no-err-no", Nothing, Harmless,
            "Hide each message's number.";
        BriefDiagnostics: "brief-diagnostics", "brief-diag", Boolean, Harmless,
            "Whether messages leave out the source line.";
        OptimizationInfo: "optimization-info", "opt-info", List("KIND"), Harmless,
            "Report these optimisations of device code.";
        ResourceUsage: "resource-usage", "res-usage", Nothing, Translated,
            "Report each kernel's registers and memory.";
    }
    "The driver" {
        Dryrun: "dryrun", "dryrun", Nothing, Translated,
            "Print nvcc's commands, and run nothing.";
        Verbose: "verbose", "v", Nothing, Translated,
            "Print nvcc's commands as their steps run.";
        Verbose2: "verbose2", "v2", Nothing, Translated,
            "As -v, with more from each tool.";
        Keep: "keep", "keep", Nothing, Translated,
            "Keep the intermediate files.";
        SaveTemps: "save-temps", "save-temps", Nothing, Translated,
            "As --keep.";
        KeepDir: "keep-dir", "keep-dir", Value("DIR"), Translated,
            "Where --keep puts them.";
        Objtemp: "objdir-as-tempdir", "objtemp", Nothing, Harmless,
            "Has no effect: scratch files are private, and objects do not name them.";
        Threads: "threads", "t", Value("N"), Translated,
            "Above 1, the most steps that run at once.";
        Jobserver: "jobserver", "jobserver", Nothing, Harmless,
            "Let --split-compile take its threads from the jobserver. Steps always do.";
        SplitCompile: "split-compile", "split-compile", Value("N"), Harmless,
            "Threads for optimising one file's device code.";
        SplitCompileExtended: "split-compile-extended", "split-compile-extended", Value("N"), Harmless,
            "As --split-compile, for more of the work.";
        Time: "time", "time", Value("FILE"), Refused("--trace times this front end's steps"),
            "Append each step's time to a CSV file.";
        DeviceTimeTrace: "fdevice-time-trace", "fdevice-time-trace", Value("FILE"), Refused("--trace times this front end's steps"),
            "Write a profile of the device compile.";
        DeviceTimeTraceGranularity: "fdevice-time-trace-granularity", "fdevice-time-trace-granularity", Value("MICROSECONDS"), Harmless,
            "The shortest event in that profile.";
        NoProfile: "dont-use-profile", "noprof", Nothing, Harmless,
            "Do not read nvcc.profile.";
        UseLocalEnv: "use-local-env", "use-local-env", Nothing, Harmless,
            "Concerns Windows only.";
        ForceClEnvSetup: "force-cl-env-setup", "force-cl-env-setup", Nothing, Harmless,
            "Concerns Windows only.";
        InputDrivePrefix: "input-drive-prefix", "idp", Value("PREFIX"), Harmless,
            "Concerns Windows only.";
        DependencyDrivePrefix: "dependency-drive-prefix", "ddp", Value("PREFIX"), Harmless,
            "Concerns Windows only.";
        DrivePrefix: "drive-prefix", "dp", Value("PREFIX"), Harmless,
            "Concerns Windows only.";
        QppConfig: "qpp-config", "qpp-config", Value("CONFIG"), Refused("QNX's compiler is not clang"),
            "The configuration of QNX's host compiler.";
        Help: "help", "h", Nothing, Translated,
            "Print a summary of the options.";
        Version: "version", "V", Nothing, Translated,
            "Print the toolkit's version, as nvcc does.";
    }
}

impl Opt {
    pub fn spec(self) -> &'static OptionSpec {
        &SPECS[self as usize]
    }

    /// The option with exactly this name, dashes included.
    pub(super) fn named(name: &[u8]) -> Option<Self> {
        let spec = match name {
            [b'-', b'-', long @ ..] => SPECS.iter().find(|spec| spec.long.as_bytes() == long),
            [b'-', short @ ..] if !short.is_empty() => {
                SPECS.iter().find(|spec| spec.short.as_bytes() == short)
            }
            _ => None,
        };
        spec.map(|spec| spec.opt)
    }
}

/// The name that people write: `-arch`.
impl fmt::Display for Opt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.spec() {
            OptionSpec {
                short: "", long, ..
            } => write!(f, "--{long}"),
            OptionSpec { short, .. } => write!(f, "-{short}"),
        }
    }
}

impl OptionSpec {
    /// `-I, --include-path DIR,...`
    pub fn synopsis(&self) -> String {
        let value = match self.takes {
            Takes::Nothing => String::new(),
            Takes::Value(name) => format!(" {name}"),
            Takes::List(name) => format!(" {name},..."),
            few => format!(" {}", few.choices().unwrap_or_default().join("|")),
        };
        match self.short {
            "" => format!("--{}{value}", self.long),
            short => format!("-{short}, --{}{value}", self.long),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_finds_its_own_row() {
        for spec in SPECS {
            assert_eq!(
                Opt::named(format!("--{}", spec.long).as_bytes()),
                Some(spec.opt)
            );
            assert_eq!(Opt::named(spec.opt.to_string().as_bytes()), Some(spec.opt));
            assert!(spec.help.ends_with('.'), "{}", spec.opt);
        }
    }
}
