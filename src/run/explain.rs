//! The lines of `--explain` that follow a compile: one for each step of the plan.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;
use std::path::Path;

use super::events::Place;
use super::timeline::{StepReport, Timeline, combined};
use crate::cache::{LastCompile, Verdict};
use crate::config::Size;
use crate::inputs::Miss;
use crate::plan::{Action, StepId};
use crate::remote::Traffic;
use crate::text::counted;
use crate::text::shell::quoted;

/// The last compile of each source that has had one.
pub type LastCompiles<'a> = HashMap<&'a Path, LastCompile>;

/// The text. The steps that one has expanded into are summed up in its line, and listed in the trace.
pub fn steps(timeline: &Timeline, last: &LastCompiles) -> String {
    let mut children: BTreeMap<StepId, Vec<&StepReport>> = BTreeMap::new();
    let parent = |report: &StepReport| timeline.0.get(&report.parent?);
    let is_expanded = |report: &StepReport| matches!(report.step.action, Action::Expand(_));
    let mut text = String::new();
    for report in timeline
        .0
        .values()
        .filter(|report| parent(report).is_some_and(is_expanded))
    {
        children
            .entry(report.parent.unwrap_or_default())
            .or_default()
            .push(report);
    }
    for (id, report) in timeline
        .0
        .iter()
        .filter(|(_, report)| !parent(report).is_some_and(is_expanded))
    {
        let served = parent(report).filter(|_| report.step.source.is_none());
        let title = match served {
            Some(served) => format!(
                "{} the tool of {}",
                report.step.title(),
                served.step.title()
            ),
            None => report.step.title(),
        };
        let figures = figures(report, children.get(id).map_or(&[], Vec::as_slice));
        let _ = writeln!(text, "cudrive: {title}: {figures}{}", remarks(report, last));
    }
    text
}

fn figures(report: &StepReport, children: &[&StepReport]) -> String {
    let usages = children.iter().filter_map(|child| child.usage);
    let usage = report.usage.into_iter().chain(usages).reduce(combined);
    let cpu = report.own_cpu + usage.map(|usage| usage.cpu).unwrap_or_default();
    let mut text = format!(
        "{:.3} s, {:.3} s CPU",
        report.wall().as_secs_f64(),
        cpu.as_secs_f64()
    );
    text.extend(usage.map(|usage| format!(", {}", Size(usage.peak_memory))));
    text.extend((!children.is_empty()).then(|| format!(", {}", counted(children.len(), "run"))));
    text
}

/// The verdict, with what is new about a step that has never been seen, and the notes.
fn remarks(report: &StepReport, last: &LastCompiles) -> String {
    let differences = || {
        let last = last.get(report.step.source.as_deref()?)?;
        Some(format!(
            ": {}",
            last.differences(&report.step, report.key.as_ref()?)
        ))
    };
    let mut text = String::new();
    if let Some(verdict) = report.verdict.as_ref().filter(|_| report.parent.is_none()) {
        let _ = write!(text, ", {verdict}");
        text.extend(
            (*verdict == Verdict::Miss(Miss::New))
                .then(differences)
                .flatten(),
        );
        if let Verdict::Miss(Miss::Elsewhere(base)) = verdict {
            let base = quoted(base);
            let _ = write!(
                text,
                ": --base-dir={} would have given a hit",
                base.display()
            );
        }
    }
    match (report.place, report.worker_time) {
        (Place::SharedCache, _) => text.push_str(" in the shared cache"),
        (Place::Farm, Some(time)) => {
            let _ = write!(text, ", ran remotely in {:.3} s", time.as_secs_f64());
        }
        _ => {}
    }
    text.extend((report.traffic != Traffic::default()).then(|| format!(", {}", report.traffic)));
    text.extend(report.notes.iter().map(|note| format!(", {note}")));
    text
}
