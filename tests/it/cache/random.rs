//! Seeded sequences of edits to a small project never give a stale result.
//!
//! `CUDRIVE_TEST_SEQUENCES` sets how many sequences each test runs.

use std::cell::Cell;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::host_prefix::long_header;
use super::precompiled::{heavy, layers};
use super::*;
use crate::remote::servers::{CacheServer, Nginx};
use crate::support::{matrix, tool};

const DIRS: &[&str] = &[".", "one", "two", "two/sub", "1/inc", "2/inc"];
const NAMES: &[&str] = &["a.h", "b.h", "sub/b.h", "opt.h", "up.h"];
const FLAGS: &[&str] = &[
    "-Ione",
    "-Itwo",
    "'-I@/two'",
    "--base-dir=.",
    "-Xcompiler -Wall",
    "-isystem two/sub",
    "-Icurrent/inc",
    "-DEXTRA",
    "-DLIB_FAST=1",
    "-DOWN=1",
    "-MD",
    "-Xcompiler -Xpreprocessor,-include,-Xpreprocessor,forced.h",
];

/// What the library that the source begins with may hold. It is large enough to be precompiled.
const LIBRARIES: &[&str] = &[
    "enum { LIB = 1 };",
    "#define WITH(x) LIB_##x\n#if WITH(FAST)\nenum { LIB = 2 };\n#else\nenum { LIB = 3 };\n#endif",
    "#include <inner.h>\nenum { LIB = INNER };",
    "#if __has_include(<inner-opt.h>)\nenum { LIB = 4 };\n#else\nenum { LIB = 5 };\n#endif",
    "enum { LIB = 6 };\n#define SAVED 1\n#pragma push_macro(\"SAVED\")\n#undef SAVED",
    "enum { LIB = 7 };\n#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored \"-Wdiv-by-zero\"",
    "enum { LIB = 8 };\n#undef assert\n#define assert(x) 1",
];

/// Ways for the source to end. Some keep it from the cache, so each has only its turn.
const ENDINGS: &[&str] = &[
    "",
    "// a comment",
    "#pragma pop_macro(\"SAVED\")\n#ifdef SAVED\nPLACE int saved;\n#endif",
    "#pragma GCC diagnostic pop\nPLACE int divide(int x) { return x / 0; }",
    "PLACE int checked(int x) { assert(x); return x; }",
    "#define HAVE(x) __has_include(<x.h>)\n#if HAVE(up)\nPLACE int up;\n#endif",
    "#include \"twin-1.h\"\n#include \"twin-2.h\"",
    "#define UP <../up.h>\nPLACE int more[] = {\n#include UP\n};",
];

/// Bodies of the kernel. They differ in their number of lines.
const KERNELS: &[&str] = &[
    "*p = 1;",
    "*p = 2;",
    "\n*p = 1;\n",
    "\n\nint unused;\n*p = project();\n",
];

/// Host code after the kernel. Some shows its line or its file, in the object or in a warning.
const HOST_CODE: &[&str] = &[
    "int host() { return 1; }",
    "int host() { return project(); }",
    "int host() { return __LINE__; }",
    "int host() { return __builtin_LINE(); }",
    "const char *host() { return __FILE__; }",
    "int host(int a, unsigned b) { return a < b; }",
];

/// What the project's own header may hold. The source includes it in quotes, after the library.
const PROJECT_HEADERS: &[&str] = &[
    "#pragma once\nBOTH int project() { return 1; }",
    "#if !defined(OWN)\n#pragma once\n#endif\nBOTH int project() { return 2; }",
    "#warning old\nBOTH int project() { return 3; }",
    "BOTH int project() { int unused; return sizeof(__FILE__); }",
    "template <class T> BOTH T inner(T x) { return x + __COUNTER__; }\nBOTH int project() { return inner(4); }",
    "#include \"a-list.h\"\nBOTH int project() { return sizeof(__builtin_FILE()[0]) + LISTED; }",
    "int next();\nnamespace n { int first = next(); }\nint second = next();\nBOTH int project() { return 6; }",
    "auto twice = [](int x) { return 2 * x; };\nenum { SEVEN = 7 };\nBOTH int project() { return SEVEN; }",
    "namespace { struct Local { int x = 5; }; }\nBOTH int project() { return Local().x; }",
];

/// Lines of shell that change the way to a header, or what only some compilers see of it.
const REARRANGEMENTS: &[&str] = &[
    "ln -sfn 1 current",
    "ln -sfn 2 current",
    "mv 1 swap; mv 2 1; mv swap 2",
    "mv one swap; mv two one; mv swap two",
    "ln -sfn ../last/b.h one/a.h",
    "ln -sfn ../nowhere one/opt.h",
    "touch 1/system/inner-opt.h",
    "rm -f 1/system/inner-opt.h",
    "echo '#define INNER 12' >1/system/inner.h",
    "echo '#define INNER 13' >1/system/inner.h",
    "echo '#define EXTRA' >one/forced.h",
    "echo '#define LISTED 2' >a-list.h",
    "rm -f a-list.h",
    "rm -f twin-2.h; cp -p twin-1.h twin-2.h",
    "rm -f twin-2.h; ln twin-1.h twin-2.h",
    "rm -f twin-2.h; cp twin-1.h twin-2.h; touch -d 2020-01-01 twin-2.h",
];

/// Each header adds a number to a list, so the output shows which were read, and in what order.
const SOURCE: &str = r#"#include <assert.h>
#include <lib.h>
#include "project.h"
#define NAME(x) <sub/x.h>
PLACE int list[] = { LIB,
#include "a.h"
#include NAME(b)
#if __has_include(<opt.h>)
-1,
#endif
#ifdef EXTRA
#include <b.h>
#endif
#ifdef OWN
-2,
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
        from: PathBuf,
        to: PathBuf,
    },
    Remove(PathBuf),
    Toggle(&'static str),
    Library(&'static str),
    Ending(&'static str),
    Rearrange(&'static str),
    Kernel(&'static str),
    Host(&'static str),
    ProjectHeader(&'static str),
    /// Work goes on in a copy of the checkout, whose files have new times.
    MoveCheckout,
}

fn change() -> impl Strategy<Value = Change> {
    let file = || (select(DIRS), select(NAMES)).prop_map(|(dir, name)| Path::new(dir).join(name));
    prop_oneof![
        4 => (file(), 0..3u8, any::<bool>()).prop_map(|(file, number, includes_b)| Change::Write { file, number, includes_b }),
        1 => (file(), file()).prop_map(|(from, to)| Change::Move { from, to }),
        1 => file().prop_map(Change::Remove),
        3 => select(FLAGS).prop_map(Change::Toggle),
        2 => select(LIBRARIES).prop_map(Change::Library),
        3 => select(ENDINGS).prop_map(Change::Ending),
        4 => select(REARRANGEMENTS).prop_map(Change::Rearrange),
        4 => select(KERNELS).prop_map(Change::Kernel),
        3 => select(HOST_CODE).prop_map(Change::Host),
        3 => select(PROJECT_HEADERS).prop_map(Change::ProjectHeader),
        3 => Just(Change::MoveCheckout),
    ]
}

struct Project {
    sandbox: Sandbox,
    /// The directory of the checkout that is worked in.
    checkout: String,
    flags: Vec<&'static str>,
    kernel: &'static str,
    host: &'static str,
    ending: &'static str,
}

impl Project {
    fn new(flags: &[&'static str]) -> Self {
        let mut sandbox = project();
        sandbox.set("CUDRIVE_CLANG", tool("clang++-22"));
        let project = Self {
            sandbox,
            checkout: "checkout".into(),
            flags: [&["-Ione", "-Itwo", "-Icurrent/inc"], flags].concat(),
            kernel: KERNELS[0],
            host: HOST_CODE[0],
            ending: ENDINGS[0],
        };
        for name in ["last/a.h", "last/b.h", "last/sub/b.h", "1/up.h", "2/up.h"] {
            project.write(name, "9,\n");
        }
        for version in ["1", "2"] {
            project.write(format!("{version}/system/lib.h"), library(LIBRARIES[1]));
            project.write(
                format!("{version}/system/inner.h"),
                format!("#define INNER 1{version}\n"),
            );
        }
        project.write("last/forced.h", "");
        project.write("last/a-list.h", "#define LISTED 1\n");
        project.write("twin-1.h", "#pragma once\nPLACE int once = 1;\n");
        project.write_project_header(PROJECT_HEADERS[0]);
        project.write_source();
        project.shell("mkdir one two; ln -s 1 current; ln twin-1.h twin-2.h");
        project
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.sandbox.path(&self.checkout).join(name)
    }

    fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) {
        self.sandbox.write(self.path(name), content);
    }

    fn shell(&self, script: &str) {
        shell(&self.sandbox, &format!("cd {}; {script}", self.checkout));
    }

    fn write_project_header(&self, text: &str) {
        let both = "#ifdef __CUDACC__\n#define BOTH inline __host__ __device__\n#else\n#define BOTH inline\n#endif";
        self.write("project.h", format!("{both}\n{text}\n"));
    }

    fn write_source(&self) {
        let Self {
            kernel,
            host,
            ending,
            ..
        } = self;
        let kernel =
            format!("#ifdef __CUDACC__\n__global__\n#endif\nvoid kernel(int *p) {{ {kernel} }}");
        self.write("s.cu", format!("{SOURCE}{kernel}\n{host}\n{ending}\n"));
    }

    fn apply(&mut self, change: &Change) {
        let remove = |file: &Path| drop(std::fs::remove_file(self.path(file)));
        match change {
            Change::Write {
                file,
                number,
                includes_b,
            } => {
                let include = "#if __INCLUDE_LEVEL__ < 2\n#include \"b.h\"\n#endif\n";
                let include = if *includes_b { include } else { "" };
                remove(file);
                self.write(file, format!("{number}, sizeof(__FILE__),\n{include}"));
            }
            Change::Move { from, to } => drop(std::fs::rename(self.path(from), self.path(to))),
            Change::Remove(file) => remove(file),
            Change::Toggle(flag) if self.flags.contains(flag) => self.flags.retain(|it| it != flag),
            Change::Toggle(flag) => self.flags.push(flag),
            Change::Library(text) => self.write("current/system/lib.h", library(text)),
            Change::ProjectHeader(text) => self.write_project_header(text),
            Change::Rearrange(script) => self.shell(script),
            Change::Ending(text) => self.ending = text,
            Change::Kernel(text) => self.kernel = text,
            Change::Host(text) => self.host = text,
            Change::MoveCheckout => {
                self.shell(&format!("cp -R . ../{}-2", self.checkout));
                self.checkout += "-2";
            }
        }
        if matches!(
            change,
            Change::Ending(_) | Change::Kernel(_) | Change::Host(_)
        ) {
            self.write_source();
        }
    }

    fn compile(&self, command: &str) -> Compiled {
        let flags = self.flags.join(" ");
        let line =
            format!("{command} '@/s.cu' -o out {flags} -isystem '@/current/system' -isystem last");
        let top = self.sandbox.path(&self.checkout).display().to_string();
        checked_in(&self.sandbox, &self.checkout, &line.replace('@', &top))
    }
}

/// A library that both clang and gcc precompile.
fn library(text: &str) -> String {
    long_header(&heavy(text))
}

/// Compares the cached with the uncached compile after each of `length` edits. `command` has no
/// source and no output. With a `server`, each edit empties the local cache. Returns the most precompiled headers that one sequence made.
fn never_stale(command: &str, server: Option<&Nginx>, sequences: u32, length: usize) -> usize {
    let asked = std::env::var("CUDRIVE_TEST_SEQUENCES").map(|count| count.parse().unwrap());
    let config = Config {
        cases: asked.unwrap_or(sequences),
        rng_seed: RngSeed::Fixed(5),
        failure_persistence: None,
        max_shrink_iters: 20,
        ..Config::default()
    };
    let [edits, successes, hits, precompiled] = [0; 4].map(Cell::new);
    let sequence = |(has_base, changes): (bool, Vec<Change>)| {
        let mut project = Project::new(if has_base { &["--base-dir=."] } else { &[] });
        server.inspect(|server| server.serve(&mut project.sandbox));
        assert_eq!(project.compile(command).effect.status, 0);
        for change in &changes {
            project.apply(change);
            server.inspect(|_| _ = project.sandbox.cudrive("cache clear").ok());
            let compiled = project.compile(command);
            edits.update(|count| count + 1);
            successes.update(|count| count + usize::from(compiled.effect.status == 0));
            hits.update(|count| count + usize::from(compiled.ran.is_empty()));
        }
        precompiled.update(|most| most.max(layers(&project.sandbox).len()));
        Ok(())
    };
    let changes = (any::<bool>(), prop::collection::vec(change(), length));
    TestRunner::new(config).run(&changes, sequence).unwrap();
    let [edits, successes, hits] = [edits, successes, hits].map(Cell::into_inner);
    println!("`{command}`: {edits} edits, {successes} compiled, {hits} were full hits");
    assert!(hits > 0 && 2 * successes > edits);
    precompiled.get()
}

#[test]
fn with_gcc_alone() {
    never_stale("-x c++ -c -DPLACE=", None, matrix(&[1], &[16])[0], 25);
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn with_the_nvidia_front_end() {
    never_stale("-c -DPLACE=__device__", None, matrix(&[1], &[3])[0], 10);
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn with_the_clang_front_end_and_precompiled_headers() {
    let command = "--frontend=clang -ptx -DPLACE=__device__";
    assert!(never_stale(command, None, 6, 10) > 1);
}

#[test]
#[ignore = "slow; `scripts/test --full` runs it"]
fn through_a_shared_cache() {
    let server = Nginx::start();
    never_stale("-x c++ -c -DPLACE=", Some(&server), 4, 25);
    never_stale("-c -DPLACE=__device__", Some(&server), 1, 10);
}
