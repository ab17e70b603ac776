//! One piece of work on a server, whose requests have deadlines and are tried again.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::time::sleep;

use crate::remote::fault::{Access, Fault};
use crate::remote::server::Server;
use crate::remote::traffic::Traffic;
use crate::system::lock;

/// Moving this many bytes renews a deadline. So a large blob may take long, and a trickle may not.
const STRIDE: u64 = 1 << 20;
const TICK: Duration = Duration::from_millis(100);
const RETRIES: u32 = 3;
const FIRST_BACKOFF: Duration = Duration::from_millis(50);
/// The most requests of one piece of work that are under way together.
const AT_ONCE: usize = 8;

/// Counts bytes as they move. Its clones count together.
#[derive(Clone, Default)]
pub struct Meter(Arc<Mutex<Traffic>>);

impl Meter {
    pub fn sent(&self, bytes: usize) {
        lock(&self.0).sent += bytes as u64;
    }

    pub fn received(&self, bytes: usize) {
        lock(&self.0).received += bytes as u64;
    }

    pub fn total(&self) -> Traffic {
        *lock(&self.0)
    }

    fn moved(&self) -> u64 {
        let Traffic { sent, received } = self.total();
        sent + received
    }
}

/// What the requests of one piece of work share.
pub struct Call<'a> {
    pub server: &'a Server,
    pub meter: Meter,
    /// The access whose pause ends a wait, when another compile has found the server dead meanwhile.
    pub(super) yields: Option<Access>,
}

impl Call<'_> {
    /// Makes a request, and again after a fault that may pass. All attempts share one deadline.
    pub async fn request<T>(
        &self,
        attempt: impl AsyncFn() -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        tokio::select! {
            biased;
            result = Box::pin(self.retry(attempt)) => result,
            fault = self.deadline() => Err(fault),
        }
    }

    async fn retry<T>(&self, attempt: impl AsyncFn() -> Result<T, Fault>) -> Result<T, Fault> {
        let (mut retries, mut waited) = (0, Duration::ZERO);
        loop {
            let fault = match attempt().await {
                Err(fault) if fault.is_transient() && retries < RETRIES => fault,
                result => return result,
            };
            // The jitter keeps the compiles of a build from coming back all together.
            let backoff = (FIRST_BACKOFF * (1 << retries)).mul_f32(0.5 + fastrand::f32());
            let wait = match &fault {
                Fault::Failing { retry_after, .. } => backoff.max(retry_after.unwrap_or_default()),
                _ => backoff,
            };
            (retries, waited) = (retries + 1, waited.saturating_add(wait));
            if waited >= self.server.timeout {
                return Err(fault);
            }
            tracing::debug!("{} {fault}; again in {wait:?}", self.server.url);
            sleep(wait).await;
        }
    }

    /// Ends when the server has been too slow. It counts ticks, not the clock, so that the time in
    /// which this process was stopped is not held against the server.
    async fn deadline(&self) -> Fault {
        let timeout = self.server.timeout;
        let (mut left, mut mark) = (timeout, self.meter.moved());
        while !left.is_zero() {
            sleep(left.min(TICK)).await;
            left = left.saturating_sub(TICK);
            if self.meter.moved() >= mark + STRIDE {
                (left, mark) = (timeout, self.meter.moved());
            }
            if !self.server.has_answered()
                && let Some(fault) = self.pause()
            {
                return fault;
            }
        }
        Fault::TimedOut(timeout)
    }

    /// Ends when another compile has put the server aside.
    pub async fn left_out(&self) -> Fault {
        loop {
            sleep(TICK).await;
            if let Some(fault) = self.pause() {
                return fault;
            }
        }
    }

    fn pause(&self) -> Option<Fault> {
        self.server.check(self.yields?).err()
    }
}

/// Does `work` on a few items at a time, and gives the results in their order, or the first fault.
pub async fn each<I, T>(
    items: impl IntoIterator<Item = I>,
    work: impl AsyncFn(I) -> Result<T, Fault>,
) -> Result<Vec<T>, Fault> {
    let requests = stream::iter(items).map(|item| work(item));
    requests.buffered(AT_ONCE).try_collect().await
}
