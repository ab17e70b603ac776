//! Failures that the command line caused.

use std::path::Path;

use super::FailedCompile;
use crate::args::{Opt, SPECS};
use crate::cuda::known_targets;
use crate::diagnose::checker::Checker;
use crate::diagnose::{Code, Finding};
use crate::plan::StepKind;
use crate::system::files;
use crate::text::shell::pasteable;
use crate::text::{either, nearest, some_of};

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
    has_the_host_side.then(|| {
        wrong(format!(
            "{clang} also compiles the host side of CUDA sources, and does not take {flag}"
        ))
        .fix(format!(
            "drop it for those sources\nor {}",
            checker.toolkit().how_to_use_nvcc()
        ))
    })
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
        return Some(unknown_option(checker, word));
    }
    if let Some(value) = failure.between("nvcc fatal   : '", "': expected") {
        return bad_value(failure, value);
    }
    if failure.says(&["A single input file is required"]) {
        return Some(several_for_one_output(failure));
    }
    failure
        .between("Don't know what to do with '", "'")
        .map(|file| {
            wrong(format!("the suffix of `{file}` names no language"))
                .fix("add -x cu for a CUDA source\nor pass a versioned library as -Xlinker FILE")
        })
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
    if word.contains([',', ';']) {
        return Some(finding.fix("give each target its own -gencode arch=compute_NN,code=sm_NN"));
    }
    let supported = checker.toolkit().targets(checker.machine);
    let names = (supported.iter())
        .flat_map(|target| [target.to_string(), format!("compute_{}", target.bare())])
        .chain(["native", "all", "all-major"].map(String::from));
    Some(finding.fix(format!("did you mean {}?", nearest(word, names)?)))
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
    let fix = either([
        Some(format!("write {}", opt.spec().synopsis())),
        (opt == Opt::Optimize)
            .then(|| format!("give it to the host compiler: -Xcompiler -O{value}")),
    ]);
    Some(wrong(format!("{opt} does not take `{value}`")).fix(fix))
}

fn unknown_option(checker: &Checker, word: &str) -> Finding {
    let name = word.split('=').next().unwrap_or(word);
    let names =
        || (SPECS.iter()).flat_map(|spec| [format!("--{}", spec.long), format!("-{}", spec.short)]);
    let fix = if checker.machine.env.cwd.join(word).is_file() {
        format!(
            "if it is that file, write {}",
            pasteable(format!("./{word}"))
        )
    } else if names().any(|known| known == name) && name == word {
        "remove it, or use a release that has it".to_owned()
    } else {
        either([
            close_to(name, names()).map(|guess| format!("did you mean {guess}?")),
            Some(format!(
                "give it to the host compiler: -Xcompiler {}",
                pasteable(word)
            )),
        ])
    };
    wrong(format!(
        "the nvcc of CUDA {} has no option {word}",
        checker.toolkit().release()
    ))
    .fix(fix)
}

fn close_to<T: AsRef<str>>(word: &str, candidates: impl Iterator<Item = T>) -> Option<T> {
    let most = MOST_TYPOS.min(word.len() / 4);
    nearest(word, candidates)
        .filter(|guess| strsim::damerau_levenshtein(word, guess.as_ref()) <= most)
}

fn wrong(message: String) -> Finding {
    Finding::error(Code::BadArgument, message)
}
