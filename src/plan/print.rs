//! `--plan`: the steps and their edges, as text and as JSON.

use std::ffi::OsString;
use std::fmt::Write;
use std::path::Path;

use serde_json::json;

use super::{Action, File, Graph, Plan, Step};
use crate::text::joined;
use crate::text::shell::pasteable;

impl Plan {
    fn shown_scratch(&self) -> &Path {
        self.keep_dir.as_deref().unwrap_or(Path::new("SCRATCH"))
    }

    pub fn to_text(&self) -> String {
        let scratch = self.shown_scratch();
        let mut text = String::new();
        for (index, (step, after)) in self
            .steps
            .iter()
            .zip(Graph::of(&self.steps).after)
            .enumerate()
        {
            let waits = match after.as_slice() {
                _ if step.is_ordered() && index > 0 => "  (after all above)".to_owned(),
                [] => String::new(),
                edges => format!("  (after {})", joined(edges, ", ")),
            };
            let line = match &step.action {
                Action::Builtin(_) => {
                    let [inputs, outputs] =
                        [&step.inputs, &step.outputs].map(|files| paths(files, scratch).join(" "));
                    format!("built in: {inputs} -> {outputs}")
                }
                _ => joined(words(step, scratch).iter().map(pasteable), " "),
            };
            let _ = writeln!(text, "{index}: {}{waits}\n    {line}", step.title());
        }
        text
    }

    pub fn to_json(&self) -> String {
        let scratch = self.shown_scratch();
        let steps = self.steps.iter().zip(Graph::of(&self.steps).after).enumerate().map(|(index, (step, after))| {
            json!({
                "id": index,
                "kind": step.kind,
                "source": step.source.as_deref().map(Path::to_string_lossy),
                "target": step.target,
                "action": match step.action {
                    Action::Spawn(_) => "spawn",
                    Action::Shell(_) => "shell",
                    Action::Builtin(_) => "builtin",
                },
                "command": words(step, scratch).iter().map(|word| word.to_string_lossy()).collect::<Vec<_>>(),
                "inputs": paths(&step.inputs, scratch),
                "outputs": paths(&step.outputs, scratch),
                "after": after,
                "ordered": step.is_ordered(),
            })
        });
        format!(
            "{:#}\n",
            json!({ "schema": 1, "steps": steps.collect::<Vec<_>>() })
        )
    }
}

fn paths(files: &[File], scratch: &Path) -> Vec<String> {
    files
        .iter()
        .map(|file| file.path(scratch).display().to_string())
        .collect()
}

fn words(step: &Step, scratch: &Path) -> Vec<OsString> {
    match &step.action {
        Action::Spawn(command) => {
            let args = command.args.iter().map(|arg| arg.show(scratch));
            std::iter::once(command.program.resolve(scratch).into())
                .chain(args)
                .collect()
        }
        Action::Shell(line) => vec!["sh".into(), "-c".into(), line.show(scratch)],
        Action::Builtin(_) => Vec::new(),
    }
}
