//! What the end-to-end tests share: an isolated sandbox, and the real tools that `scripts/setup` installs.

mod command;
mod device_code;
mod downloads;
mod fix;
mod generated;
mod host_code;
mod inspection;
mod installed;
mod module_id;
mod recorder;
mod sandbox;
mod toolkit;
mod trace;
mod wrapped_nvcc;

pub use command::{Cmd, Output};
pub use device_code::DeviceCode;
pub use generated::{assert_current, repository};
pub use installed::{extra, matrix, tool};
pub use module_id::mask_module_ids;
pub use recorder::{CROSS_COMPILER, aarch64_recorder, recorder};
pub use sandbox::Sandbox;
pub use toolkit::Toolkit;
pub use trace::{Span, most_at_once};

/// The program under test.
pub const CUDRIVE: &str = env!("CARGO_BIN_EXE_cudrive");

/// The smallest useful CUDA source; [`Sandbox::on`] writes it as `k.cu`.
pub const KERNEL: &str = "__global__ void k(float *p) { p[threadIdx.x] *= 2.f; }\n";
