//! Entry points for the targets in `fuzz/`. Each panics only if a parser does, or breaks a promise.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;
use clap::ValueEnum;

use crate::args::{CommandLine, Request};
use crate::binary::{BinaryReader, Detail};
use crate::config::Environment;
use crate::cuda::{DriverVersion, Release, Requirement, Target, parse_list};
use crate::diagnose::binary::baseline::{Build, Changes, GrowthLimit};
use crate::diagnose::binary::{Deployment, check_loading};
use crate::diagnose::profile::advise;
use crate::frontend::FrontEnd;
use crate::frontend::nvidia::{DryRunRequest, NvidiaFacts, NvidiaFrontEnd};
use crate::plan::Graph;
use crate::profile::{Profile, Trace};
use crate::report::binaries::{self, FullLists, InspectFields};
use crate::report::profile::ProfileFields;

/// What parts the two files in an input of [`binaries`]. scripts/fuzz writes it into its seeds.
const BASELINE_MARK: &str = "--baseline--";
const PLAIN_PTX: &[u8] = b".version 8.0 .target sm_80 .entry k() {}";

/// Fuzzes the option parser. The input is three lines: a command line,
/// `NVCC_APPEND_FLAGS`, and the rest as the options file `flags`.
pub fn options(input: &[u8]) {
    let input = without_paths(input);
    let mut parts = input.splitn_str(3, "\n");
    let [line, variable, file] = std::array::from_fn(|_| parts.next().unwrap_or_default());
    let directory = tempfile::tempdir().unwrap();
    std::fs::write(directory.path().join("flags"), file).unwrap();
    let env = Environment {
        cwd: directory.path().into(),
        vars: [(
            "NVCC_APPEND_FLAGS".into(),
            OsStr::from_bytes(variable).into(),
        )]
        .into(),
        ..Environment::default()
    };
    if let Ok(CommandLine { request, .. }) = CommandLine::parse(words(line), &env) {
        DryRunRequest::new(&request);
        assert_eq!(
            parse(request.words()),
            Some(request),
            "its own words read differently"
        );
    }
}

/// Fuzzes the nvidia planner. The input is a command line, and after it what `nvcc --dryrun` printed.
pub fn dry_run(input: &[u8]) {
    let (line, answer) = input.split_once_str("\n").unwrap_or_default();
    let Some(request) = parse(words(&without_paths(line))) else {
        return;
    };
    let env = Environment::default();
    let facts = NvidiaFacts::sample(&env, &request, Release::new(13, 0), answer);
    if let Ok(plan) = NvidiaFrontEnd::plan(&request, &facts) {
        Graph::of(&plan.steps);
        plan.to_text();
        serde_json::from_str::<serde_json::Value>(&plan.to_json()).unwrap();
    }
}

/// Fuzzes the readers of versions. The input is a file in which a toolkit states one; or,
/// after `=`, a user's REQ, LIST or VER.
pub fn versions(input: &[u8]) {
    let text = input.to_str_lossy();
    // A slip in a user's word is answered with a suggestion, which is too slow for every input.
    let Some(text) = text.strip_prefix('=') else {
        return crate::toolchain::read_every_way(&text);
    };
    let _ = (text.parse::<Requirement>(), parse_list(text, &[]));
    if let Ok(driver) = text.parse::<DriverVersion>() {
        assert_eq!(driver.to_string().parse(), Ok(driver));
    }
}

/// Fuzzes `inspect`. The input is any file, and goes through reading, auditing, comparing and
/// printing. After [`BASELINE_MARK`], a second file may follow to compare it with.
pub fn binaries(input: &[u8]) {
    let (input, baseline) = (input.split_once_str(BASELINE_MARK)).unwrap_or((input, PLAIN_PTX));
    let env = Environment::of_process().unwrap();
    let read = |bytes, detail| BinaryReader::new(&env, detail, &|_| ()).read_bytes(bytes);
    let (Ok(found), Ok(other)) = (read(input, Detail::Stubs), read(baseline, Detail::Kernels))
    else {
        return;
    };
    let [build, other] = [&found, &other].map(|it| Build {
        paths: &[],
        binaries: &it.binaries,
    });
    let same = Changes::between(build, build).findings(Some(GrowthLimit(0.0)));
    assert_eq!(same, [], "a build differs from itself");
    let deployment = Deployment {
        gpus: [75, 90, 103].map(Target::plain).into(),
        driver: Some(DriverVersion::new(&[570])),
        ..Deployment::default()
    };
    let loading = check_loading(&found.binaries, &deployment);
    let changes = [
        Changes::between(build, other),
        Changes::between(other, build),
    ];
    let changes = [None, Some(&changes[0]), Some(&changes[1])];
    for (changes, &order) in changes.into_iter().zip(ValueEnum::value_variants()) {
        changes.map(|it| it.findings(Some(GrowthLimit(0.0))));
        for is_full in [false, true] {
            let lists = FullLists {
                images: is_full,
                kernels: is_full,
                sort: Some(order),
            };
            assert_printable(&binaries::render(&found, &loading, changes, lists));
        }
        let fields = InspectFields::new(&found.binaries, &loading, changes, Some(order));
        serde_json::to_string(&fields).unwrap();
    }
}

/// Fuzzes `profile`. The input is any file, and goes through reading, adding up, advising and printing.
pub fn traces(input: &[u8]) {
    let Ok(trace) = Trace::parse(input) else {
        return;
    };
    let profile = Profile::of(trace, "/work".as_ref());
    let in_files: usize = profile.files.iter().map(|(_, total)| total.steps).sum();
    assert_eq!(in_files, profile.total.steps);
    assert!(profile.critical_seconds() <= profile.wall() * 1.001);
    assert_printable(&crate::report::profile::render(&profile));
    serde_json::to_string(&ProfileFields::new(&profile, true)).unwrap();
    let page = crate::report::profile::page(&profile, &advise(&profile)).unwrap();
    assert_eq!(page.matches("</script").count(), 2, "a name ends a script");
}

/// Panics if a report holds a control character other than its styles and line ends.
fn assert_printable(report: &str) {
    for (at, control) in report.match_indices(char::is_control) {
        let style = report[at..].strip_prefix("\x1b[").unwrap_or_default();
        let after_numbers = style.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        let is_harmless = control == "\n" || after_numbers.starts_with('m');
        assert!(is_harmless, "{report:?}");
    }
}

/// The text without slashes, so that `--options-file` can name nothing outside the working directory.
fn without_paths(text: &[u8]) -> Vec<u8> {
    text.replace("/", "_")
}

fn words(line: &[u8]) -> Vec<OsString> {
    line.split_str(" ")
        .map(|word| OsStr::from_bytes(word).into())
        .collect()
}

/// Parses in a directory that has no options file.
fn parse(words: Vec<OsString>) -> Option<Request> {
    let env = Environment {
        cwd: "/nonexistent".into(),
        ..Environment::default()
    };
    CommandLine::parse(words, &env)
        .ok()
        .map(|line| line.request)
}

/// Keeps the entry points compiling, and working, in builds that do not fuzz.
#[test]
fn every_entry_point_takes_a_plain_input() {
    options(b"-c k.cu --options-file flags\n-O2\n-DX=\"a b\"");
    dry_run(b"-c k.cu\n#$ gcc -c \"CUDRIVE0FILE0_.cu\" -o \"CUDRIVE0FILE0_.o\"\n");
    versions(b"CUDA Version 9.1.85");
    versions(b"=580.65.06");
    binaries(PLAIN_PTX);
    binaries(&[PLAIN_PTX; 2].join(BASELINE_MARK.as_bytes()));
}

#[cfg(test)]
mod seeded;

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(proptest::prelude::ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        cases: 24,
        ..Default::default()
    })]

    #[test]
    fn no_damage_or_name_breaks_a_report_of_inspect(
        name in "(__nv_static_[0-9]{1,2}_)?(_ZN?L?)?([0-9é]{0,3}(_GLOBAL__N_|_INTERNAL)_e27109ab_[0-9]_k_cu_){0,2}\\PC{0,12}",
        damage in proptest::collection::vec((0..4096_usize, 0..=255_u8), 0..3),
    ) {
        for mut file in crate::binary::every_format(80, std::slice::from_ref(&name)) {
            let length = file.len();
            damage.iter().for_each(|&(at, byte)| file[at % length] = byte);
            binaries(&file);
        }
    }
}
