//! The cache of steps' results. It only looks up and stores: it starts no process and changes no command.
//!
//! A step's *key* holds what is known before it runs: its arguments, its variables and the content
//! of its inputs. Its *manifest* holds what it turned out to depend on: tools, headers, and places
//! where a header was absent. A result is reused when the key is equal and the manifest still holds.
//!
//! A key leaves out the *places* that the result does not depend on, such as the checkout's directory.
//! A result that is found from elsewhere is *relocated*: the names in it become this compile's.
//!
//! Nothing here can fail a compile. Whatever goes wrong is a miss, or a result that is not stored.

mod elsewhere;
mod history;
mod intermediates;
mod key;
mod outline;
mod pins;
mod results;
mod shared;
mod stored;
mod verdict;

pub use history::LastCompile;
pub use outline::Outliner;
pub use results::{Cache, Lookup, PendingResult, StepResult};
pub use shared::Exchange;
pub use stored::Messages;
pub use verdict::Verdict;
