//! Ends a command for which the front end has planned no steps.

use super::cure;
use super::ending::Ending;
use crate::commands::output::NVCC_ERROR;
use crate::config::Handoff;
use crate::error::{Error, Result};
use crate::frontend::{Compilation, NoPlan, Refusal, Reply};
use crate::run::Streams;

/// Shows what the front end returned in place of a plan, with a diagnosis if it is a refusal.
pub fn end(compilation: &Compilation, instead: NoPlan, streams: &mut Streams) -> Result<Ending> {
    match instead {
        NoPlan::Reply(reply) => show(&reply, streams),
        NoPlan::HandOff { nvcc, reason } => {
            if let Some(reason) = reason {
                allow_hand_off(compilation, &reason, streams)?;
            }
            Ok(Ending::Exec(*nvcc))
        }
        NoPlan::NvccRefused(reply) => {
            let ending = show(&reply, streams);
            streams.tell(cure::for_nvcc_refusal(compilation, &reply.stderr));
            ending
        }
        NoPlan::Refused { stderr, refusal } => {
            streams.tell(stderr);
            let checker = cure::checker(compilation);
            let finding = match refusal {
                Refusal::Other(error) => return Err(error),
                Refusal::ClangLacks(target) => checker.clang_lacks(target),
                Refusal::ToolkitLacks { target, wanted } => {
                    Some(checker.toolkit_lacks(target, &wanted))
                }
            };
            Ok(finding.map_or(Ending::Exit(NVCC_ERROR), Ending::Refused))
        }
    }
}

/// Prints a reply, and ends with its status.
pub fn show(reply: &Reply, streams: &mut Streams) -> Result<Ending> {
    streams.tell(&reply.stderr);
    streams.print(&reply.stdout)?;
    Ok(Ending::Exit(reply.status.unwrap_or(NVCC_ERROR)))
}

/// Fails if the user forbids hand-offs to nvcc. Under `--explain`, it gives the reason for this one.
fn allow_hand_off(compilation: &Compilation, reason: &str, streams: &mut Streams) -> Result<()> {
    if compilation.handoff() == Handoff::Never {
        return Err(Error::new(format!(
            "cudrive cannot run this command's steps itself: {reason}"
        ))
        .fix("let nvcc run it: CUDRIVE_HANDOFF=auto, without --plan"));
    }
    if compilation.machine.settings.explain {
        streams.tell(format!("cudrive: handed off to nvcc: {reason}\n"));
    }
    Ok(())
}
