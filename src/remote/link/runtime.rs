//! The way from a blocking thread into async work on a server, and back.

use std::future::poll_fn;
use std::sync::{Arc, OnceLock};

use tokio::runtime::{Builder, Runtime};

use super::call::{Call, Meter};
use crate::remote::fault::{Access, Fault};
use crate::remote::health::Turn;
use crate::remote::server::Server;
use crate::remote::traffic::Traffic;

/// A server with its runtime. That has no thread of its own: one of the threads that wait does the I/O of all.
pub struct Link {
    pub server: Arc<Server>,
    runtime: OnceLock<Result<Runtime, Fault>>,
}

impl Link {
    pub fn new(server: Arc<Server>) -> Self {
        let runtime = OnceLock::new();
        Self { server, runtime }
    }

    /// Blocks until `work` is done or cancelled. A server that is left out is not asked, and a fault is remembered.
    pub fn run<T>(
        &self,
        access: Access,
        traffic: &mut Traffic,
        work: impl AsyncFnOnce(&Call) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.server.attempt(access, |turn| {
            let yields = (turn == Turn::Usual).then_some(access);
            self.block_on(yields, traffic, work)
        })
    }

    /// Like [`Self::run`], but it neither heeds nor changes what is remembered of the server.
    pub fn run_regardless<T>(
        &self,
        work: impl AsyncFnOnce(&Call) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.block_on(None, &mut Traffic::default(), work)
    }

    fn block_on<T>(
        &self,
        yields: Option<Access>,
        traffic: &mut Traffic,
        work: impl AsyncFnOnce(&Call) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        let runtime = self.runtime.get_or_init(|| {
            (Builder::new_current_thread().enable_all().build())
                .map_err(|error| Fault::Local(error.to_string()))
        });
        let call = Call {
            server: &self.server,
            meter: Meter::default(),
            yields,
        };
        let result = runtime.as_ref().map_err(Fault::clone)?.block_on(async {
            tokio::select! {
                biased;
                () = poll_fn(|context| self.server.cancel.poll_set(context)) => Err(Fault::Cancelled),
                result = Box::pin(work(&call)) => result,
            }
        });
        *traffic += call.meter.total();
        result
    }
}
