//! What the end-to-end tests share: an isolated sandbox, and the real tools that `scripts/setup` installs.

mod command;
mod device_code;
mod generated;
mod inspection;
mod installed;
mod recorder;
mod sandbox;
mod toolkit;
mod trace;

pub use command::{Cmd, Output};
pub use device_code::{DeviceCode, mask_module_ids};
pub use generated::{assert_current, repository};
pub use installed::{matrix, tool};
pub use recorder::recorder;
pub use sandbox::Sandbox;
pub use toolkit::Toolkit;
pub use trace::{Span, most_at_once};

/// The program under test.
pub const CUDRIVE: &str = env!("CARGO_BIN_EXE_cudrive");

/// The smallest useful CUDA source; [`Sandbox::on`] writes it as `k.cu`.
pub const KERNEL: &str = "__global__ void k(float *p) { p[threadIdx.x] *= 2.f; }\n";
