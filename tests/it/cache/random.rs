//! Random sequences of edits, header moves and flag changes never give a stale result.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;
use crate::support::matrix;

const DIRS: [&str; 4] = [".", "one", "two", "two/sub"];
const NAMES: [&str; 4] = ["a.h", "b.h", "sub/b.h", "opt.h"];
const FLAGS: [&str; 7] = [
    "-Ione",
    "-Itwo",
    "-isystem two/sub",
    "-DEXTRA",
    "-O2",
    "-MD",
    "-g",
];

/// Each header adds a number to a list, so the object shows which were read, and in what order.
const SOURCE: &str = r#"
#define NAME(x) <sub/x.h>
PLACE int list[] = {
#include "a.h"
#include NAME(b)
#if __has_include(<opt.h>)
-1,
#endif
#ifdef EXTRA
#include <b.h>
#endif
};
"#;

#[derive(Debug, Clone)]
enum Change {
    Write {
        file: PathBuf,
        number: u8,
        includes_b: bool,
    },
    Move {
        from: usize,
        to: PathBuf,
    },
    Remove(usize),
    Toggle(&'static str),
    Comment(u8),
}

fn change() -> impl Strategy<Value = Change> {
    let file = || {
        (
            prop::sample::select(&DIRS[..]),
            prop::sample::select(&NAMES[..]),
        )
            .prop_map(|(dir, name)| Path::new(dir).join(name))
    };
    prop_oneof![
        4 => (file(), 0..3u8, any::<bool>()).prop_map(|(file, number, includes_b)| Change::Write { file, number, includes_b }),
        2 => (any::<usize>(), file()).prop_map(|(from, to)| Change::Move { from, to }),
        1 => any::<usize>().prop_map(Change::Remove),
        2 => prop::sample::select(&FLAGS[..]).prop_map(Change::Toggle),
        1 => (0..2u8).prop_map(Change::Comment),
    ]
}

struct Tree<'a> {
    sandbox: &'a Sandbox,
    headers: Vec<PathBuf>,
    flags: Vec<&'static str>,
}

impl Tree<'_> {
    fn add(&mut self, file: &Path) {
        self.headers.retain(|known| known != file);
        self.headers.push(file.to_owned());
    }

    fn take(&mut self, index: usize) -> Option<PathBuf> {
        let index = index.checked_rem(self.headers.len())?;
        Some(self.sandbox.path(self.headers.remove(index))).filter(|file| file.exists())
    }

    fn apply(&mut self, change: &Change) {
        match change {
            Change::Write {
                file,
                number,
                includes_b,
            } => {
                let include = if *includes_b {
                    "#if __INCLUDE_LEVEL__ < 2\n#include \"b.h\"\n#endif\n"
                } else {
                    ""
                };
                self.sandbox
                    .write(file, format!("{number}, sizeof(__FILE__),\n{include}"));
                self.add(file);
            }
            Change::Move { from, to } => {
                if let Some(from) = self.take(*from) {
                    fs_err::create_dir_all(self.sandbox.path(to).parent().unwrap()).unwrap();
                    fs_err::rename(from, self.sandbox.path(to)).unwrap();
                    self.add(to);
                }
            }
            Change::Remove(index) => self
                .take(*index)
                .into_iter()
                .for_each(|file| fs_err::remove_file(file).unwrap()),
            Change::Toggle(flag) if self.flags.contains(flag) => {
                self.flags.retain(|other| other != flag)
            }
            Change::Toggle(flag) => self.flags.push(flag),
            Change::Comment(number) => {
                drop(self.sandbox.write("s.cu", format!("// {number}{SOURCE}")))
            }
        }
    }
}

/// `compile` is a command without its source and output.
pub fn never_stale(compile: &str, sequences: u32, length: usize) {
    let config = Config {
        cases: sequences,
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        max_shrink_iters: 20,
        ..Config::default()
    };
    let hits = std::cell::Cell::new(0);
    let sequence = |changes: Vec<Change>| {
        let sandbox = project();
        for name in &NAMES[..3] {
            sandbox.write(Path::new("last").join(name), "9,\n");
        }
        let mut tree = Tree {
            sandbox: &sandbox,
            headers: Vec::new(),
            flags: vec!["-Ione", "-Itwo"],
        };
        for change in [Change::Comment(0)].iter().chain(&changes) {
            tree.apply(change);
            let compiled = checked(
                &sandbox,
                &format!(
                    "{compile} s.cu -o out {} -isystem last",
                    tree.flags.join(" ")
                ),
            );
            assert_eq!(compiled.effect.status, 0, "{}", compiled.effect.messages);
            hits.set(hits.get() + u32::from(compiled.ran.is_empty()));
        }
        Ok(())
    };
    TestRunner::new(config)
        .run(&prop::collection::vec(change(), length), sequence)
        .unwrap();
    assert!(hits.get() > 0, "the cache was never used");
}

#[test]
fn with_one_step() {
    never_stale("-x c++ -c -DPLACE=", matrix(&[2], &[10])[0], 25);
}

#[test]
fn with_the_whole_pipeline() {
    never_stale("-c -DPLACE=__device__", 1, matrix(&[4], &[20])[0]);
}
