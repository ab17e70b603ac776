//! How long a step waits for a farm.
//!
//! A farm with no worker looks like a busy one: both only say that the step is queued. What tells them
//! apart is whether any step of this user's gets a worker meanwhile.

use std::time::Duration;

/// A step may take this many times `CUDRIVE_REMOTE_TIMEOUT` in all, whatever the server says of it.
pub const LONGEST: u32 = 60;
/// How often the state is looked at within one timeout.
pub const TICKS_PER_TIMEOUT: u32 = 8;

/// What to do after one more tick.
#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    Wait,
    /// It is time to see whether the server still answers.
    AskServer,
    /// No step has had a worker for a whole timeout.
    Stalled,
    TooLong,
}

/// The ticks that one step has waited. They are counted, since a stopped process must not blame the server.
#[derive(Default)]
pub struct Patience {
    in_all: u32,
    without_progress: u32,
}

impl Patience {
    pub fn tick_length(timeout: Duration) -> Duration {
        timeout / TICKS_PER_TIMEOUT
    }

    /// `has_progress` says whether any step has had a worker since the last tick.
    pub fn tick(&mut self, has_progress: bool) -> Verdict {
        self.in_all += 1;
        self.without_progress = if has_progress {
            0
        } else {
            self.without_progress + 1
        };
        if self.in_all >= LONGEST * TICKS_PER_TIMEOUT {
            Verdict::TooLong
        } else if self.without_progress >= TICKS_PER_TIMEOUT {
            Verdict::Stalled
        } else if self.in_all.is_multiple_of(TICKS_PER_TIMEOUT) {
            Verdict::AskServer
        } else {
            Verdict::Wait
        }
    }
}

#[test]
fn a_step_waits_long_only_while_the_farm_works() {
    let end = |has_progress: fn(u32) -> bool| {
        let mut patience = Patience::default();
        let mut verdicts = (1..).map(|tick| (tick, patience.tick(has_progress(tick))));
        verdicts.find(|(_, it)| !matches!(it, Verdict::Wait | Verdict::AskServer))
    };
    assert_eq!(end(|_| false), Some((8, Verdict::Stalled)));
    assert_eq!(end(|tick| tick < 100), Some((107, Verdict::Stalled)));
    assert_eq!(end(|tick| tick % 8 == 0), Some((480, Verdict::TooLong)));
}
