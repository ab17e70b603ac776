//! The one store for what outlasts a compile: the results of steps, and the answers of tools.
//!
//! Anything in it may be deleted or damaged at any time. A reader then finds nothing, never a wrong value.

mod digest;
mod directory;
mod eviction;
mod key;
mod layout;
mod ledger;
mod memo;
mod records;
mod storage;

pub use digest::Digest;
pub use directory::CacheDir;
pub use eviction::{clear, measure};
pub use key::{Field, Key};
pub use ledger::{Counts, Ledger};
pub use memo::Memo;
pub use records::{Lost, Slot, Store};
