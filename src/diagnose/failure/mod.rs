//! The cause and the cure of a failed compile. Nothing here runs unless a compile has failed.

mod arguments;
mod failed_compile;
mod libraries;
mod named_paths;
mod other_release;
mod specific_target;
mod system_libraries;
mod too_large;

pub use self::failed_compile::{FailedCompile, FailedStep};
use super::checker::Checker;
use super::surroundings::temp_dir;
use super::{Code, Finding};
use crate::args::Opt;
use crate::error::Limit;
use crate::text::either;

/// Looks for one cause of a failed compile.
type Rule = fn(&Checker, &FailedCompile) -> Option<Finding>;

/// Each rule, after the words of which a tool must have said one. An ordinary error in the user's
/// source has none of them, and gets no comment.
#[rustfmt::skip]
const SYMPTOMS: &[(&[&str], Rule)] = &[
    (&["unsupported GNU version", "unsupported clang version"], |checker, _| checker.host_too_new()),
    (&["cannot execute 'cc1plus'", "error trying to exec 'cc1plus'", "Failed to preprocess host compiler properties"],
        |checker, _| checker.unusable_host()),
    (&["Unsupported .version", "__cudaLaunch", "toolkit headers are incompatible", "Unknown option", "unrecognized option"],
        |checker, _| checker.mismatched_components()),
    (&["not found", "No such file", "cannot find", "cannot run"], |checker, _| checker.missing_components()),
    (&["exception specification is incompatible", "has a different exception specifier"], libc_clash),
    (&["no template named 'texture'", "texture is not a template"], texture_reference),
    (&["undefined reference to `__cudaRegisterLinkedBinary", "undefined symbol: __cudaRegisterLinkedBinary"], no_device_link),
    (&["Unresolved extern function"], not_relocatable),
    (&["def_module_id_str", "multiple definition of `__fatbinwrap", "multiple definition of `__cudaRegisterLinkedBinary"],
        module_twice),
    (&["newer than toolkit"], newer_input),
    (&["error", "undefined reference", "ABI version"], other_release::in_failed_step),
    (&["@GLIBC", "@CXXABI", "__isoc23_", "__libc_single_threaded"], mixed_c_libraries),
    (&["relocation truncated to fit", "failed to convert GOTPCREL", "relocation overflow", "offset overflow", "out of range:"],
        too_large::device_code),
    (&["not supported on .target"], specific_target::needed),
    (&["-Wl", "-Wa", "-Wp"], arguments::cut_list),
    (&["Argument list too long"], too_long),
    (&["'keyword=value' format", "Could not open output file", "Cannot create temporary file"],
        |checker, _| temp_dir(checker.machine)),
    (&["No space left on device", "Disk quota exceeded"], disk_full),
    (&["Could not open output file", "cannot open output file", "can't create", "unable to open output file"],
        arguments::unwritable_output),
    (&["No such file", "no such file", "Could not open input file"], arguments::missing_input),
    (&["No such file", "file not found"], libraries::missing_header),
    (&["cannot find -l", "unable to find library -l"], libraries::missing_library),
    (&["error: unknown argument", "error: unsupported option", "error: unsupported argument"], arguments::not_for_clang),
    (&["nvcc fatal", "ptxas fatal"], arguments::bad_argument),
];

impl Checker<'_> {
    /// What to print under the tool's own text.
    pub fn after_failure(&self, failure: &FailedCompile) -> Vec<Finding> {
        // Tools blame what they were about to use, so any other rule would mislead.
        if let Some(limit) = Limit::named_in(failure.text)
            && out_of_memory(failure).is_none()
        {
            return Vec::from_iter(limit_reached(limit, failure));
        }
        // The other rules would take the files of another platform for ones that are not installed.
        if let Some(finding) = self.platform_behind(failure.text) {
            return vec![finding];
        }
        let shown = SYMPTOMS.iter().filter(|(words, _)| failure.says(words));
        let causes = shown.filter_map(|(_, rule)| rule(self, failure));
        out_of_memory(failure).into_iter().chain(causes).collect()
    }
}

fn limit_reached(limit: Limit, failure: &FailedCompile) -> Option<Finding> {
    let message = format!("the system's limit on {} was reached", limit.what());
    (!failure.says(&[limit.fix()]))
        .then(|| Finding::error(Code::SystemLimit, message).fix(limit.fix()))
}

fn out_of_memory(failure: &FailedCompile) -> Option<Finding> {
    let step = failure.step.as_ref()?;
    let gave_up = failure.says(&[
        "virtual memory exhausted",
        ": out of memory allocating",
        "LLVM ERROR: out of memory",
        "Catastrophic error: out of memory",
        "Memory allocation failure",
        "throwing an instance of 'std::bad_alloc'",
    ]);
    let what = match (step.was_killed, gave_up) {
        (true, _) => "was killed, most likely for lack of memory,",
        (false, true) => "ran out of memory",
        (false, false) => return None,
    };
    let work = (step.source).map_or("linking".to_owned(), |source| {
        format!("compiling {}", source.display())
    });
    let message = format!("{} {what} while {work}", step.kind.worker());
    let fix = "set CUDRIVE_MEMORY to less than is free, such as CUDRIVE_MEMORY=8G, so that fewer steps run at once\n\
               or, if this step alone is too large, split the source";
    Some(Finding::error(Code::OutOfMemory, message).fix(fix))
}

/// The finding for a function that the C library and the toolkit declare differently. The clashes
/// that have a quirk do not get here, so this one is new, or comes from a header of the user's, and
/// no cure is known.
fn libc_clash(checker: &Checker, failure: &FailedCompile) -> Option<Finding> {
    let toolkit = checker.toolkit();
    failure.says(&["math_functions.h", "mathcalls.h"]).then(|| {
        let message =
            format!("the C library's math.h declares a function otherwise than {toolkit} does");
        Finding::error(Code::LibcClash, message)
    })
}

fn mixed_c_libraries(checker: &Checker, failure: &FailedCompile) -> Option<Finding> {
    // The linker also quotes a symbol's version where only a flag such as -lm is missing.
    if failure.says(&["DSO missing from command line"]) {
        return None;
    }
    system_libraries::too_old(checker, failure).or_else(|| checker.builds_compiler())
}

fn texture_reference(checker: &Checker, _: &FailedCompile) -> Option<Finding> {
    const FIRST_MAJOR_WITHOUT: u32 = 12;
    let toolkit = checker.toolkit();
    (toolkit.release().major >= FIRST_MAJOR_WITHOUT).then(|| {
        let message = format!(
            "the source uses texture references, which CUDA {FIRST_MAJOR_WITHOUT} removed, and the toolkit is {toolkit}"
        );
        let fix = either([
            Some("replace them with texture objects (cudaTextureObject_t)".to_owned()),
            checker.switch_to_release(|row| row.release.major < FIRST_MAJOR_WITHOUT),
        ]);
        Finding::error(Code::RefusedCombination, message).fix(fix)
    })
}

fn no_device_link(_: &Checker, failure: &FailedCompile) -> Option<Finding> {
    let fix = if failure.request.has(Opt::NoDeviceLink) {
        "remove -nodlink\nor add the object that `cudrive -dlink OBJECTS -o dlink.o` makes"
    } else {
        "name every object and library with -rdc code on this line"
    };
    let message = "an object built with -rdc=true or -dc was not device-linked";
    Some(Finding::error(Code::NeedsDeviceLink, message).fix(fix))
}

fn not_relocatable(_: &Checker, failure: &FailedCompile) -> Option<Finding> {
    let name = failure.between("Unresolved extern function '", "'")?;
    (!failure.request.is_rdc() && !is_for_a_host_library(name)).then(|| {
        let message = "device code calls a function that this source does not define";
        Finding::error(Code::NeedsDeviceLink, message)
            .fix("compile both sources with -rdc=true (in CMake: CUDA_SEPARABLE_COMPILATION ON)")
    })
}

/// Whether `symbol` is one of the C or C++ library or of the compiler's own, which no other source
/// would define.
fn is_for_a_host_library(symbol: &str) -> bool {
    const C_FUNCTIONS: &str =
        "abort bcmp exit memchr memcmp memmove strchr strcmp strlen strncmp strrchr strstr";
    let is_reserved = ["__", "_ZSt", "_ZNSt", "_ZNKSt", "_ZN9__gnu_cxx"]
        .iter()
        .any(|it| symbol.starts_with(it));
    (is_reserved && !symbol.starts_with("__cuda")) || C_FUNCTIONS.split(' ').any(|it| it == symbol)
}

fn module_twice(_: &Checker, _: &FailedCompile) -> Option<Finding> {
    let message = "two -rdc objects have one module id, or one object is linked twice";
    Some(Finding::error(Code::ModuleIdCollision, message).fix(
        "find them with `cudrive inspect OBJECTS`; link a repeated one once, and compile the others again",
    ))
}

/// The finding for an object from a newer toolkit. nvlink says
/// `Input file 'k.o' newer than toolkit (129 vs 120)`.
fn newer_input(checker: &Checker, failure: &FailedCompile) -> Option<Finding> {
    let number: u32 = failure
        .between("newer than toolkit (", " vs")?
        .parse()
        .ok()?;
    let needed = crate::cuda::Release::new(number / 10, number % 10);
    let message = format!(
        "{} was built with CUDA {needed}, and {} cannot link it",
        failure.between("Input file '", "'").unwrap_or("an input"),
        checker.toolkit()
    );
    let fix = either([
        checker.switch_to_release(|row| row.release.major == needed.major && row.release >= needed),
        Some("build that input again with this toolkit".to_owned()),
    ]);
    Some(Finding::error(Code::NewerInput, message).fix(fix))
}

fn too_long(_: &Checker, _: &FailedCompile) -> Option<Finding> {
    let message = "a tool's command line is longer than the system allows";
    Some(
        Finding::error(Code::CommandTooLong, message).fix(
            "put long macros in a header (-include FILE), and many objects in a library (-lib)",
        ),
    )
}

/// The finding for a tool that ran out of disk space. cudrive's own steps name the file and the
/// cure themselves.
fn disk_full(_: &Checker, failure: &FailedCompile) -> Option<Finding> {
    if failure.says(&["cudrive: error: "]) {
        return None;
    }
    let message = "the disk of the scratch files or of the output is full";
    Some(
        Finding::error(Code::UnwritableOutput, message)
            .fix("free some space (`cudrive cache clear`), or set TMPDIR to a larger disk"),
    )
}
