//! The runner that puts the sources' real names back into the messages of cudafe++ and cicc, which
//! under a base directory know only relative ones.

use bstr::ByteSlice;

use super::outcome::Outcome;
use super::runner::{Runner, Task};
use crate::flags::Tool;
use crate::plan::Base;

/// It stands just before the local runner.
pub struct RealNamesRunner<'a>(pub &'a dyn Runner);

impl Runner for RealNamesRunner<'_> {
    fn run(&self, task: &Task) -> Outcome {
        let mut outcome = self.0.run(task);
        let is_renamed = matches!(task.step.policy.tool, Some(Tool::Cudafe | Tool::Cicc));
        if let Some(base) = (task.step.base.as_ref()).filter(|it| it.renames_sources && is_renamed)
        {
            let lines = outcome.messages.stderr.lines_with_terminator();
            outcome.messages.stderr = lines.flat_map(|line| with_real_names(line, base)).collect();
        }
        outcome
    }
}

/// One line of messages. It may begin with `NAME(12): `, and hold `line 12 of NAME`. The last
/// one counts the errors in `the compilation of "NAME"`.
fn with_real_names(line: &[u8], base: &Base) -> Vec<u8> {
    let is_quoted = line.starts_with(b"  ") && !line.starts_with(b"    ");
    let starts = leading_name(line)
        .into_iter()
        .chain(later_names(line).filter(|_| !is_quoted));
    let (mut restored, mut copied) = (Vec::new(), 0);
    for start in starts {
        // Only a name's beginning changes, so its end need not be found.
        if let Some(rest) = base.real_name(&line[start..]) {
            let kept = line[start..]
                .strip_prefix(b"./")
                .unwrap_or(&line[start..])
                .len();
            restored.extend(&line[copied..start]);
            restored.extend(&rest[..rest.len() - kept]);
            copied = line.len() - kept;
        }
    }
    restored.extend(&line[copied..]);
    restored
}

/// Where the name of `NAME(12): ` begins, after any colours.
fn leading_name(line: &[u8]) -> Option<usize> {
    let mut rest = line;
    while let Some(colour) = rest.strip_prefix(b"\x1b[") {
        rest = colour.split_once_str("m")?.1;
    }
    let end = rest
        .find("): ")
        .into_iter()
        .chain(rest.find(")\x1b["))
        .min()?;
    let (name, number) = rest[..end].rsplit_once_str("(")?;
    let is_place = !name.starts_with(b" ") && !name.contains_str(": ") && is_number(number);
    is_place.then_some(line.len() - rest.len())
}

/// Where the name of each `line 12 of NAME` begins, or that of the whole compilation.
fn later_names(line: &[u8]) -> impl Iterator<Item = usize> {
    let total = line.split_once_str(" detected in the compilation of \"");
    let places = line.find_iter(" line ").filter_map(|at| {
        let (number, name) = line[at + " line ".len()..].split_once_str(" of ")?;
        is_number(number).then_some(line.len() - name.len())
    });
    let total = total.map(|(_, name)| line.len() - name.len());
    total
        .into_iter()
        .chain(places.filter(move |_| total.is_none()))
}

fn is_number(text: &[u8]) -> bool {
    !text.is_empty() && text.iter().all(u8::is_ascii_digit)
}

#[test]
fn names_are_found_where_the_tools_put_them() {
    let base = Base::new("/a".into());
    for (line, expected) in [
        (
            "k (1).cu(2): error: x (declared at line 3 of ./../b.h)\n",
            "/a/k (1).cu(2): error: x (declared at line 3 of ../b.h)\n",
        ),
        (
            "\x1b[01m\x1b[0mk.cu(2)\x1b[0m: warning\n",
            "\x1b[01m\x1b[0m/a/k.cu(2)\x1b[0m: warning\n",
        ),
        (
            "          during \"f(int)\" at line 7 of inc/b.h\n",
            "          during \"f(int)\" at line 7 of /a/inc/b.h\n",
        ),
        ("/usr/s.h(2): note\n", "/usr/s.h(2): note\n"),
        (
            "  case f(2): puts(\" line 1 of 2\");\n",
            "  case f(2): puts(\" line 1 of 2\");\n",
        ),
    ] {
        assert_eq!(with_real_names(line.as_bytes(), &base).as_bstr(), expected);
    }
}
