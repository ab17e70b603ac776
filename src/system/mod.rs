//! Files, clocks, locks and streams, as more than one module needs them. Nothing here knows CUDA.

pub mod files;
mod fingerprint;
mod lock;
mod output;
mod private;
mod signals;
mod stamp;
mod wrapper;

pub use fingerprint::fingerprint;
pub use lock::{lock, lock_within};
pub use output::{stream_output, write_output};
pub use private::{make_private_dir, open_private};
pub use signals::is_ignored;
pub use stamp::{Moment, Stamp, thread_cpu};
pub use wrapper::{is_launcher, is_wrapper, leads_to_launcher};
