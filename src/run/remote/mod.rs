//! The runner that sends NVIDIA's tools to a farm. Whatever it cannot show to give the local result,
//! and whatever the farm fails to do, it hands to the next runner.

mod call;
mod dates;
mod results;
mod runner;
mod toolbox;

pub use runner::FarmRunner;
