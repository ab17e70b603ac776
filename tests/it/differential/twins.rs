//! Two copies of a working directory, one built by nvcc and one by cudrive.
//!
//! cudrive runs each command in several rounds, all from the same files in the same place. The
//! rounds must give the same bytes, so comparing the last one with nvcc compares them all.

use std::path::Path;

use super::comparison::Comparison;
use super::round::Round;
use crate::support::{KERNEL, Output, Sandbox, Toolkit, matrix, repository};

/// The directories of the two sides.
pub const SIDES: [&str; 2] = [THEIRS, OURS];
const THEIRS: &str = "nvcc";
const OURS: &str = "cudrive";

/// The state of cudrive's cache in a round.
#[derive(Debug, Clone, Copy, PartialEq)]
enum Cache {
    Off,
    /// It has not seen this command. It holds the test's earlier ones, which must not be taken for it.
    Cold,
    Warm,
}

pub struct Twins {
    pub sandbox: Sandbox,
    rounds: Vec<Cache>,
}

impl Twins {
    /// Both directories start with `k.cu`, `main.cpp` and the files of `tests/programs`.
    pub fn on(toolkit: Toolkit) -> Self {
        let sandbox = Sandbox::on(toolkit);
        for side in SIDES {
            sandbox.copy(repository("tests/programs"), side);
        }
        let rounds = matrix(
            &[Cache::Cold, Cache::Warm],
            &[Cache::Off, Cache::Cold, Cache::Warm],
        );
        let twins = Self { sandbox, rounds };
        twins.write("k.cu", KERNEL);
        twins.write("main.cpp", "int main() {}\n");
        twins
    }

    pub fn with_the_cache_off(mut self) -> Self {
        self.rounds = vec![Cache::Off];
        self
    }

    pub fn write(&self, name: &str, content: &str) {
        for side in SIDES {
            self.sandbox.write(Path::new(side).join(name), content);
        }
    }

    /// Asserts that `line` succeeds, with the same text and files on both sides. Returns cudrive's output.
    #[track_caller]
    pub fn agree(&self, line: &str) -> Output {
        let (theirs, ours) = self.run(line);
        assert!(theirs.status == 0, "{theirs:?}");
        self.assert_same_text(&theirs.stderr, &ours.stderr, line);
        ours
    }

    /// Asserts that `line` fails alike. cudrive may add a cause and a cure below the tool's text.
    #[track_caller]
    pub fn fail_alike(&self, line: &str) -> Output {
        let (theirs, ours) = self.run(line);
        assert!(theirs.status != 0, "{theirs:?}");
        let top: String = ours
            .stderr
            .split_inclusive('\n')
            .take(theirs.stderr.lines().count())
            .collect();
        self.assert_same_text(&theirs.stderr, &top, line);
        ours
    }

    /// Runs both, and compares everything but standard error.
    #[track_caller]
    pub fn run(&self, line: &str) -> (Output, Output) {
        let theirs = Round::run(&self.sandbox, self.sandbox.nvcc(line), THEIRS);
        let ours = self.run_every_round(line);
        let (their_output, our_output) = (&theirs.output, &ours.output);
        assert!(
            their_output.status == our_output.status,
            "{their_output:?}\n{our_output:?}"
        );
        let comparison = self.comparison(line);
        comparison.text("standard output", &their_output.stdout, &our_output.stdout);
        assert_eq!(
            Vec::from_iter(theirs.changes.keys()),
            Vec::from_iter(ours.changes.keys()),
            "on {}, `{line}` changed other files",
            self.sandbox.toolkit()
        );
        for (name, change) in &theirs.changes {
            comparison.change(name, change, &ours.changes[name]);
        }
        (theirs.output, ours.output)
    }

    #[track_caller]
    pub fn assert_same_text(&self, theirs: &str, ours: &str, line: &str) {
        self.comparison(line).text("messages", theirs, ours);
    }

    fn comparison<'a>(&'a self, line: &'a str) -> Comparison<'a> {
        Comparison {
            sandbox: &self.sandbox,
            line,
        }
    }

    /// Asserts that cudrive's rounds agree, and returns the last, whose files stay.
    #[track_caller]
    fn run_every_round(&self, line: &str) -> Round {
        let (&last, earlier) = self.rounds.split_last().unwrap();
        let earlier: Vec<_> = (earlier.iter())
            .map(|&cache| (cache, self.on_a_copy(|| self.run_round(line, cache))))
            .collect();
        let kept = self.run_round(line, last);
        for (cache, round) in earlier {
            let what = format!("the {last:?} round against the {cache:?} one");
            let (expected, output) = (&round.output, &kept.output);
            assert!(expected.status == output.status, "{expected:?}\n{output:?}");
            let comparison = self.comparison(line);
            comparison.text(&what, &expected.stdout, &output.stdout);
            comparison.text(&what, &expected.stderr, &output.stderr);
            for name in round.changes.keys().chain(kept.changes.keys()) {
                assert!(
                    round.changes.get(name) == kept.changes.get(name),
                    "`{line}`, {what}: {name:?} differs"
                );
            }
        }
        kept
    }

    fn run_round(&self, line: &str, cache: Cache) -> Round {
        let mut command = self.sandbox.cudrive(line);
        if cache == Cache::Off {
            command = command.env("CUDRIVE_CACHE", "off");
        }
        let round = Round::run(&self.sandbox, command, OURS);
        if cache == Cache::Warm {
            round.assert_hit(line);
        }
        round
    }

    /// Runs `work` while a copy stands in the place of cudrive's directory.
    fn on_a_copy<T>(&self, work: impl FnOnce() -> T) -> T {
        let (place, aside) = (self.sandbox.path(OURS), self.sandbox.root().join("aside"));
        fs_err::rename(&place, &aside).unwrap();
        self.sandbox.copy(&aside, &place);
        let result = work();
        fs_err::remove_dir_all(&place).unwrap();
        fs_err::rename(aside, place).unwrap();
        result
    }
}
