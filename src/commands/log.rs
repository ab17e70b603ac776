//! The debug log, which `CUDRIVE_LOG` turns on.

use tracing_subscriber::filter::{Targets, filter_fn};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use crate::config::Environment;
use crate::error::{Error, Result};

/// Sends to standard error what the filter in `CUDRIVE_LOG` selects.
pub fn start(env: &Environment) -> Result<()> {
    let Some(filter) = env.var("CUDRIVE_LOG") else {
        return Ok(());
    };
    let filter: Targets = filter.to_string_lossy().parse().map_err(|error| {
        Error::new(format!("CUDRIVE_LOG is no filter: {error}"))
            .fix("write a level, such as CUDRIVE_LOG=debug, or modules with theirs, such as cudrive::store=warn")
    })?;
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .log_internal_errors(false);
    // A program that calls `main` may have a subscriber of its own, which then gets the log.
    let _ = tracing_subscriber::registry()
        .with(lines)
        .with(filter)
        // The HTTP libraries log what is sent and received, which includes credentials.
        .with(filter_fn(|event| event.target().starts_with("cudrive")))
        .try_init();
    Ok(())
}
