//! The planner on the dry runs in `fixtures/dry-runs`: as recorded, and as a later release might change them.

use std::collections::{BTreeSet, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::dry_run_request::{SCRATCH_STAND_IN, STAND_IN_PREFIX};
use super::dry_run_text::DryRunLine;
use super::facts::NvidiaFacts;
use super::not_understood::NotUnderstood;
use super::planner;
use crate::args::CommandLine;
use crate::config::Environment;
use crate::cuda::Release;
use crate::plan::{Action, Builtin, File, Graph, Plan, Step, StepKind};

const OBJECT: &str = "-c k.cu -arch=sm_80";
const TWO_TARGETS: &str = "-c k.cu -gencode";
const FROM_PTX: &str = "-cubin k.ptx";

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/dry-runs")
}

/// One command, and what one release's nvcc answered.
#[derive(Clone)]
struct Recording {
    release: Release,
    command: String,
    answer: String,
}

/// For each recorded release, the first dry run whose command starts with `start`.
fn recorded(start: &str) -> Vec<Recording> {
    let read = |path: PathBuf| {
        let release = path.file_stem()?.to_str()?.strip_prefix("cuda-")?;
        let (major, minor) = release.split_once('.').unwrap();
        let text = fs_err::read_to_string(&path).unwrap();
        let mut parts = text.split("## ");
        let variables = parts.next().unwrap();
        let part = parts.find(|part| part.starts_with(start));
        let (command, lines) = part.expect("a recording").split_once('\n').unwrap();
        Some(Recording {
            release: Release::new(major.parse().unwrap(), minor.parse().unwrap()),
            command: command.into(),
            answer: format!("{variables}{lines}"),
        })
    };
    let files = fs_err::read_dir(fixtures()).unwrap();
    let runs: Vec<_> = files
        .filter_map(|file| read(file.unwrap().path()))
        .collect();
    assert!(!runs.is_empty());
    runs
}

impl Recording {
    fn try_plan(&self) -> Result<Plan, NotUnderstood> {
        let words = self.command.split(' ').map(OsString::from);
        let env = Environment::default();
        let request = CommandLine::parse(words, &env).unwrap().request;
        let facts = NvidiaFacts::sample(&env, &request, self.release, self.answer.as_bytes());
        planner::plan(&request, &facts)
    }

    /// The plan, once it is seen to be sound: each scratch file is written before it is read, no
    /// stand-in name is left, and `-v` would show as many lines as nvcc's.
    #[track_caller]
    fn plan(&self) -> Plan {
        let name = format!("CUDA {}, {}", self.release, self.command);
        let plan = (self.try_plan()).unwrap_or_else(|reason| panic!("{name}: {reason}"));
        let text = plan.to_text();
        let mut written = HashSet::new();
        for step in &plan.steps {
            let looks_ahead = matches!(step.action, Action::Builtin(Builtin::Fingerprint { .. }));
            let is_there = |file| {
                let comes_later = || plan.steps.iter().any(|other| other.outputs.contains(file));
                !file.is_scratch() || written.contains(file) || looks_ahead && comes_later()
            };
            assert!(step.inputs.iter().all(is_there), "{name}:\n{text}");
            written.extend(&step.outputs);
        }
        assert!(
            !text.contains(STAND_IN_PREFIX) && !text.contains("tmpxft"),
            "{name}:\n{text}"
        );
        let is_work = |line: &&str| {
            !matches!(
                DryRunLine::of(line.as_bytes()),
                DryRunLine::Variable(..) | DryRunLine::Message
            )
        };
        let echoed: usize = plan.steps.iter().map(|step| step.echo.len()).sum();
        let listed = self.answer.lines().filter(is_work).count();
        assert_eq!(echoed, listed, "{name}:\n{text}");
        plan
    }

    #[track_caller]
    fn assert_is_left_to_nvcc(&self, reason: &str) {
        match self.try_plan() {
            Ok(plan) => panic!("{}\nwas planned as\n{}", self.answer, plan.to_text()),
            Err(NotUnderstood(given)) => assert!(given.contains(reason), "{given}"),
        }
    }

    /// The same dry run, with the first line that holds `mark` replaced.
    #[track_caller]
    fn edited(&self, mark: &str, edit: impl FnOnce(&str) -> String) -> Self {
        let line = self.answer.lines().find(|line| line.contains(mark));
        let line = line.unwrap_or_else(|| panic!("no `{mark}` in\n{}", self.answer));
        Self {
            answer: self.answer.replacen(line, &edit(line), 1),
            ..self.clone()
        }
    }

    #[track_caller]
    fn with_line_after(&self, mark: &str, new: &str) -> Self {
        self.edited(mark, |line| format!("{line}\n#$ {new}"))
    }
}

/// Text that picks out the line of cicc, and that of ptxas. The path of cicc differs between releases.
const CICC: &str = " -tused ";
const PTXAS: &str = "#$ ptxas ";

/// A file of the first input in nvcc's scratch directory, quoted.
fn scratch(suffix: &str) -> String {
    format!("\"{SCRATCH_STAND_IN}/{STAND_IN_PREFIX}0_.{suffix}\"")
}

fn places(plan: &Plan, kind: StepKind) -> Vec<usize> {
    let all = 0..plan.steps.len();
    all.filter(|&at| plan.steps[at].kind == kind).collect()
}

#[track_caller]
fn only(plan: &Plan, kind: StepKind) -> (usize, &Step) {
    match places(plan, kind)[..] {
        [at] => (at, &plan.steps[at]),
        _ => panic!("not one step of kind {kind}:\n{}", plan.to_text()),
    }
}

/// All the steps that must have ended before the one at `at` starts.
fn awaited(plan: &Plan, at: usize) -> BTreeSet<usize> {
    let graph = Graph::of(&plan.steps);
    let mut awaited = BTreeSet::from([at]);
    for step in (0..=at).rev() {
        match awaited.contains(&step) {
            true if plan.steps[step].is_ordered() => awaited.extend(0..step),
            true => awaited.extend(&graph.after[step]),
            false => {}
        }
    }
    awaited.remove(&at);
    awaited
}

#[test]
fn every_recording_is_understood_and_leaves_its_files() {
    let table = fs_err::read_to_string(fixtures().join("commands.txt")).unwrap();
    for (command, files) in table.lines().map(|row| row.split_once(" =>").unwrap()) {
        for run in recorded(&format!("{command}\n")) {
            let plan = run.plan();
            let context = format!("CUDA {}:\n{}", run.release, plan.to_text());
            assert!(places(&plan, StepKind::Unknown).is_empty(), "{context}");
            let outputs = plan.steps.iter().flat_map(|step| &step.outputs);
            let left: HashSet<_> = outputs.filter(|file| !file.is_scratch()).cloned().collect();
            let wanted = files.split_whitespace().map(File::workspace);
            assert_eq!(left, wanted.collect(), "{context}");
        }
    }
}

#[test]
fn the_passes_do_not_wait_for_each_other() {
    for plan in recorded(TWO_TARGETS).iter().map(Recording::plan) {
        let text = plan.to_text();
        let (cudafe, _) = only(&plan, StepKind::Cudafe);
        let (host, _) = only(&plan, StepKind::HostCompile);
        let [ciccs, ptxases] = [StepKind::Cicc, StepKind::Ptxas].map(|kind| places(&plan, kind));
        assert_eq!((ciccs.len(), ptxases.len()), (2, 2), "{text}");
        for (own, other) in [(0, 1), (1, 0)] {
            assert!(!awaited(&plan, ciccs[own]).contains(&cudafe), "{text}");
            let before = awaited(&plan, ptxases[own]);
            assert!(before.contains(&ciccs[own]), "{text}");
            // The module id waits for the first one's stub.
            assert_eq!(before.contains(&ciccs[other]), other == 0, "{text}");
            assert!(!awaited(&plan, host).contains(&ptxases[own]), "{text}");
        }
        // The host code includes the stub, which the last cicc writes.
        assert!(awaited(&plan, host).contains(&ciccs[1]), "{text}");
    }
}

#[test]
fn a_later_release_gets_nvccs_own_steps() {
    use StepKind::*;
    for mut run in recorded(OBJECT) {
        run.release = Release::new(99, 0);
        let plan = run.plan();
        let kinds: Vec<_> = plan.steps.iter().map(|step| step.kind).collect();
        let device = [Preprocess, Cicc, Ptxas, Fatbinary];
        assert_eq!(
            kinds,
            [&[Preprocess, Cudafe][..], &device, &[HostCompile, Publish]].concat()
        );
        assert!(plan.to_text().contains("--gen_module_id_file"));
    }
}

/// Asserts that the plan's one unknown step runs after all above it, and before all below.
#[track_caller]
fn the_step_that_runs_alone(plan: &Plan) -> &Step {
    let (at, step) = only(plan, StepKind::Unknown);
    assert_eq!(awaited(plan, at), (0..at).collect());
    for later in at + 1..plan.steps.len() {
        assert!(awaited(plan, later).contains(&at), "{}", plan.to_text());
    }
    step
}

#[test]
fn an_unknown_tool_runs_alone_in_its_place() {
    for run in recorded(TWO_TARGETS) {
        let tool = format!("sign --log={}", scratch("log"));
        let plan = run.with_line_after(PTXAS, &tool).plan();
        let step = the_step_that_runs_alone(&plan);
        assert_eq!(step.outputs, [File::scratch("k.log")]);
        let (at, _) = only(&plan, StepKind::Unknown);
        let ptxases = places(&plan, StepKind::Ptxas);
        assert!(ptxases[0] < at && at < ptxases[1], "{}", plan.to_text());
    }
}

#[test]
fn the_host_compiler_reads_the_fatbin_that_an_unknown_tool_has_seen() {
    for run in recorded(OBJECT) {
        let plan = run.with_line_after("#$ fatbinary ", "sign").plan();
        let (fatbinary, _) = only(&plan, StepKind::Fatbinary);
        let (host, _) = only(&plan, StepKind::HostCompile);
        assert!(awaited(&plan, host).contains(&fatbinary));
    }
}

#[test]
fn an_unknown_flag_that_names_no_file_changes_nothing() {
    for run in recorded(OBJECT) {
        let plan = run.edited(PTXAS, |line| format!("{line} --new 3")).plan();
        assert_eq!(plan.steps.len(), run.plan().steps.len());
        only(&plan, StepKind::Ptxas);
        assert!(plan.to_text().contains(" --new 3\n"));
    }
}

#[test]
fn a_tool_runs_alone_if_an_unknown_flag_names_a_file() {
    let new = File::scratch("k.new");
    for run in recorded(OBJECT) {
        for tool in ["#$ cudafe++ ", CICC, PTXAS, "#$ fatbinary "] {
            let with = |flag: String| run.edited(tool, |line| format!("{line} {flag}")).plan();
            for flag in ["--new ", "--new="] {
                let plan = with(format!("{flag}{}", scratch("new")));
                assert!(the_step_that_runs_alone(&plan).outputs.contains(&new));
                // Nothing tells whether a file that is there already is read or written.
                the_step_that_runs_alone(&with(format!("{flag}{}", scratch("cpp4.ii"))));
            }
        }
    }
    for run in recorded(FROM_PTX) {
        let renamed = run.edited(PTXAS, |line| line.replace(" -o ", " --new "));
        the_step_that_runs_alone(&renamed.plan());
    }
}

#[test]
fn a_line_that_expands_a_variable_goes_to_the_shell() {
    for run in recorded(OBJECT) {
        let plan = run.edited(PTXAS, |line| format!("{line} $MORE")).plan();
        let (_, ptxas) = only(&plan, StepKind::Ptxas);
        assert!(matches!(ptxas.action, Action::Shell(_)), "{ptxas:?}");
    }
}

#[test]
fn a_line_that_cannot_be_read_leaves_the_command_to_nvcc() {
    for run in recorded(OBJECT) {
        for line in [
            "-- Sign The Result --",
            "sign \"an open quote",
            "KEY=1 sign",
            &format!("sign input {}", scratch("unwritten")),
            &format!("gcc -c --new {}", scratch("unwritten")),
        ] {
            let reason = line.split(' ').next().unwrap();
            (run.with_line_after(PTXAS, line)).assert_is_left_to_nvcc(reason);
        }
    }
}

#[test]
fn a_file_that_no_line_writes_leaves_the_command_to_nvcc() {
    for run in recorded(OBJECT) {
        for writer in ["#$ cudafe++ ", CICC, PTXAS, "#$ fatbinary "] {
            let without = run.edited(writer, |_| String::new());
            without.assert_is_left_to_nvcc("not understood");
        }
    }
}

#[test]
fn commands_in_another_form_leave_the_command_to_nvcc() {
    for (command, old) in [("-c main.cpp", "#$ "), ("-E k.cu", "#$ gcc")] {
        for mut run in recorded(command) {
            run.answer = run.answer.replace(old, "+ ");
            run.assert_is_left_to_nvcc("lists no command");
        }
    }
}
