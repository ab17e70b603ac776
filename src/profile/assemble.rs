//! Makes a build of a trace's events: it finds their compiles, their files and their edges.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use super::build::{Build, File, Pause, Span, Step, seconds};
use super::event::{Event, Micros};
use super::other_checkout::mark_followers;
use super::reader::Trace;
use super::tool::Tool;
use super::verdict::Verdict;
use crate::cuda::Target;
use crate::remote::Traffic;
use crate::system::files::without_dots;

/// The microseconds without a step after which the time is taken to be no part of the build.
const LONG_PAUSE: u64 = 60_000_000;

/// An event, with the compile that it belongs to.
struct Placed {
    event: Event,
    compile: usize,
    source: Option<PathBuf>,
    target: Option<Target>,
}

/// The events in the order in which they began.
struct Events {
    all: Vec<Placed>,
    /// The index of each event, by its compile and its step's number.
    by_number: HashMap<(usize, u64), usize>,
}

pub fn assemble(trace: Trace) -> Build {
    let events = Events::of(trace.events);
    let (spans, pauses) = without_pauses(&events.all);
    let (mut files, file_of) = events.files();
    let edges = events.edges();
    let mut compiles = Extents::default();
    let mut runs = Extents::default();
    for (at, placed) in events.all.iter().enumerate() {
        compiles.cover(placed.compile, &spans[at]);
        runs.cover((file_of[at], placed.compile), &spans[at]);
        files[file_of[at]].steps.push(at);
    }
    for ((file, _), span) in runs.spans {
        files[file].runs.push(span);
    }
    let cores = events.all.iter().filter_map(|it| it.event.args.cores);
    let cores = cores.max().filter(|&cores| cores > 0);
    let parts = events.all.into_iter().zip(spans).zip(file_of).zip(edges);
    let steps = parts.map(|(((placed, span), file), after)| step(placed, span, file, after));
    let mut steps = Vec::from_iter(steps);
    mark_followers(&mut steps);
    Build {
        steps,
        files,
        compiles: compiles.spans.into_iter().map(|(_, span)| span).collect(),
        cores,
        pauses,
    }
}

fn step(Placed { event, target, .. }: Placed, span: Span, file: usize, after: Vec<usize>) -> Step {
    let in_seconds = |time: Option<Micros>| time.map(|time| seconds(&(0..time.0)));
    let args = event.args;
    let cpu = [args.cpu_us, args.own_cpu_us].map(|time| in_seconds(time).unwrap_or_default());
    let verdict = args.cache.map(Verdict);
    Step {
        file,
        tool: Tool::of(&event.kind),
        is_frame: matches!(&*event.kind, "identify" | "precompile"),
        kind: event.kind,
        target,
        span,
        after,
        has_failed: args.status != 0 && args.parent.is_none(),
        wants_base_dir: verdict.as_ref().is_some_and(Verdict::wants_base_dir),
        verdict,
        base_dir: args.base_dir_to_hit,
        place: args.place,
        cpu: cpu[0] + cpu[1],
        saved: in_seconds(args.saved_cpu_us),
        queued: in_seconds(args.queued_us),
        worker: in_seconds(args.worker_us),
        peak_bytes: args.peak_bytes,
        traffic: Traffic {
            sent: args.sent_bytes,
            received: args.received_bytes,
        },
    }
}

impl Events {
    /// Before 0.2.0 a compile has only its process id, which may come round again. A step's number
    /// that was seen before therefore begins another compile.
    fn of(events: Vec<Event>) -> Self {
        let mut latest = HashMap::new();
        let mut by_number = HashMap::with_capacity(events.len());
        let mut all = Vec::with_capacity(events.len());
        for (at, mut event) in events.into_iter().enumerate() {
            let (source, target) = event.subject();
            let process = (event.pid, event.args.compile.take());
            let compile = latest.entry(process).or_insert(at);
            if let Some(number) = event.args.step {
                if by_number.contains_key(&(*compile, number)) {
                    *compile = at;
                }
                by_number.insert((*compile, number), at);
            }
            all.push(Placed {
                compile: *compile,
                source: source.map(|path| absolute(&event, &path)),
                target,
                event,
            });
        }
        all.sort_by_cached_key(|it| (it.event.ts.0, it.event.dur.0));
        for (at, placed) in all.iter().enumerate() {
            by_number.extend((placed.event.args.step).map(|number| ((placed.compile, number), at)));
        }
        Self { all, by_number }
    }

    /// The index of the step `number` in the compile of `placed`.
    fn sibling(&self, placed: &Placed, number: u64) -> Option<usize> {
        self.by_number.get(&(placed.compile, number)).copied()
    }

    /// The source that a step works for. A helper has that of its parent, and `publish` that of the
    /// step whose output it moves.
    fn source_of<'a>(&'a self, placed: &'a Placed) -> Option<&'a Path> {
        /// A probe's parent is a helper, whose parent has a source. A damaged trace may hold a loop.
        const GENERATIONS: usize = 4;
        let served = |placed: &&Placed| {
            let Event { args, kind, .. } = &placed.event;
            let published = args.after.first().filter(|_| kind == "publish");
            let number = args.parent.or(published.copied())?;
            Some(&self.all[self.sibling(placed, number)?])
        };
        let mut line = std::iter::successors(Some(placed), served).take(GENERATIONS);
        line.find_map(|placed| placed.source.as_deref())
    }

    /// The files, still without steps, and the index of each event's file.
    fn files(&self) -> (Vec<File>, Vec<usize>) {
        let units = Vec::from_iter(self.all.iter().map(|it| (it.compile, self.source_of(it))));
        let outputs = self.all.iter().zip(&units).filter_map(|(placed, unit)| {
            let output = placed.event.args.output.as_ref()?;
            Some((unit, absolute(&placed.event, output)))
        });
        let outputs: HashMap<_, _> = outputs.collect();
        let (mut files, mut indices) = (Vec::new(), HashMap::new());
        let file_of = units.iter().map(|unit @ (_, source)| {
            let output = outputs.get(unit).map(PathBuf::as_path);
            *indices.entry((*source, output)).or_insert_with(|| {
                files.push(File {
                    path: source.or(output).map(Path::to_owned),
                    is_link: source.is_none(),
                    output: output.map(Path::to_owned),
                    steps: Vec::new(),
                    runs: Vec::new(),
                });
                files.len() - 1
            })
        });
        let file_of = file_of.collect();
        (files, file_of)
    }

    /// For each step, those that it waited for: the plan's edges, its precompiled headers, and the
    /// compiles that wrote the objects which it links.
    fn edges(&self) -> Vec<Vec<usize>> {
        let mut edges = vec![Vec::new(); self.all.len()];
        let mut writers = HashMap::new();
        for (at, placed @ Placed { event, .. }) in self.all.iter().enumerate() {
            let planned = event.args.after.iter();
            edges[at].extend(planned.filter_map(|&number| self.sibling(placed, number)));
            let objects = event.args.objects.iter();
            edges[at].extend(objects.filter_map(|path| writers.get(&absolute(event, path))));
            writers.extend((event.args.output.iter()).map(|path| (absolute(event, path), at)));
        }
        let mut has_helper = vec![false; self.all.len()];
        for (at, placed @ Placed { event, .. }) in self.all.iter().enumerate() {
            let parent = event.args.parent.filter(|_| event.kind == "precompile");
            if let Some(pass) = parent.and_then(|number| self.sibling(placed, number))
                && !std::mem::replace(&mut has_helper[pass], true)
            {
                edges[at] = std::mem::replace(&mut edges[pass], vec![at]);
            }
        }
        edges
    }
}

/// A path of an event, from the directory of its compile where the trace has that.
fn absolute(event: &Event, path: &Path) -> PathBuf {
    match &event.args.directory {
        Some(directory) => without_dots(&directory.join(path)),
        None => path.to_owned(),
    }
}

/// When each step ran, and the pauses that are left out.
fn without_pauses(events: &[Placed]) -> (Vec<Span>, Vec<Pause>) {
    let mut left_out = events.first().map_or(0, |first| first.event.ts.0);
    let (mut busy_until, mut pauses) = (left_out, Vec::new());
    let spans = events.iter().map(|Placed { event, .. }| {
        let (start, end) = (event.ts.0, event.ts.0 + event.dur.0);
        if start > busy_until + LONG_PAUSE {
            pauses.push(Pause {
                at: busy_until - left_out,
                seconds: seconds(&(busy_until..start)),
            });
            left_out += start - busy_until;
        }
        busy_until = busy_until.max(end);
        start - left_out..end - left_out
    });
    (spans.collect(), pauses)
}

/// For each key, the span from its first start to its last end. They are in the order of their starts.
#[derive(Default)]
struct Extents<K> {
    spans: Vec<(K, Span)>,
    indices: HashMap<K, usize>,
}

impl<K: Copy + Eq + std::hash::Hash> Extents<K> {
    fn cover(&mut self, key: K, span: &Span) {
        let at = *self.indices.entry(key).or_insert_with(|| {
            self.spans.push((key, span.clone()));
            self.spans.len() - 1
        });
        let end = &mut self.spans[at].1.end;
        *end = span.end.max(*end);
    }
}
