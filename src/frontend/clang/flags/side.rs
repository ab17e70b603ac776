//! The two sides of a CUDA source.

/// The processor that a pass of clang compiles a CUDA source for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Side {
    Host,
    Device,
}
