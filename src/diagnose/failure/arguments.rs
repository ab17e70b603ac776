//! Failures that the command line caused.

use std::ffi::OsStr;
use std::path::Path;

use super::FailedCompile;
use crate::args::{Gencode, InputKind, Opt, Respelling, SPECS, Takes, how_to_pass};
use crate::cuda::{ListEntry, Target, known_targets};
use crate::diagnose::checker::Checker;
use crate::diagnose::{Code, Finding};
use crate::flags::FlagEffect;
use crate::plan::StepKind;
use crate::system::files;
use crate::text::shell::pasteable;
use crate::text::{either, joined, nearest, some_of};

/// The most typos between a word and a guess at it. A further guess is no help.
const MOST_TYPOS: usize = 2;

pub fn missing_input(checker: &Checker, failure: &FailedCompile) -> Option<Finding> {
    let cwd = &checker.machine.env.cwd;
    let mut inputs = failure.request.inputs().map(|input| input.path);
    let missing = inputs.find(|path| *path != Path::new("-") && !cwd.join(path).exists())?;
    let siblings = files::children_where(&cwd.join(missing.parent()?), |_| true);
    let fix = match close_to(
        files::name(missing),
        siblings.iter().map(|path| files::name(path)),
    ) {
        Some(name) => format!("did you mean {}?", pasteable(missing.with_file_name(name))),
        None => format!("check the path, which counts from {}", cwd.display()),
    };
    Some(
        Finding::error(
            Code::MissingInput,
            format!("{} does not exist", missing.display()),
        )
        .fix(fix),
    )
}

pub fn unwritable_output(checker: &Checker, failure: &FailedCompile) -> Option<Finding> {
    let output = failure.request.path(Opt::Output)?;
    let path = checker.machine.env.cwd.join(output);
    let fix = match path.parent()? {
        dir if !dir.exists() => format!("mkdir -p {}", pasteable(dir)),
        _ => "give -o a file that you can write to".to_owned(),
    };
    Some(
        Finding::error(
            Code::UnwritableOutput,
            format!("cannot write {}", output.display()),
        )
        .fix(fix),
    )
}

/// Explains a host flag that clang refused. Host flags are written for gcc, and a user of wheels with no nvcc never asked for clang.
pub fn not_for_clang(checker: &Checker, failure: &FailedCompile) -> Option<Finding> {
    let clang = checker.toolchain.clang()?;
    let step = failure.step.as_ref()?;
    let flag = format!("-{}", failure.between("'-", "'")?);
    let has_the_host_side = matches!(
        step.kind,
        StepKind::ClangDevice | StepKind::ClangHost | StepKind::Preprocess
    );
    let mut in_cxx20 = failure.request.host_flags().with(FlagEffect::PartOfCxx20);
    let is_in_cxx20 = in_cxx20.any(|it| it.name() == flag);
    // Then the flag is only a piece of what the user wrote.
    let is_cut = Respelling::of_cut_list(failure.request).is_some();
    (has_the_host_side && !is_cut).then(|| {
        wrong(format!(
            "{clang} also compiles the host side of CUDA sources, and does not take {flag}"
        ))
        .fix(either([
            is_in_cxx20.then(|| "use -std=c++20, which has that feature".to_owned()),
            Some("drop it for those sources".to_owned()),
            Some(checker.toolkit().how_to_use_nvcc().to_owned()),
        ]))
    })
}

/// Explains a flag such as `-Wl,-z,now` that nvcc has cut into pieces inside `-Xcompiler`.
pub fn cut_list(_: &Checker, failure: &FailedCompile) -> Option<Finding> {
    failure.step.as_ref()?;
    let respelling = Respelling::of_cut_list(failure.request)?;
    Some(
        wrong("nvcc cuts a list of flags for the host compiler at every comma".to_owned())
            .fix(respelling.fix()),
    )
}

/// Explains nvcc's own refusals. Those that already say what to write get no comment.
pub fn bad_argument(checker: &Checker, failure: &FailedCompile) -> Option<Finding> {
    if let Some(word) = failure.between("Unsupported gpu architecture '", "'") {
        return bad_target(checker, failure, word);
    }
    if let Some(option) = failure.between("is not defined for option '", "'") {
        let value = failure.between("Value '", "' is not defined")?;
        return match option {
            "gpu-architecture" | "gpu-code" | "gpu-name" => bad_target(checker, failure, value),
            "std"
                if value.starts_with("c++")
                    && let Ok(standard) = value.parse() =>
            {
                checker.standard(standard)
            }
            _ => bad_choice(option, value),
        };
    }
    if let Some(word) = failure.between("nvcc fatal   : Unknown option '", "'") {
        return Some(unknown_option(checker, failure, word));
    }
    if let Some(value) = failure.between("nvcc fatal   : '", "': expected") {
        return bad_value(failure, value);
    }
    if failure.says(&["A single input file is required"]) {
        return Some(several_for_one_output(failure));
    }
    let file = failure.between("Don't know what to do with '", "'")?;
    Some(unknown_input(checker, failure, Path::new(file)))
}

fn unknown_input(checker: &Checker, failure: &FailedCompile, file: &Path) -> Finding {
    let (request, name) = (failure.request, file.display());
    let message = match Respelling::of_stray_value(request, file) {
        Some(_) => format!("`{name}` counts as an input, since a blank ends the list before it"),
        None => format!("the suffix of `{name}` names no language"),
    };
    // -x covers every input.
    let may_be_cuda = checker.machine.env.cwd.join(file).is_file()
        && (request.inputs()).all(|input| input.kind != InputKind::Linkable);
    let as_cuda = || may_be_cuda.then(|| "if it is a CUDA source, add -x cu".to_owned());
    Finding {
        fix: how_to_pass(request, file).or_else(as_cuda),
        ..wrong(message)
    }
}

/// Lists the inputs of a call that may have just one. A stray word, such as the rest of an unquoted flag, counts as a second input.
fn several_for_one_output(failure: &FailedCompile) -> Finding {
    let inputs: Vec<_> = failure
        .request
        .inputs()
        .map(|input| input.path.display())
        .collect();
    wrong(format!(
        "-o names one output, but these are all inputs: {}",
        some_of(&inputs)
    ))
    .fix("make one call for each, or name a directory with -odir")
}

fn bad_target(checker: &Checker, failure: &FailedCompile, word: &str) -> Option<Finding> {
    let known = known_targets();
    if let Some(target) = word.parse().ok().filter(|target| known.contains(target)) {
        let mut wanted = vec![target];
        wanted.extend(
            failure
                .request
                .targets()
                .named()
                .filter(|named| known.contains(named)),
        );
        return checker.targets(&wanted).into_iter().next();
    }
    let finding = Finding::error(
        Code::UnsupportedTarget,
        format!("`{word}` is not a target of {}", checker.toolkit()),
    );
    let supported = checker.toolkit().targets(checker.machine);
    let meant = |text: &str| {
        let bare = text
            .trim_start_matches(|c: char| !c.is_ascii_digit())
            .replace('.', "");
        Target::from_bare(&bare).filter(|target| supported.contains(target))
    };
    let listed: Option<Vec<Target>> = word.split([',', ';']).map(meant).collect();
    let fix = match listed.as_deref() {
        Some([target]) if word.starts_with('c') => {
            format!("did you mean compute_{}?", target.bare())
        }
        Some([target]) => format!("did you mean {target}?"),
        Some(targets) => {
            let option =
                |&it: &Target| format!("-gencode {}", Gencode::for_entry(ListEntry::cubin_for(it)));
            format!(
                "give each target its own option: {}",
                joined(targets.iter().map(option), " ")
            )
        }
        None => {
            let names = (supported.iter())
                .flat_map(|target| [target.to_string(), format!("compute_{}", target.bare())])
                .chain(["native", "all", "all-major"].map(String::from));
            close_to(word, names).map_or(
                "choose among the targets in `cudrive list`".to_owned(),
                |guess| format!("did you mean {guess}?"),
            )
        }
    };
    Some(finding.fix(fix))
}

fn bad_choice(option: &str, value: &str) -> Option<Finding> {
    let spec = SPECS.iter().find(|spec| spec.long == option)?;
    let others = spec
        .takes
        .choices()?
        .iter()
        .filter(|choice| **choice != value);
    let guess = nearest(value, others)?;
    let message = format!("{} does not take `{value}`", spec.opt);
    Some(wrong(message).fix(format!("did you mean {}={guess}?", spec.opt)))
}

/// Finds the option whose value nvcc refused. nvcc names the value of `-Os` or `-rdc=1`, and not the option.
fn bad_value(failure: &FailedCompile, value: &str) -> Option<Finding> {
    let takes_it = |opt: &Opt| failure.request.values(*opt).any(|given| given == value);
    let mut opts = SPECS.iter().map(|spec| spec.opt).filter(takes_it);
    let opt = opts.next().filter(|_| opts.next().is_none())?;
    let is_boolean = opt.spec().takes == Takes::Boolean;
    let fix = match &*value.to_lowercase() {
        "1" | "on" | "yes" | "true" if is_boolean => format!("did you mean {opt}=true?"),
        "0" | "off" | "no" | "false" if is_boolean => format!("did you mean {opt}=false?"),
        "s" | "z" | "g" | "fast" if opt == Opt::Optimize => {
            format!("give it to the host compiler: -Xcompiler -O{value}")
        }
        _ => format!("write {}", opt.spec().synopsis()),
    };
    Some(wrong(format!("{opt} does not take `{value}`")).fix(fix))
}

fn unknown_option(checker: &Checker, failure: &FailedCompile, word: &str) -> Finding {
    let (name, value) = word.split_at(word.find('=').unwrap_or(word.len()));
    let names =
        || (SPECS.iter()).flat_map(|spec| [format!("--{}", spec.long), format!("-{}", spec.short)]);
    let respelling = Respelling::of_unknown(failure.request, word.as_ref());
    let fix = if checker.machine.env.cwd.join(word).is_file() {
        Some(format!(
            "if it is that file, write {}",
            pasteable(format!("./{word}"))
        ))
    } else if names().any(|known| known == name) && name == word {
        Some("remove it, or use a release that has it".to_owned())
    } else if respelling.is_for_linker() {
        Some(respelling.fix())
    } else if host_takes(checker, &respelling.given) {
        let all = "pass on every such option: add -forward-unknown-to-host-compiler";
        Some(either([
            Some(format!(
                "give it to the host compiler: {}",
                respelling.pasteable()
            )),
            failure.request.unknown().nth(1).map(|_| all.to_owned()),
        ]))
    } else {
        close_to(name, names()).map(|guess| format!("did you mean {}?", pasteable(guess + value)))
    };
    let release = checker.toolkit().release();
    Finding {
        fix,
        ..wrong(format!("the nvcc of CUDA {release} has no option {word}"))
    }
}

/// Whether the host compiler knows a flag. With `-###` it runs nothing and writes no file.
fn host_takes(checker: &Checker, flag: &[impl AsRef<OsStr>]) -> bool {
    let words = flag.iter().filter_map(|word| word.as_ref().to_str());
    let args = Vec::from_iter(
        ["-###", "-c", "-x", "c++", "/dev/null"]
            .into_iter()
            .chain(words),
    );
    let said = checker.machine.ask(&checker.toolchain.host.program, &args);
    said.is_some_and(|text| !text.contains(": error: "))
}

fn close_to<T: AsRef<str>>(word: &str, candidates: impl Iterator<Item = T>) -> Option<T> {
    let most = MOST_TYPOS.min(word.len() / 4);
    nearest(word, candidates)
        .filter(|guess| strsim::damerau_levenshtein(word, guess.as_ref()) <= most)
}

fn wrong(message: String) -> Finding {
    Finding::error(Code::BadArgument, message)
}
