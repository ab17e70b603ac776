//! The page of every nvcc option under each front end.

use std::fmt::Write;

use crate::args::{OnClang, SPECS};
use crate::frontend::nvidia::DONE_INSIDE_NVCC;

const INTRODUCTION: &str = "\
# nvcc's options

<!-- Generated from src/args/table.rs; `CUDRIVE_BLESS=1 cargo test` rewrites it. -->

Every option of nvcc 12.0 to 13.5, and what each front end does with it.

- **nvidia**: the toolkit's nvcc judges the option, so one that a release lacks is refused as nvcc
  refuses it, and one that this page lacks still works. *Handed off* means that nvcc runs the whole
  command, in sequence and uncached, because it does that work itself.
- **clang**: *translated* has nvcc's meaning. *Harmless* is accepted and does not change what the
  program does. *Refused* stops the compile with the reason. [clang.md](clang.md) has the other
  differences.

A value follows `=` or is the next word. Only `-O`, `-I`, `-D`, `-U`, `-l`, `-L`, `-t` and `-m` also
take it glued. A list is cut at commas; `\\,` and double quotes protect one.
";

pub fn page() -> String {
    let mut page = INTRODUCTION.to_owned();
    for group in SPECS.chunk_by(|a, b| a.group == b.group) {
        let _ = writeln!(
            page,
            "\n## {}\n\n| Option | Meaning | nvidia | clang |\n|---|---|---|---|",
            group[0].group
        );
        for spec in group {
            let nvidia = if DONE_INSIDE_NVCC.contains(&spec.opt) {
                "handed off"
            } else {
                "yes"
            };
            let clang = match spec.on_clang {
                OnClang::Translated => "translated".to_owned(),
                OnClang::Harmless => "harmless".to_owned(),
                OnClang::Refused(reason) => format!("refused: {reason}"),
            };
            let (synopsis, help) = (
                spec.synopsis().replace('|', "\\|"),
                spec.help.replace("__", "\\_\\_"),
            );
            let _ = writeln!(page, "| `{synopsis}` | {help} | {nvidia} | {clang} |");
        }
    }
    page
}
