//! `--plan`: the steps and their edges, as text and as JSON.

use std::fmt::Write;
use std::path::Path;

use serde_json::json;

use super::arg::Arg;
use super::file::File;
use super::graph::Graph;
use super::step::{Action, Step, StepId};
use super::steps::Plan;
use crate::text::shell::pasteable;
use crate::text::{OsText, joined};

/// A step of the plan, with its place in the graph.
struct ListedStep<'a> {
    id: StepId,
    step: &'a Step,
    after: Vec<StepId>,
    /// For a helper, the step whose miss makes it run.
    on_miss_of: Option<StepId>,
}

impl Plan {
    fn shown_scratch(&self) -> &Path {
        self.keep_dir.as_deref().unwrap_or(Path::new("SCRATCH"))
    }

    /// Every step, in the order of their ids.
    fn listed(&self) -> Vec<ListedStep<'_>> {
        let mut listed = Vec::new();
        for (step, (id, after)) in self
            .steps
            .iter()
            .zip(Graph::of(&self.steps).by_id(&self.ids()))
        {
            listed.extend(step.helpers(id).map(|(helper, step)| ListedStep {
                id: helper,
                step,
                after: Vec::new(),
                on_miss_of: Some(id),
            }));
            listed.push(ListedStep {
                id,
                step,
                after,
                on_miss_of: None,
            });
        }
        listed
    }

    pub fn to_text(&self) -> String {
        let scratch = self.shown_scratch();
        let mut text = String::new();
        for ListedStep {
            id,
            step,
            after,
            on_miss_of,
        } in self.listed()
        {
            let waits = match (after.as_slice(), on_miss_of) {
                (_, Some(served)) => format!("  (if {served} is not in the cache)"),
                _ if step.is_ordered() && id.0 > 0 => "  (after all above)".to_owned(),
                ([], _) => String::new(),
                (edges, _) => format!("  (after {})", joined(edges, ", ")),
            };
            let [inputs, outputs] =
                [&step.inputs, &step.outputs].map(|files| paths(files, scratch).join(" "));
            let line = match &step.action {
                Action::Builtin(_) => format!("built in: {inputs} -> {outputs}"),
                Action::Expand(expansion) if outputs.is_empty() => {
                    format!("expands into {expansion}")
                }
                Action::Expand(expansion) => format!("expands into {expansion} -> {outputs}"),
                _ => joined(step.words(scratch).iter().map(pasteable), " "),
            };
            let _ = writeln!(text, "{id}: {}{waits}\n    {line}", step.title());
            if !step.on_miss.args.is_empty() {
                let words = step
                    .on_miss
                    .args
                    .iter()
                    .map(|arg| pasteable(arg.show(scratch)));
                let _ = writeln!(
                    text,
                    "    and, for a result that can be stored: {}",
                    joined(words, " ")
                );
            }
        }
        text
    }

    pub fn to_json(&self) -> String {
        let scratch = self.shown_scratch();
        let shown = |args: &[Arg]| Vec::from_iter(args.iter().map(|arg| OsText(arg.show(scratch))));
        let steps = self.listed().into_iter().map(
            |ListedStep {
                 id,
                 step,
                 after,
                 on_miss_of,
             }| {
                json!({
                    "id": id,
                    "kind": step.kind,
                    "source": step.source.as_ref().map(OsText),
                    "target": step.target,
                    "action": match step.action {
                        Action::Spawn(_) => "spawn",
                        Action::Shell(_) => "shell",
                        Action::Builtin(_) => "builtin",
                        Action::Expand(_) => "expand",
                    },
                    "command": Vec::from_iter(step.words(scratch).into_iter().map(OsText)),
                    "on_miss_args": shown(&step.on_miss.args),
                    "inputs": paths(&step.inputs, scratch),
                    "outputs": paths(&step.outputs, scratch),
                    "after": after,
                    "ordered": step.is_ordered(),
                    "on_miss_of": on_miss_of,
                    "detail": step,
                })
            },
        );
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
