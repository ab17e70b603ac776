//! The step that identifies a tool, which expands into probes.

use super::events::Stopwatch;
use super::outcome::ExitStatus;
use super::runner::{Runner, Task};
use crate::inputs::{Identification, InputContext, ToolCall, ToolIdentity, Uncacheable};
use crate::plan::Expansion;
use crate::system::{Moment, lock};

/// The identity of a task's tool, as it has been since `started`. Unless the store knows it, `runner` runs probes.
pub fn identify(
    task: &Task,
    inputs: &InputContext,
    runner: &dyn Runner,
    started: Moment,
) -> Result<ToolIdentity, Uncacheable> {
    let call = ToolCall::of(&task.step, inputs)?;
    let identification = Identification::new(&call, &inputs.files, started);
    let _turn = lock(&inputs.identifying);
    if let Some(known) = identification.recall() {
        return known;
    }
    let helper = task
        .helper(Expansion::IdentifyTool)
        .ok_or(Uncacheable::UnknownTool)?;
    let stopwatch = Stopwatch::start();
    let identity = probe(&helper, identification, runner);
    helper.ran(stopwatch, ExitStatus::Exited(identity.is_err().into()));
    identity
}

fn probe(
    helper: &Task,
    mut identification: Identification,
    runner: &dyn Runner,
) -> Result<ToolIdentity, Uncacheable> {
    while let Some(probe) = identification.next_probe()? {
        let outcome = runner.run(&helper.child(probe));
        // A static program ignores the question to its loader, and may fail. From 126 on, none ran.
        if outcome
            .exit_code()
            .is_none_or(|code| (126..255).contains(&code))
        {
            return Err(Uncacheable::UnknownTool);
        }
        identification.read(&[outcome.messages.stdout, outcome.messages.stderr].concat())?;
    }
    identification.finish()
}
