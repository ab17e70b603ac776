//! Fatbins, cubins, PTX and host objects, read and written.

mod format;

pub use format::ImageKind;
