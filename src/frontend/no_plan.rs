//! The ways in which a front end can end a command without steps.

use std::io;
use std::process::Command;

use super::refusal::Refusal;
use super::reply::Reply;
use crate::error::Error;

/// What a front end returns in place of a plan.
pub enum NoPlan {
    /// The command asks only for this text, as `--dryrun` does.
    Reply(Reply),
    /// nvcc is to run the whole command itself.
    HandOff {
        nvcc: Box<Command>,
        /// What cudrive did not understand. `None` if the user has asked for the hand-off.
        reason: Option<String>,
    },
    /// nvcc rejected the command with these messages.
    NvccRefused(Reply),
    /// cudrive rejects the command. `stderr` is shown first: build tools read it as nvcc's text.
    Refused { stderr: Vec<u8>, refusal: Refusal },
}

impl From<Error> for NoPlan {
    fn from(error: Error) -> Self {
        Self::Refused {
            stderr: Vec::new(),
            refusal: Refusal::Other(error),
        }
    }
}

impl From<io::Error> for NoPlan {
    fn from(error: io::Error) -> Self {
        Error::from(error).into()
    }
}
