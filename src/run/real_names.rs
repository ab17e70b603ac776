//! The runner that puts the sources' real names back into the messages of cudafe++ and cicc, which
//! under a base directory know only relative ones.

use std::collections::HashMap;
use std::path::Path;

use bstr::ByteSlice;

use super::outcome::Outcome;
use super::runner::{Runner, Task};
use crate::flags::Tool;
use crate::inputs::occurrences;
use crate::plan::{Base, FileType, Marker, Step, for_each_line};

/// Real names, by the relative ones.
type RealNames = HashMap<Vec<u8>, Vec<u8>>;

/// It stands just before the local runner.
pub struct RealNamesRunner<'a> {
    pub next: &'a dyn Runner,
    /// Where the scratch files lie.
    pub dir: &'a Path,
}

impl Runner for RealNamesRunner<'_> {
    fn run(&self, task: &Task) -> Outcome {
        let mut outcome = self.next.run(task);
        let stderr = &mut outcome.messages.stderr;
        if let Some(base) = task.step.base.as_ref().filter(|base| base.renames_sources)
            && matches!(task.step.policy.tool, Some(Tool::Cudafe | Tool::Cicc))
            && !stderr.is_empty()
        {
            *stderr = with_real_names(stderr, &self.real_names(&task.step, base));
        }
        outcome
    }
}

impl RealNamesRunner<'_> {
    /// Those of the files in the line markers of the step's text.
    fn real_names(&self, step: &Step, base: &Base) -> RealNames {
        let mut names = RealNames::new();
        let texts = step
            .inputs
            .iter()
            .filter(|it| it.file_type == FileType::Preprocessed);
        for text in texts.filter_map(|text| std::fs::File::open(text.path(self.dir)).ok()) {
            // A name that is missed only stays relative.
            let _ = for_each_line(text, |line| {
                let name = Marker::of(line).and_then(|marker| marker.name());
                names.extend(name.and_then(|name| Some((name.to_vec(), base.real_name(&name)?))));
                Ok(())
            });
        }
        names
    }
}

fn with_real_names(messages: &[u8], names: &RealNames) -> Vec<u8> {
    let (mut restored, mut copied) = (Vec::with_capacity(messages.len()), 0);
    for span in occurrences(messages, names.keys().map(Vec::as_slice)) {
        let line_start = messages[..span.start]
            .rfind_byte(b'\n')
            .map_or(0, |at| at + 1);
        if names_a_file(&messages[line_start..span.start], &messages[span.end..]) {
            restored.extend(&messages[copied..span.start]);
            restored.extend(&names[&messages[span.clone()]]);
            copied = span.end;
        }
    }
    restored.extend(&messages[copied..]);
    restored
}

/// Whether the tools put a file's name between these texts, of which `before` begins a line. They
/// write `NAME(12): `, `line 12 of NAME` and `the compilation of "NAME"`.
fn names_a_file(before: &[u8], after: &[u8]) -> bool {
    let before = anstream::adapter::strip_bytes(before).into_vec();
    let follows_line = before
        .strip_suffix(b" of ")
        .is_some_and(|start| (start.trim_end_with(|it| it.is_ascii_digit())).ends_with(b" line "));
    before.is_empty() && matches!(after, [b'(', b'0'..=b'9', ..])
        || follows_line && matches!(after, [] | [b'\n' | b')' | b' ' | b',' | b'\x1b', ..])
        || before.ends_with(b" in the compilation of \"") && after.starts_with(b"\"")
}

#[test]
fn names_are_replaced_where_the_tools_put_them() {
    let names = [("k: 1.cu", "/a/k: 1.cu"), ("./../b.h", "../b.h")];
    let names = names
        .map(|(relative, real)| (relative.into(), real.into()))
        .into();
    for (line, expected) in [
        (
            "k: 1.cu(2): error: x (declared at line 3 of ./../b.h)",
            "/a/k: 1.cu(2): error: x (declared at line 3 of ../b.h)",
        ),
        (
            "\x1b[01m\x1b[0m./../b.h(2)\x1b[0m: warning",
            "\x1b[01m\x1b[0m../b.h(2)\x1b[0m: warning",
        ),
        (
            "1 error detected in the compilation of \"./../b.h\".",
            "1 error detected in the compilation of \"../b.h\".",
        ),
        (
            "stdin(2): see line 3 of README",
            "stdin(2): see line 3 of README",
        ),
        ("  puts(\"./../b.h(2)\");", "  puts(\"./../b.h(2)\");"),
    ] {
        assert_eq!(with_real_names(line.as_bytes(), &names).as_bstr(), expected);
    }
}
