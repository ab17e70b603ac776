//! What a farm leaves for the client to do, and a model of the build on a large one.
//!
//! The farm here is one server on the same machine, so the build's time says nothing. The client's CPU
//! time is measured. The rest is worked out from the steps' times.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, VecDeque};
use std::path::Path;

use super::project::SOURCES;
use crate::against::Comparison;
use crate::contender::Contender::CudriveNvidia;
use crate::lab::Lab;
use crate::measure::measure;
use crate::results::Results;
use crate::servers::{CacheServer, Casd};
use crate::support::{CUDRIVE, Cmd, Span, repository, tool};
use crate::unit::let_settle;

const TARGETS: &str = "75 80 86 90";
const WORKERS: [usize; 3] = [8, 64, 512];
/// The cores of the second client in the model. The first is this machine.
const WORKSTATION: usize = 16;
/// The microseconds that the model adds to each remote step, for its four round trips and its files.
const TRIP: u64 = 50_000;

pub fn remote_steps(_rounds: usize, results: &mut Results) {
    let (lab, farm) = (configured(CUDRIVE.as_ref()), Casd::start());
    let local_cpu = cpu_seconds(build(&lab, "local.json"));
    let remote_cpu = cpu_seconds(with_farm(build(&lab, "remote.json"), &farm));
    let [local, remote] = ["local.json", "remote.json"].map(|name| lab.sandbox.trace(name));
    assert!(remote.iter().any(is_remote), "no step has run on the farm");
    results.ratio(
        "CMake project, four targets: the client's CPU time with remote steps over a local build's (target: at most 0.3)",
        remote_cpu,
        local_cpu,
    );
    let model = Model::of(&remote, &local);
    let here = std::thread::available_parallelism().unwrap().get();
    for cores in [here, WORKSTATION] {
        let times = WORKERS.map(|workers| format!("{:.1} s", model.seconds(cores, workers)));
        let alone = Model::of(&local, &local).seconds(cores, 0);
        results.figure(
            format!("A model, not a measurement: that build on {cores} cores with 0, 8, 64 and 512 workers"),
            format!("{alone:.1} s, {}", times.join(", ")),
        );
    }
    results.figure(
        "A model, not a measurement: the workers per core of the client beyond which the client is the limit",
        format!("{:.1}", model.work(Pool::Farm) / model.work(Pool::Client)),
    );
}

/// An older cudrive may have no remote steps, so there is nothing to compare.
pub fn compare(_: usize, _: &mut Comparison) {}

/// A lab that holds the project, ready to be built for [`TARGETS`].
fn configured(cudrive: &Path) -> Lab {
    let lab = Lab::alone(cudrive);
    lab.sandbox.copy(repository(SOURCES), "project");
    let list = lab.sandbox.text("project/CMakeLists.txt");
    let list = list.replace("ARCHITECTURES 80 90", &format!("ARCHITECTURES {TARGETS}"));
    assert!(list.contains(TARGETS));
    lab.sandbox.write("project/CMakeLists.txt", list);
    let_settle();
    let line = "-S project -B build -G Ninja -DCMAKE_BUILD_TYPE=Release";
    let cmake = lab.sandbox.command(tool("cmake"), line);
    lab.adopting(CudriveNvidia, cmake).ok();
    lab
}

/// A clean build with an empty cache.
fn build<'a>(lab: &'a Lab, trace: &str) -> Cmd<'a> {
    let ninja = |line| lab.sandbox.command(tool("ninja"), line).cwd("build");
    ninja("-t clean").ok();
    lab.empty_cudrives_cache();
    ninja("").env("CUDRIVE_TRACE", lab.sandbox.path(trace))
}

fn with_farm<'a>(build: Cmd<'a>, farm: &Casd) -> Cmd<'a> {
    build.arg("-j200").env("CUDRIVE_REMOTE_EXEC", farm.url())
}

/// The CPU time of a command and all that it starts. The server's is not in it, since that has not ended.
fn cpu_seconds(command: Cmd) -> f64 {
    let of_children = || {
        // SAFETY: `rusage` is plain integers, and the call only fills it in.
        let usage = unsafe {
            let mut usage: libc::rusage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
            usage
        };
        let seconds = |time: libc::timeval| time.tv_sec as f64 + time.tv_usec as f64 / 1e6;
        seconds(usage.ru_utime) + seconds(usage.ru_stime)
    };
    let before = of_children();
    measure(command);
    of_children() - before
}

fn is_remote(step: &Span) -> bool {
    step.args["place"] == "farm"
}

fn micros(step: &Span, field: &str) -> u64 {
    step.args[field].as_u64().unwrap_or(0)
}

#[derive(Clone, Copy, PartialEq)]
enum Pool {
    Client,
    Farm,
}

/// A piece of work that takes one core or one worker.
struct Task {
    pool: Pool,
    micros: u64,
    /// The tasks that wait for it.
    before: Vec<usize>,
}

/// A build as tasks. Step number `n` of the trace is tasks `2n`, its part on the client, and `2n + 1`, its part on the farm.
struct Model(Vec<Task>);

impl Model {
    /// A remote step takes the CPU time that it took in `local`, since the real workers shared the client's cores.
    fn of(steps: &[Span], local: &[Span]) -> Self {
        let id =
            |step: &Span, number: &serde_json::Value| format!("{} {number}", step.args["compile"]);
        let places = steps.iter().enumerate();
        let places: HashMap<_, _> = places
            .map(|(at, it)| (id(it, &it.args["step"]), at))
            .collect();
        let tool_times: HashMap<_, _> =
            (local.iter().map(|it| (&it.name, micros(it, "cpu_us")))).collect();
        let mut tasks = Vec::new();
        for (at, step) in steps.iter().enumerate() {
            tasks.push(Task {
                pool: Pool::Client,
                micros: micros(step, "cpu_us") + micros(step, "own_cpu_us"),
                before: vec![2 * at + 1],
            });
            tasks.push(Task {
                pool: Pool::Farm,
                micros: if is_remote(step) {
                    tool_times[&step.name] + TRIP
                } else {
                    0
                },
                before: Vec::new(),
            });
        }
        for (at, step) in steps.iter().enumerate() {
            let place = |number| places.get(&id(step, number));
            for earlier in step.args["after"]
                .as_array()
                .unwrap()
                .iter()
                .filter_map(place)
            {
                tasks[2 * earlier + 1].before.push(2 * at);
            }
            // A helper comes before the step that it serves.
            tasks[2 * at + 1]
                .before
                .extend(place(&step.args["parent"]).map(|served| 2 * served));
        }
        Self(tasks)
    }

    fn work(&self, pool: Pool) -> f64 {
        let tasks = self.0.iter().filter(|task| task.pool == pool);
        tasks.map(|task| task.micros as f64).sum()
    }

    /// The build's time if each task starts as soon as it can, in the order in which they become ready.
    fn seconds(&self, cores: usize, workers: usize) -> f64 {
        let mut awaited = vec![0; self.0.len()];
        (self.0.iter().flat_map(|task| &task.before)).for_each(|&later| awaited[later] += 1);
        let mut fresh = Vec::from_iter((0..self.0.len()).filter(|&at| awaited[at] == 0));
        let (mut free, mut queues) = ([cores, workers], [VecDeque::new(), VecDeque::new()]);
        let (mut now, mut running) = (0, BinaryHeap::new());
        loop {
            for at in fresh.drain(..) {
                match self.0[at].micros {
                    0 => running.push(Reverse((now, at))),
                    _ => queues[self.0[at].pool as usize].push_back(at),
                }
            }
            for (free, queue) in free.iter_mut().zip(&mut queues) {
                for at in queue.drain(..queue.len().min(*free)) {
                    *free -= 1;
                    running.push(Reverse((now + self.0[at].micros, at)));
                }
            }
            let Some(Reverse((end, at))) = running.pop() else {
                return now as f64 / 1e6;
            };
            now = end;
            free[self.0[at].pool as usize] += usize::from(self.0[at].micros > 0);
            for &later in &self.0[at].before {
                awaited[later] -= 1;
                fresh.extend((awaited[later] == 0).then_some(later));
            }
        }
    }
}
