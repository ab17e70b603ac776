//! Precompiled headers for clang.
//!
//! They come in layers. The first holds the CUDA prelude, and each further one a stretch of a
//! source's leading includes on top of the one below. A layer is a record like any other result,
//! with a manifest; clang's own validation is only a second line of defence.
//!
//! Each pass of clang has a helper step of the kind `precompile`, which runs only after a miss. It
//! chooses the layers, and writes the flags that load them into a file that the pass names with `@`.
//! clang is told to skip the includes that the layers hold, so no header is read twice.
//!
//! The result of a step does not depend on whether a layer was used, so its key does not either.

mod build;
mod choice;
mod fallback;
mod includes;
mod layer;
mod lookup;
mod macros;
mod pragmas;
mod precompiler;
mod recipe;
mod runner;
mod steps;
mod trial;

pub use runner::PrecompilingRunner;
pub use steps::add_steps;
