//! nvcc's options as the flags of clang and of the host compiler.

mod cuda_source;
mod device_code;
mod editor;
mod host;
mod preprocessor;
mod side;
mod warnings;

pub use cuda_source::cuda_source;
pub use device_code::device_code;
pub use editor::editor_flags;
pub use host::{host_code, host_source};
pub use side::Side;
pub use warnings::{WERROR_KINDS, host_pass_warnings};
