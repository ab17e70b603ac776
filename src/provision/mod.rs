//! What cudrive puts on the machine: views and installed toolkits.

mod install;
mod view;

pub use install::{InstallDir, InstallRequest, Installation};
pub use view::View;
