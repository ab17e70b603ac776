//! What a run prints, in plan order: the tools' text, `-v` and `--explain`.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::done::{Account, Done};
use super::schedule::Event;
use super::{Context, Streams};
use crate::config::Size;
use crate::error::{Error, Result};
use crate::plan::{Plan, Step};

pub struct Messages<'a, 'b> {
    plan: &'a Plan,
    context: &'a Context<'a>,
    dir: &'a Path,
    streams: &'a mut Streams<'b>,
    lost_output: Option<Error>,
}

impl<'a, 'b> Messages<'a, 'b> {
    pub fn new(
        plan: &'a Plan,
        context: &'a Context,
        dir: &'a Path,
        streams: &'a mut Streams<'b>,
    ) -> Self {
        Self {
            plan,
            context,
            dir,
            streams,
            lost_output: None,
        }
    }

    pub fn begin(&mut self, limits: &dyn Fn() -> String) {
        self.streams.tell(&self.plan.warnings);
        if self.context.verbose {
            self.streams.tell(&self.plan.preamble);
        }
        if self.context.settings.explain {
            self.streams.tell(format!("cudrive: jobs: {}\n", limits()));
        }
    }

    pub fn show(&mut self, event: Event) {
        match event {
            Event::Reached(step) if self.context.verbose => {
                for line in &self.plan.steps[step].echo {
                    self.streams
                        .tell([b"#$ ", line.show(self.dir).as_bytes(), b"\n"].concat());
                }
            }
            Event::Reached(_) => {}
            Event::Finished(step, done) => self.finished(&self.plan.steps[step], done),
        }
    }

    fn finished(&mut self, step: &Step, done: &Done) {
        self.streams.tell(&done.stderr);
        if let Err(error) = self.streams.print(&done.stdout) {
            self.lost_output = Some(error);
        }
        if self.context.verbose && !done.status.is_success() {
            self.streams
                .tell(format!("# --error {:#x} --\n", done.status.code()));
        }
        if self.context.settings.explain {
            self.streams.tell(explanation(step, done));
        }
    }

    pub fn finish(self) -> Result<()> {
        self.lost_output.map_or(Ok(()), Err)
    }
}

fn explanation(step: &Step, done: &Done) -> String {
    let memory = done
        .usage
        .map(|usage| format!(", {}", Size(usage.peak_memory)))
        .unwrap_or_default();
    let cache = done.cache.iter().map(|Account { verdict, details }| {
        let lines: String = details.iter().map(|line| format!("\n    {line}")).collect();
        format!(", {verdict}{lines}")
    });
    format!(
        "cudrive: {}: {:.3} s{memory}{}\n",
        step.title(),
        done.wall.as_secs_f64(),
        String::from_iter(cache)
    )
}
