//! `inspect --baseline`: what has changed since an earlier build.

mod build;
mod changes;
mod findings;
mod growth;
mod pairing;

pub use build::{Build, UnitKernel};
pub use changes::{ChangeKind, Changes, KernelChange};
pub use growth::{GrowthLimit, SizeChange};
