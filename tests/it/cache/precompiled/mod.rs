//! Precompiled headers: they change nothing, are built once, and only where they pay.

mod choice;
mod code;
mod includes;
mod macros;
mod messages;
mod state;

use std::cell::Cell;

use super::*;
use crate::support::{matrix, tool};

/// A header that is large enough to be worth precompiling.
pub fn heavy(text: &str) -> String {
    format!("#pragma once\n{text}\n{}", "// padding\n".repeat(30_000))
}

pub fn layers(sandbox: &Sandbox) -> Vec<PathBuf> {
    let dir = cache_dir(sandbox).join("pch");
    let names = sandbox.files(&dir).into_iter();
    names
        .filter(|name| name.extension() == Some("pch".as_ref()))
        .map(|name| dir.join(name))
        .collect()
}

/// What `--explain` says of precompiled headers, for each pass and for each that ran again.
fn notes(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let stderr = sandbox.cudrive(line).arg("--explain").run().stderr;
    let note = |line: &str| {
        let again = line
            .find("compiled again ")
            .or(line.find("no precompiled headers"));
        let layers = (line.split_once(" headers in "))
            .or(line.split_once("1 header in "))
            .map(|(_, note)| note);
        layers.or(again.map(|at| &line[at..])).map(str::to_owned)
    };
    stderr.lines().filter_map(note).collect()
}

/// A project under the clang front end, with one source that is edited before each compile.
struct Project {
    sandbox: Sandbox,
    source: &'static str,
    flags: String,
    edits: Cell<u32>,
}

impl Project {
    /// It compiles the device side of `k.cu`. `system` is a directory of system headers, and `inc` one of its own.
    fn new() -> Self {
        Self::with_clang("clang++-22")
    }

    fn with_clang(program: &str) -> Self {
        let mut sandbox = project();
        sandbox
            .set("CUDRIVE_FRONTEND", "clang")
            .set("CUDRIVE_CLANG", tool(program));
        let dirs =
            ["early", "system"].map(|dir| format!("-isystem '{}'", sandbox.path(dir).display()));
        let flags = format!("-ptx -Iinc {}", dirs.join(" "));
        Self {
            sandbox,
            source: "k.cu",
            flags,
            edits: Cell::new(0),
        }
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        self.sandbox.write(name, text);
    }

    fn line(&self) -> String {
        format!(
            "-arch=sm_80 {} -o out -MD -MF out.d {}",
            self.source, self.flags
        )
    }

    /// Compiles a new version of `source`, and returns the notes.
    fn edit(&self, source: &str) -> Vec<String> {
        self.edits.update(|count| count + 1);
        self.write(
            self.source,
            format!("{source}\n// edit {}\n", self.edits.get()),
        );
        let notes = notes(&self.sandbox, &self.line());
        for output in ["out", "out.d"] {
            let _ = std::fs::remove_file(self.sandbox.path(output));
        }
        notes
    }

    /// Compiles a new version of `source`. Each pass's note must have all of `parts`, and none may run again.
    #[track_caller]
    fn says(&self, source: &str, parts: &[&str]) {
        let notes = self.edit(source);
        let fits =
            |note: &String| parts.iter().all(|part| note.contains(part)) && !note.contains("again");
        assert!(
            !notes.is_empty() && notes.iter().all(fits),
            "{notes:#?} for\n{source}"
        );
    }

    /// What the last compile gave, which must be what `--no-cache` gives.
    #[track_caller]
    fn checked(&self) -> Effect {
        checked(&self.sandbox, &self.line()).effect
    }

    /// Compiles `source` twice, so that its includes get their layer if they can, and checks the second time.
    #[track_caller]
    fn twice(&self, source: &str, parts: &[&str]) -> Effect {
        self.edit(source);
        self.says(source, parts);
        self.checked()
    }
}

impl Effect {
    fn has(&self, text: &str) -> bool {
        self.output
            .as_ref()
            .is_some_and(|output| String::from_utf8_lossy(output).contains(text))
    }
}

const BUILT: &str = "2 layers, 1 of them built now";
const REUSED: &str = "2 layers, 0 of them built now";
const ONLY_PRELUDE: &str = "1 layer, 0 of them built now";
const WHOLE: &str = "the leading includes end there";
