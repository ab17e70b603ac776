//! Runs a plan's steps in parallel. It knows steps, their files and their policies, and nothing of
//! either front end.

mod builtin;
mod cached;
mod cleanup;
mod cores;
mod events;
mod explain;
mod group;
mod highlighting;
mod identify;
mod jobserver;
mod local;
mod memory;
mod outcome;
mod peak;
mod printer;
mod process;
mod queue;
mod readiness;
mod real_names;
mod remote;
mod runner;
mod schedule;
mod scratch;
mod seats;
mod session;
mod slots;
mod statistics;
mod streams;
mod tickets;
mod timeline;
mod trace;
mod waiting;

pub use builtin::publish;
pub use events::{Note, Stopwatch};
pub use identify::identify;
pub use jobserver::Jobserver;
pub use outcome::{ExitStatus, Outcome};
pub use runner::{MakeRunner, Runner, Task};
pub use scratch::Scratch;
pub use session::{Conclusion, Context, StepFailure, run};
pub use streams::Streams;
pub use trace::check_trace;
