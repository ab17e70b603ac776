//! The clang front end, in which cudrive plans every step itself, with no help from nvcc.
//!
//! For each target, clang compiles a source to PTX and ptxas assembles that. The images are packed
//! into a fatbin. Beside them clang compiles the host side, into which the fatbin then goes.
//!
//! [`ClangFacts::probe`] looks at the machine, and [`planner::plan`] works from those facts with no I/O.

mod builder;
mod check;
mod command;
mod context;
mod depfile;
mod device;
mod device_link;
mod echo;
mod facts;
mod fatbin;
mod flags;
mod front_end;
mod libraries;
mod link;
mod module_id;
mod object;
mod pass;
mod pch;
mod planner;
mod source;
mod targets;
#[cfg(test)]
mod tests;
mod unit;
mod words;

pub use facts::ClangFacts;
pub use flags::editor_flags;
pub use front_end::ClangFrontEnd;
