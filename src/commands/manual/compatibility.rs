//! The page of every nvcc option under each front end.

use std::fmt::Write;

use crate::args::{OnClang, SPECS};
use crate::frontend::nvidia::DONE_INSIDE_NVCC;

const INTRODUCTION: &str = "\
# nvcc's options

<!-- Generated from src/args/table.rs; `CUDRIVE_BLESS=1 cargo test` rewrites it. -->

This page lists every option of nvcc 12.0 to 13.5. The last two columns say what happens to it under each *front end*: when cudrive compiles
with NVIDIA's tools, which is the default, and when it compiles with [clang](clang.md). cudrive's own options are in [compiling.md](compiling.md#settings).

- **nvidia**: cudrive asks the toolkit's nvcc what the option means. So an option that your release lacks is refused as nvcc
  refuses it, and one that this page lacks still works. *Handed off* means that cudrive passes the whole command to nvcc, which
  runs it one tool at a time and without the cache.
- **clang**: a *translated* option has the same meaning as under nvcc. A *harmless* one is accepted, and does not change what the
  program does. A *refused* one stops the compile with the reason.

A value follows `=` or is the next word. Only `-O`, `-I`, `-D`, `-U`, `-l`, `-L`, `-t` and `-m` also
take it with nothing in between, as in `-O3`. A list is cut at commas, except at `\\,` and within double quotes.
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
