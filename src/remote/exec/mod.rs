//! Remote Execution: a farm of workers that run one command each on the files that they are sent.

#[cfg(feature = "remote")]
mod action;
#[cfg(feature = "remote")]
mod execute;
mod farm;
mod job;
#[cfg(feature = "remote")]
mod operation;
#[cfg(feature = "remote")]
mod patience;
#[cfg(feature = "remote")]
mod pulse;
#[cfg(feature = "remote")]
mod trial;

pub use farm::Farm;
pub use job::{Content, Finished, Input, Job};
#[cfg(feature = "remote")]
pub use trial::find_worker;
