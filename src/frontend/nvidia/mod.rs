//! The nvidia front end, which runs NVIDIA's own tools as the toolkit's nvcc would.
//!
//! The flags of cudafe++ and cicc are private and change with each release, so the commands come
//! from `nvcc --dryrun`. `front_end` asks for that text, and `planner` turns it into steps.

mod completeness;
mod dry_run_request;
mod dry_run_text;
mod facts;
mod file_tracker;
mod front_end;
mod long_link;
mod module_id;
mod not_understood;
mod nvcc;
mod overlap;
mod pch;
mod planner;
#[cfg(test)]
mod tests;
mod tools;

#[cfg(test)]
pub use completeness::DONE_INSIDE_NVCC;
pub use front_end::NvidiaFrontEnd;
#[cfg(any(test, fuzzing))]
pub use {dry_run_request::DryRunRequest, facts::NvidiaFacts};
