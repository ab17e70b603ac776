//! The table of flags. To teach cudrive a flag, add its spelling to a row, or add a row.
//!
//! A row is its spellings, their [`FlagEffect`]s, and what their value is ([`ValueKind`]).
//!
//! | Spelling | Fits |
//! |---|---|
//! | `-c` | just that word |
//! | `-O*` | any word that begins so; what follows an `=` in it is the value |
//! | `-std=` | the value is the rest of the word |
//! | `-o:` | the value is the next word |
//! | `-I::` | the value is the rest of the word, or else the next word |
//! | `-X*:` | any word that begins so; the value is the next word |
//!
//! The longest spelling that fits a word decides alone, so a row lists all effects of its flags. A
//! flag that no row fits is `Untracked`: it is passed on, and its step is not cached.

use bstr::ByteSlice;

use super::effect::FlagEffect::{self, *};
use super::effect::{EffectSet, ValueKind, ValueKind::*};

/// Flags that have the same effects and the same kind of value.
#[derive(Debug)]
pub(super) struct Row {
    pub spellings: &'static str,
    pub effects: EffectSet,
    pub value: ValueKind,
}

const fn row(spellings: &'static str, effects: &[FlagEffect]) -> Row {
    Row {
        spellings,
        effects: EffectSet::of(effects),
        value: Unspecified,
    }
}

impl Row {
    const fn value(self, value: ValueKind) -> Self {
        Self { value, ..self }
    }
}

/// The flags of gcc and clang, with those that they hand to their preprocessor, assembler and
/// optimiser. A `--name` that no row spells counts as `-name` and as `-fname`.
#[rustfmt::skip]
pub(super) const COMPILER: &[Row] = &[
    // The output and the language
    row("-o:", &[KeepsSearchPaths]).value(Output),
    row("-c", &[StopsBeforeLinking]),
    row("-E", &[StopsAfterPreprocessing, NoOrdinaryObject]),
    row("-S", &[NoOrdinaryObject]),
    row("-emit-llvm* -fsyntax-only", &[Untracked, NoOrdinaryObject]),
    row("-fembed-bitcode*", &[Untracked, NoOrdinaryObject, RecordsSourcePath]),
    row("-x::", &[]).value(Text),
    row("-cuid=", &[UnitId, KeepsSearchPaths]).value(Text),
    row("-stdlib*", &[CxxLibrary]),
    row("-stdlib++-isystem:", &[CxxLibrary]).value(Path),
    row("-v", &[EchoesCommand, HostOnly, NoPrecompiledHeader]),
    row("-v*", &[Untracked, HostOnly]),

    // The preprocessor
    row("-D:: -U::", &[Macro, KeepsSearchPaths]).value(Text),
    row("-I:: --include-directory: --include-directory= -idirafter:: -iquote:: -isystem::",
        &[SearchesHeaders]).value(Path),
    row("-include::", &[ForcesInclude, KeepsSearchPaths]).value(Path),
    row("-imacros::", &[ForcesInclude, NoPrecompiledHeader, KeepsSearchPaths]).value(Path),
    row("--include: --include=", &[ForcesInclude]),
    row("--imacros: --imacros=", &[ForcesInclude, NoPrecompiledHeader]),
    row("--include* --imacros*", &[Untracked, NoPrecompiledHeader]),
    row("-include-pch:", &[ReadsFile, NoPrecompiledHeader]),
    row("-H", &[NoPrecompiledHeader]),
    row("-M -MD", &[ListsHeaders, WritesBesideOutput, HostOnly, KeepsSearchPaths]),
    row("-MF:", &[ListsHeaders, WritesBesideOutput, HostOnly, KeepsSearchPaths]).value(Path),
    row("-MT:", &[ListsHeaders, WritesBesideOutput, HostOnly, KeepsSearchPaths]).value(Text),
    row("-M* -MQ:", &[WritesBesideOutput, HostOnly, KeepsSearchPaths]).value(Text),

    // Directories, and files that are read
    row("-B::", &[SearchesPrograms]).value(Path),
    row("--prefix*", &[Untracked, SearchesPrograms]),
    row("-L::", &[NamesUnreadDirectory]).value(Path),
    row("--cuda-path= --sysroot=", &[]).value(Path),
    row("-fdebug-prefix-map= -ffile-prefix-map= -fmacro-prefix-map=",
        &[NamesUnreadDirectory, KeepsSearchPaths]).value(PrefixMap),
    row("-fcuda-include-gpubinary: -load: -mlink-* -mlink-bitcode-file: -mlink-builtin-bitcode:",
        &[ReadsFile]),
    row("-warning-suppression-mappings=", &[ReadsFile, RecordsSourcePath]),
    row("-fpass-plugin= -fplugin=", &[ReadsFile, HidesNames]),
    row("-fauto-profile* -fplugin*", &[Untracked, HidesNames]),

    // Flags that hold further flags
    row("@::", &[HidesFlags, NoOrdinaryObject]).value(OptionFiles),
    row("--config*", &[HidesFlags, NoOrdinaryObject]),
    row("-specs=", &[ReadsFile, HidesFlags, NoOrdinaryObject]),
    row("-specs*", &[Untracked, HidesFlags, NoOrdinaryObject]),
    row("-Wp,* -X*: -Xclangas= -mllvm: -mllvm=", &[]).value(Flags),
    row("-Xarch_*: -Xcuda-*: -Xoffload-*:", &[NamesItsPass]).value(Flags),
    row("-Wa,* -Wp,-M* -Xassembler:", &[HostOnly]).value(Flags),
    row("-Xclang: -Xclang=", &[HidesNames]).value(Flags),
    row("-Wl,*", &[ForLinker, HostOnly, KeepsSearchPaths]).value(LinkerFlags),
    row("-Xlinker:", &[ForLinker, HostOnly]).value(LinkerFlags),
    row("--for-linker*", &[Untracked, ForLinker]),
    row("-Wl,--start-group", &[OpensLibraryGroup, HostOnly, KeepsSearchPaths]),
    row("-Wl,--end-group", &[HostOnly, KeepsSearchPaths]),

    // Files beside the output
    row("--write-dependencies --write-user-dependencies -dependency-file* -fbranch-probabilities
         -fcallgraph-info* -fdiagnostics-add-output* -fdiagnostics-format=json-file*
         -fdiagnostics-format=sarif-file* -fdiagnostics-set-output* -fdump-* -save-stats*",
        &[WritesBesideOutput]),
    row("--coverage --save-temps* -coverage* -fprofile-arcs -fprofile-generate* -fprofile-note*
         -fsave-optimization-record* -fstack-usage -ftest-coverage -ftime-trace* -save-temps*",
        &[WritesBesideOutput, HostOnly]),
    row("-fprofile-instr-use= -fprofile-list= -fprofile-sample-use= -fprofile-use=",
        &[ReadsFile, ReadsBesideOutput, HostOnly]),
    row("-fprofile-*", &[Untracked, ReadsBesideOutput, HostOnly]),
    row("-fopenmp-targets* -module-*", &[Untracked]),

    // Debug information
    row("-g*", &[Debug, RecordsDirectory, HidesNames, HostOnly]),
    row("-g0", &[Debug, HidesNames, HostOnly]),
    row("-gsplit-dwarf*", &[WritesBesideOutput, Debug, RecordsDirectory, HidesNames, HostOnly]),
    row("-gen-* -grecord-command-line -gstabs*",
        &[Untracked, Debug, RecordsDirectory, HidesNames, HostOnly]),
    row("-grecord-gcc-switches",
        &[RecordsCommandLine, Debug, RecordsDirectory, HidesNames, HostOnly]),
    row("-frecord-gcc-switches", &[RecordsCommandLine]),

    // Optimisation and instrumentation
    row("-O*", &[HostOnly, KeepsSearchPaths]),
    row("-flto*", &[Lto, NoOrdinaryObject, RecordsDirectory, RecordsSourcePath, HostOnly]),
    row("-frandom-seed=", &[RandomSeed]),
    row("-frandom-seed*", &[Untracked, RandomSeed]),
    row("-m*", &[Processor]),
    row("-fsanitize*", &[Sanitizes, RecordsSourcePath, HidesNames, HostOnly]),
    row("-fsanitize-coverage-allowlist= -fsanitize-coverage-ignorelist=",
        &[ReadsFile, Sanitizes, RecordsSourcePath, HidesNames, HostOnly]),
    row("-fsanitize-blacklist= -fsanitize-ignorelist=",
        &[ReadsFile, NoPrecompiledHeader, Sanitizes, RecordsSourcePath, HidesNames, HostOnly]),
    row("-finstrument-functions-exclude-file-list=", &[RecordsSourcePath, HostOnly]).value(Text),
    row("-fxray*", &[Untracked, HidesNames, HostOnly]),
    row("-fassociative-math -fcf-protection* -fcx-* -fdenormal-fp-math* -ffast-math
         -ffinite-math* -ffp-* -finstrument-* -fmath-errno -fno-inline* -fno-signed-zeros
         -freciprocal-math -frounding-math -fstack-check* -fstack-clash-protection
         -fstack-protector* -ftrapping-math -ftrapv -funsafe-math* -pg", &[HostOnly]),
    // clang rejects these for a GPU.
    row("-fpatchable-function-entry= -fzero-call-used-regs= -mfpmath=sse -mfunction-return=
         -mtls-dialect=", &[HostOnly]).value(Text),
    row("-fdenormal-* -fstack-* -ftrap*", &[Untracked, HostOnly]),

    // Warnings. The host pass reads the device's code too, so it alone gets the extra ones.
    row("-W*", &[HostOnly, KeepsSearchPaths]).value(Text),
    row("-Wno-*", &[KeepsSearchPaths]).value(Text),
    row("-Werror*", &[WarningsAsErrors, HostOnly, KeepsSearchPaths]).value(Text),
    row("-pedantic-errors", &[WarningsAsErrors]),
    row("-fdiagnostics-format= -fmessage-length=", &[ShapesMessages]).value(Text),
    row("-fdiagnostics-absolute-paths", &[ShapesMessages, RecordsDirectory]),

    // Flags of gcc that clang rejects
    row("-fconcepts-diagnostics-depth* -fconstexpr-ops-limit* -fipa-* -flifetime-dse*
         -fno-canonical-system-headers -fno-gnu-unique -fno-ipa-* -fno-lifetime-dse -fno-tree-*
         -fno-var-tracking* -ftree-* -fvar-tracking* -fvect-cost-model* -mno-avx256-split*
         -faggressive-loop-optimizations -fno-aggressive-loop-optimizations -fconstexpr-cache-depth*
         -fconstexpr-loop-limit* -fdevirtualize-at-ltrans -fdiagnostics-show-caret
         -fno-diagnostics-show-caret -fdiagnostics-urls* -fgraphite* -fira-* -flarge-source-files
         -floop-block -floop-nest-optimize -fno-crossjumping -fno-guess-branch-probability
         -fpartial-inlining -fno-partial-inlining -fpredictive-commoning -fno-pretty-templates
         -freorder-functions -fno-reorder-functions -fno-reorder-blocks-and-partition
         -fsched-pressure -fsimd-cost-model= -fsplit-loops -ftrack-macro-expansion*",
        &[GccTuning]),
    row("-fconcepts -fcoroutines", &[PartOfCxx20]),
    row("-fabi-version* -fconcepts-*", &[GccOnly]),
    row("-fdeps-*", &[GccOnly, WritesBesideOutput]),
    row("-fmodule-mapper* -fmodules-ts", &[GccOnly, Untracked]),

    // Flags that touch no file but those that the plan names or the preprocessor lists
    row("--gcc-* --gpu-* -64 -C -CC -P -Q* -R* -X -ansi -compress-debug-sections* -config*
         -cuda-* -dD -dI -dM -dN -dU -fatal-warnings -imultiarch* -imultilib* -inline-* -iprefix*
         -isysroot* -iwithprefix* -l* -no-* -nocudainc -nocudalib -noexecstack -nogpuinc
         -nogpulib -nostd* -nvptx-* -nvvm-* -offload-arch= -p -param* -pedantic* -pie -pipe
         -pragma-unroll* -pthread -rdynamic -resource-dir* -s -shared* -static* -std= -sysroot*
         -target* -trigraphs -undef -unroll-* -w", &[]),
    row("-fPIC -fPIE -fabi-* -faccess-control -faddrsig -falign*
         -fanalyzer -fansi-escape-codes -fapprox-func -fasm -fasynchronous-unwind-tables
         -fbracket-depth* -fbuiltin* -fcaller-saves -fcanon* -fcaret-diagnostics -fchar8_t
         -fcheck-new -fcolor-diagnostics -fcommon -fcomplex-arithmetic= -fconstexpr-* -fcoro*
         -fcuda-* -fdata-sections -fdebug-* -fdeclspec -fdelayed-template-parsing
         -fdelete-dead-exceptions -fdelete-null-pointer-checks -fdevirtualize* -fdiagnostics-*
         -fdirect-access-external-data -fdollars-in-identifiers -fdwarf2-cfi-asm -felide-*
         -feliminate-unused-debug-* -femit-class-debug-always -femulated-tls -ferror-limit=
         -fexceptions -fexcess-precision= -fexec-charset= -fexpensive-optimizations
         -fexperimental-library -fext-numeric-literals -fextended-identifiers -ffat-lto-objects
         -ffile-* -ffinite-* -ffixed-* -ffloat-store -ffold-simple-inlines -ffor-scope
         -fforce-enable-int128 -ffreestanding -ffunction-sections -fgcse* -fgnu* -fgpu-*
         -fhardened -fhonor-* -fhosted -fident -fif-conversion* -fimplicit-*
         -finline* -finput-charset= -fintegrated-* -fivopts -fjump-tables -fkeep-*
         -flax-vector-conversions* -flimit-debug-info -floop-* -fmacro-*
         -fmax-* -fmerge-* -fmodulo-sched* -fms-* -fnew-* -fno-*
         -fno-tree-slp-vectorize -fno-tree-vectorize -fnon-call-exceptions -fnothrow-opt
         -fomit-frame-pointer -fopenacc -fopenmp* -foperator-names -foptimize-* -fpack-struct*
         -fpeel-loops -fpermissive -fpic -fpie
         -fplt -fprefetch-loop-arrays -fpreprocessed -fpretty-templates
         -frelaxed-template-template-args -frename-registers -freorder-* -frtti -fsched*
         -fsection-anchors -fsemantic-interposition -fshort-* -fshow-* -fsignaling-nans
         -fsigned-* -fsingle-precision-constant -fsized-deallocation
         -fslp-vectorize -fspell-checking -fsplit-* -fstandalone-debug -fstrict-* -ftabstop=
         -ftemplate-* -fthread-jumps -fthreadsafe-statics -ftls-model= -ftoplevel-reorder
         -ftracer -ftrampolines -ftree-slp-vectorize -ftree-vectorize
         -ftrivial-auto-var-init* -funique-section-names -funroll* -funsafe-* -funsigned-*
         -funswitch-loops -funwind-tables -fuse-cxa-atexit -fuse-init-array -fuse-ld=
         -fuse-linker-plugin -fvect* -fverbose-asm -fvisibility* -fweak -fweb -fwhole-program
         -fworking-directory -fwrapv* -fzero-*", &[]),
];

/// The flags that a compiler hands to the linker. They do nothing in a compile, and a link is never
/// cached.
#[rustfmt::skip]
pub(super) const LINKER: &[Row] = &[
    row("-M* --dependency-file* --save-stats* --save-temps*", &[WritesBesideOutput]),
    row("@::", &[Untracked, HidesFlags, NoOrdinaryObject]).value(OptionFiles),
    row("-*", &[]),
];

/// The words of `ar`.
#[rustfmt::skip]
pub(super) const ARCHIVER: &[Row] = &[
    row("cr:", &[]).value(Output),
];

/// The flags that all of NVIDIA's tools share. These tools take each name with one dash or two.
#[rustfmt::skip]
pub(super) const NVIDIA: &[Row] = &[
    row("--options-file: --options-file= -optf: -optf=", &[]).value(OptionFiles),
    row("@::", &[HidesFlags]).value(OptionFiles),
];

/// The flags of cudafe++ and cicc, which share a front end.
#[rustfmt::skip]
pub(super) const EDG: &[Row] = &[
    row("-o: --gen_c_file_name: --gen_device_file_name:", &[]).value(Output),
    row("-olto:", &[WritesIr]).value(Output),
    row("--include_file_name: --include_alt_file_name:", &[]).value(Included),
    row("--orig_src_file_name:", &[]).value(Mention),
    row("--orig_src_path_name:", &[]).value(Location),
    row("--module_id_file_name:", &[]).value(ModuleId),
    row("--gen_module_id_file", &[GeneratesModuleId]),
    row("--frandom-seed:", &[RandomSeed]),
    row("-arch:", &[GpuTarget]).value(Text),
    row("--apply-controls* --apply-controls: -nvvmir-library:", &[ReadsFile]),
    row("--emit-optix-ir -lto", &[WritesIr]),
    row("-gen-opt-lto", &[Untracked, WritesIr]),
    row("--debug_mode -g", &[Debug, RecordsDirectory]),
    row("-generate-line-info", &[RecordsDirectory]),
    row("-jobserver -split-compile*", &[UsesThreads]),
    row("-show-src", &[RecordsDirectory, QuotesSources]),
    row("-O* -Ofast-compile= -allow_managed -arm_cross_compiler -brief_diagnostics -c -c++*
         -clang -clang_version= -context_limit* -device-c -device-hidden-visibility
         -device-syntax-only -diag_* -display_error_number -enable-tile -error_limit*
         -extended-lambda -extra-device-vectorization -fast-math -fmad= -ftz= -gen_div_approx_ftz
         -gnu_version= -host-stub-linkage-explicit -inline-info -jump-table-density=
         -keep-device-functions -kernel-params-are-restrict -lossy_conversion_warning -m32 -m64
         -maxreg -no-device-int128 -no-version-ident -no_display_error_number -no_exceptions
         -no_host_device_* -no_remove_unneeded_entities -no_rtti -no_warnings -nv_arch*
         -parse_templates -partial-link -pending_instantiations= -prec_div= -prec_sqrt=
         -promote_warnings -relaxed_constexpr -remarks -signed_chars -simt-only
         -static-host-stub -tused -unicode_source_kind= -unsigned_chars -unsigned_wchar_t -v2
         -version-ident -w", &[]),
];

/// The flags that mean something else to cudafe++ than to cicc.
#[rustfmt::skip]
pub(super) const CUDAFE: &[Row] = &[
    row("--stub_file_name:", &[]).value(Included),
];

/// The flags that mean something else to cicc than to cudafe++.
#[rustfmt::skip]
pub(super) const CICC: &[Row] = &[
    row("--stub_file_name:", &[]).value(Output),
];

/// The flags of ptxas.
#[rustfmt::skip]
pub(super) const PTXAS: &[Row] = &[
    row("-o:", &[]).value(Output),
    row("-arch=", &[GpuTarget]).value(Text),
    row("--apply-controls* --apply-controls:", &[ReadsFile]),
    row("--device-debug -g -g-t* -gno-*", &[Debug, RecordsDirectory]),
    row("--generate-line-info -lineinfo", &[RecordsDirectory]),
    row("-jobserver -split-compile*", &[UsesThreads]),
    row("-O* -Werror -allow-expensive-optimizations* -annotate -arch* -astoolspatch -c
         -compile-as-tools-patch -compile-only -compiler-annotations -def-load-cache*
         -def-store-cache* -device-function-maxrregcount* -device-stack-protector*
         -disable-optimizer-const* -disable-warnings -dlcm* -dont-merge-basicblocks -dscm* -e -e=
         -enable-func-clone-sc* -entry* -ewp -extensible-whole-program -flcm* -fmad*
         -force-load-cache* -force-store-cache* -fscm* -func-maxrregcount* -gpu-name*
         -legacy-bar-warp-wide-behavior -m32 -m64 -machine* -make-errors-visible-at-exit
         -maxntid* -maxrregcount* -minnctapersm* -no-bb-merge -opt-fp-atomics -opt-level*
         -optimize-float-atomics -override-directive-values -pic* -position-independent-code*
         -preserve-relocs -regUsageLevel* -register-usage-level* -ret-end -return-at-end
         -sanitize* -sp-bounds-check -suppress-* -v -v2 -verbose* -w -warn-*
         -warning-as-error", &[]),
];

/// The flags of fatbinary.
#[rustfmt::skip]
pub(super) const FATBINARY: &[Row] = &[
    row("--create=", &[]).value(Output),
    row("--embedded-fatbin=", &[EmbedsFatbin]).value(Output),
    row("--image= --image3=", &[AddsImage, ReadsFile]).value(Input),
    row("--image*", &[AddsImage, ReadsFile]),
    row("--ident=", &[]).value(Mention),
    row("--debug -g", &[RecordsDirectory]),
    row("-32 -64 -c -cicc-cmdline= -cmdline= -compress* -concat -cuda -device-c -id-suffix= -key=
         -link -no-asm -tileir-cmdline=", &[]),
];

/// The flags of nvlink that name files or the target. A device link is never cached.
#[rustfmt::skip]
pub(super) const NVLINK: &[Row] = &[
    row("-o: --register-link-binaries=", &[]).value(Output),
    row("--arch=", &[GpuTarget]).value(Text),
    row("-nvvmpath=", &[NvvmDirectory]).value(Path),
    row("-L::", &[]).value(Path),
];

/// Whether a flag of cicc that no row has looks like one of those that have `WritesIr`.
pub(super) fn may_ask_cicc_for_ir(word: &[u8]) -> bool {
    word.contains_str("lto") || word.ends_with(b"-ir")
}
