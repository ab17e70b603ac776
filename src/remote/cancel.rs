//! A switch that ends every wait for a server.

use std::sync::Mutex;
use std::task::{Context, Poll, Waker};

use crate::system::lock;

/// Once it is set, it stays set.
#[derive(Debug, Default)]
pub struct Cancel(Mutex<State>);

#[derive(Debug, Default)]
struct State {
    is_set: bool,
    waiting: Vec<Waker>,
}

impl Cancel {
    pub fn set(&self) {
        let mut state = lock(&self.0);
        state.is_set = true;
        state.waiting.drain(..).for_each(Waker::wake);
    }

    pub fn poll_set(&self, context: &Context) -> Poll<()> {
        let (mut state, waker) = (lock(&self.0), context.waker());
        if state.is_set {
            return Poll::Ready(());
        }
        if !state.waiting.iter().any(|other| other.will_wake(waker)) {
            state.waiting.push(waker.clone());
        }
        Poll::Pending
    }
}
