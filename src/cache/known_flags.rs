//! The flags whose effects are known. Any other may read or write a file that no key holds, so a
//! step that has one is not cached.
//!
//! A list holds flags without their dashes. One that ends in `*` or `=` is a beginning.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use crate::plan::StepKind;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Effect {
    /// It touches no file but those that the plan names or the preprocessor lists.
    Harmless,
    /// It reads the file that its value names, and no other.
    ReadsItsValue,
    Unknown,
}

/// Of cudafe++ and cicc, which share a front end.
const EDG: &str = "O* Ofast-compile= allow_managed arch arm_cross_compiler brief_diagnostics c \
    c++* clang clang_version= context_limit* debug_mode device-c device-hidden-visibility \
    device-syntax-only diag_* display_error_number emit-optix-ir enable-tile error_limit* \
    extended-lambda extra-device-vectorization fast-math fmad= frandom-seed ftz= g gen-opt-lto \
    gen_c_file_name gen_device_file_name gen_div_approx_ftz gen_module_id_file generate-line-info \
    gnu_version= host-stub-linkage-explicit include_alt_file_name include_file_name inline-info \
    jobserver jump-table-density= keep-device-functions kernel-params-are-restrict \
    lossy_conversion_warning lto m32 m64 maxreg module_id_file_name no-device-int128 \
    no-version-ident no_display_error_number no_exceptions no_host_device_* \
    no_remove_unneeded_entities no_rtti no_warnings nv_arch* o olto orig_src_file_name \
    orig_src_path_name parse_templates partial-link pending_instantiations= prec_div= prec_sqrt= \
    promote_warnings relaxed_constexpr remarks show-src signed_chars simt-only split-compile* \
    static-host-stub stub_file_name tused unicode_source_kind= unsigned_chars unsigned_wchar_t v2 \
    version-ident w";

const PTXAS: &str = "O* Werror allow-expensive-optimizations* annotate arch* astoolspatch c \
    compile-as-tools-patch compile-only compiler-annotations def-load-cache* def-store-cache* \
    device-debug device-function-maxrregcount* device-stack-protector* disable-optimizer-const* \
    disable-warnings dlcm* dont-merge-basicblocks dscm* e e= enable-func-clone-sc* entry* ewp \
    extensible-whole-program flcm* fmad* force-load-cache* force-store-cache* fscm* \
    func-maxrregcount* g g-t* generate-line-info gno-* gpu-name* jobserver \
    legacy-bar-warp-wide-behavior lineinfo m32 m64 machine* make-errors-visible-at-exit maxntid* \
    maxrregcount* minnctapersm* no-bb-merge o opt-fp-atomics opt-level* optimize-float-atomics \
    override-directive-values pic* position-independent-code* preserve-relocs regUsageLevel* \
    register-usage-level* ret-end return-at-end sanitize* sp-bounds-check split-compile* \
    suppress-* v v2 verbose* w warn-* warning-as-error";

const FATBINARY: &str = "32 64 c cicc-cmdline= cmdline= compress* concat create= cuda debug \
    device-c embedded-fatbin= g id-suffix= ident= key= link no-asm tileir-cmdline=";

/// Of gcc and clang, with what they pass on to their preprocessor, assembler and optimiser. The
/// exceptions within a family are [`UNTRACKED`].
const COMPILER: &str = "64 B* C CC D* E H I* L* O* P Q* R* S U* W* X* ansi c \
    compress-debug-sections* config* cuda-* cuid= dD dI dM dN dU fatal-warnings g* idirafter* \
    imacros* imultiarch* imultilib* include* inline-* iprefix* iquote* isysroot* isystem* \
    iwithprefix* l* m* no-* nocudainc nocudalib noexecstack nogpuinc nogpulib nostd* nvptx-* \
    nvvm-* o offload-arch= p param* pedantic* pg pie pipe pragma-unroll* pthread rdynamic \
    resource-dir* s shared* static* std= stdlib* sysroot* target* trigraphs undef unroll-* v w x*";

/// What follows `-f`, or `-fno-`, in the flags of gcc and clang.
const FEATURES: &str = "PIC PIE abi-* access-control addrsig aggressive-loop-optimizations align* \
    analyzer ansi-escape-codes approx-func asm associative-math asynchronous-unwind-tables \
    bracket-depth* builtin* caller-saves canon* caret-diagnostics cf-protection* char8_t \
    check-new color-diagnostics common complex-arithmetic= concepts* constexpr-* coro* cuda-* \
    cx-* data-sections debug-* declspec delayed-template-parsing delete-dead-exceptions \
    delete-null-pointer-checks denormal-fp-math* devirtualize* diagnostics-* \
    direct-access-external-data dollars-in-identifiers dwarf2-cfi-asm elide-* \
    eliminate-unused-debug-* emit-class-debug-always emulated-tls error-limit= exceptions \
    excess-precision= exec-charset= expensive-optimizations experimental-library \
    ext-numeric-literals extended-identifiers fast-math fat-lto-objects file-* finite-* fixed-* \
    float-store fold-simple-inlines for-scope force-enable-int128 fp-* freestanding \
    function-sections gcse* gnu* gpu-* graphite* hardened honor-* hosted ident if-conversion* \
    implicit-* inline* input-charset= instrument-* integrated-* ipa-* ira-* ivopts jump-tables \
    keep-* large-source-files lax-vector-conversions* lifetime-dse* limit-debug-info loop-* lto* \
    macro-* math-errno max-* merge-* message-length= modulo-sched* ms-* new-* non-call-exceptions \
    nothrow-opt omit-frame-pointer openacc openmp* operator-names optimize-* pack-struct* \
    partial-inlining patchable-function-entry= peel-loops permissive pic pie plt \
    predictive-commoning prefetch-loop-arrays preprocessed pretty-templates random-seed= \
    reciprocal-math relaxed-template-template-args rename-registers reorder-* rounding-math rtti \
    sanitize* sched* section-anchors semantic-interposition short-* show-* signaling-nans \
    signed-* simd-cost-model= single-precision-constant sized-deallocation slp-vectorize \
    spell-checking split-* stack-check* stack-clash-protection stack-protector* standalone-debug \
    strict-* tabstop= template-* thread-jumps threadsafe-statics tls-model= toplevel-reorder \
    tracer track-macro-expansion* trampolines trapping-math trapv tree-* trivial-auto-var-init* \
    unique-section-names unroll* unsafe-* unsigned-* unswitch-loops unwind-tables use-cxa-atexit \
    use-init-array use-ld= use-linker-plugin var-tracking* vect* verbose-asm visibility* weak web \
    whole-program working-directory wrapv* zero-*";

const COMPILER_READS: &str = "fcuda-include-gpubinary fpass-plugin= fplugin= \
    fprofile-instr-use= fprofile-list= fprofile-sample-use= fprofile-use= fsanitize-blacklist= \
    fsanitize-coverage-allowlist= fsanitize-coverage-ignorelist= fsanitize-ignorelist= \
    include-pch load mlink-* specs= warning-suppression-mappings=";

/// Members of harmless families that write files, print timings, or record the command line with
/// its scratch names.
const UNTRACKED: &str = "gen-* grecord-command-line gstabs* fopenmp-targets* module-*";

fn lists(list: &str, name: &[u8]) -> bool {
    list.split(' ').any(|entry| match entry.strip_suffix('*') {
        Some(start) => name.starts_with(start.as_bytes()),
        None if entry.ends_with('=') => name.starts_with(entry.as_bytes()),
        None => name == entry.as_bytes(),
    })
}

/// The word without its dashes, if it is a flag.
pub fn bare(word: &OsStr) -> Option<&[u8]> {
    let name = word.as_bytes().strip_prefix(b"-")?;
    Some(name.strip_prefix(b"-").unwrap_or(name))
}

/// What a flag, given without its dashes, does in a step of this kind.
pub fn effect(kind: StepKind, name: &[u8]) -> Effect {
    let (reads, harmless) = match kind {
        StepKind::Cudafe | StepKind::Cicc => ("apply-controls* nvvmir-library", EDG),
        StepKind::Ptxas => ("apply-controls*", PTXAS),
        StepKind::Fatbinary => ("image*", FATBINARY),
        _ => (COMPILER_READS, COMPILER),
    };
    let is_feature = || {
        let feature = name.strip_prefix(b"f").filter(|_| harmless == COMPILER);
        feature.is_some_and(|feature| feature.starts_with(b"no-") || lists(FEATURES, feature))
    };
    if lists(reads, name) {
        Effect::ReadsItsValue
    } else if !lists(UNTRACKED, name) && (lists(harmless, name) || is_feature()) {
        Effect::Harmless
    } else {
        Effect::Unknown
    }
}

#[cfg(test)]
mod tests {
    use super::Effect::{Harmless, ReadsItsValue, Unknown};
    use super::*;
    use crate::plan::StepKind::{Cudafe, HostCompile, Ptxas};

    #[test]
    fn a_flag_is_unknown_unless_a_list_has_it() {
        for (kind, name, expected) in [
            (Cudafe, "diag_suppress=177", Harmless),
            (Cudafe, "xref=x", Unknown),
            (Cudafe, "preinclude=x.h", Unknown),
            (Cudafe, "fPIC", Unknown),
            (Ptxas, "o", Harmless),
            (Ptxas, "o=x", Unknown),
            (Ptxas, "apply-controls", ReadsItsValue),
            (HostCompile, "fvisibility=hidden", Harmless),
            (HostCompile, "fno-next-years-feature", Harmless),
            (HostCompile, "fnext-years-feature", Unknown),
            (HostCompile, "fopt-info=x", Unknown),
            (HostCompile, "gen-cdb-fragment-path", Unknown),
            (HostCompile, "fsanitize-ignorelist=x", ReadsItsValue),
        ] {
            assert_eq!(effect(kind, name.as_bytes()), expected, "{name}");
        }
    }
}
