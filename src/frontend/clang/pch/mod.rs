//! Precompiled headers for clang.
//!
//! They come in layers. The first holds the CUDA prelude, and each further one a stretch of a
//! source's leading statements on top of the one below. A layer is a record like any other result,
//! with a manifest; clang's own validation is only a second line of defence.
//!
//! Each pass of clang has a helper step of the kind `precompile`, which runs only after a miss. It
//! chooses the layers, and writes the flags that load them into a file that the pass names with `@`.
//! clang is told to skip the statements that the layers hold, so no header is read twice.
//!
//! The result of a step does not depend on whether a layer was used, so its key does not either.
//! `docs/precompiled-headers.md` describes the whole. `runner.rs` and `choice.rs` are the places to start.

mod ast;
mod build;
mod check;
mod choice;
mod demand;
mod device_variables;
mod fallback;
mod lambdas;
mod layer;
mod leading;
mod lookup;
mod macros;
mod messages;
mod outcome;
mod pragmas;
mod precompiler;
mod reasons;
mod recipe;
mod run;
mod runner;
mod search;
mod skipping;
mod spelling;
mod steps;
mod survey;
mod tokens;
mod trial;
mod wording;

pub use runner::PrecompilingRunner;
pub use steps::add_steps;
