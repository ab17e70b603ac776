//! The step cache.
//!
//! A step's *key* holds what is known before it runs: its arguments, its variables and the content
//! of its inputs. Its *manifest* holds what it turned out to depend on: tools, headers, and places
//! where a header was absent. A result is reused when the key is equal and the manifest still holds.
//!
//! Nothing here can fail a compile. Whatever goes wrong is a miss, or a result that is not stored.

mod digest;
mod files;
mod filing;
mod flags;
mod headers;
mod intermediates;
mod ledger;
mod manifest;
mod mentions;
mod observe;
mod pch;
mod record;
mod scan;
mod session;
mod space;
mod store;
mod subject;
mod tool;
mod twins;
mod verbose;
mod verdict;
mod walk;
mod ways;

pub use ledger::{Counts, Ledger};
pub use observe::Executed;
pub use session::{Cache, Lookup, Printed, Ran, ToRun};
pub use space::{clear, measure};
pub use verdict::{MISSES, REFUSALS, Reason, Verdict};
