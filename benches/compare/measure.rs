//! Times commands.

use std::process::Stdio;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::support::{Cmd, Span};

pub struct Measurement {
    pub seconds: f64,
    /// Of the process alone, without the tools it starts; 0 if it ended before the first look.
    pub peak_bytes: u64,
}

/// Runs a command, which must succeed.
pub fn measure(command: Cmd) -> Measurement {
    let mut command = command.into_std();
    command
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::piped());
    let (finished, running) = mpsc::channel::<()>();
    let start = Instant::now();
    let child = command.spawn().unwrap();
    let pid = child.id();
    let watcher = std::thread::spawn(move || {
        let mut peak = 0;
        while running.recv_timeout(Duration::from_millis(20)) == Err(RecvTimeoutError::Timeout) {
            peak = peak.max(peak_bytes(pid).unwrap_or(0));
        }
        peak
    });
    let output = child.wait_with_output().unwrap();
    let seconds = start.elapsed().as_secs_f64();
    drop(finished);
    assert!(
        output.status.success(),
        "{command:?}\n{}",
        String::from_utf8_lossy(&output.stderr)
    );
    Measurement {
        seconds,
        peak_bytes: watcher.join().unwrap(),
    }
}

/// `wait4` cannot give this figure: it reports the largest of the process and its children.
fn peak_bytes(pid: u32) -> Option<u64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    let kib: u64 = status
        .split_once("VmHWM:")?
        .1
        .split_whitespace()
        .next()?
        .parse()
        .ok()?;
    Some(kib * 1024)
}

pub fn median(values: &[f64]) -> f64 {
    let mut sorted = values.to_vec();
    sorted.sort_by(f64::total_cmp);
    (sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2.0
}

/// The median seconds of each command, run in turns after one unmeasured round.
pub fn in_turns<'a, const N: usize>(
    rounds: usize,
    commands: impl Fn() -> [Cmd<'a>; N],
) -> [f64; N] {
    let round = |_| commands().map(|command| measure(command).seconds);
    let rounds: Vec<_> = (0..=rounds).map(round).collect();
    std::array::from_fn(|index| {
        median(
            &rounds[1..]
                .iter()
                .map(|round| round[index])
                .collect::<Vec<_>>(),
        )
    })
}

/// The seconds that no schedule of one compile's steps can beat: its critical path, or its CPU time over the cores.
pub fn lower_bound(steps: &[Span]) -> f64 {
    fn path_to(step: &Span, steps: &[Span]) -> u64 {
        step.dur
            + step
                .awaited(steps)
                .map(|before| path_to(before, steps))
                .max()
                .unwrap_or(0)
    }
    let critical_path = steps.iter().map(|step| path_to(step, steps)).max().unwrap();
    let cpu: u64 = steps
        .iter()
        .filter_map(|step| step.args["cpu_us"].as_u64())
        .sum();
    let cores = std::thread::available_parallelism().unwrap().get() as u64;
    Duration::from_micros(critical_path.max(cpu / cores)).as_secs_f64()
}
