//! Runs the steps of a plan.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use super::cure;
use super::ending::Ending;
use crate::args::Opt;
use crate::error::{Error, Result};
use crate::frontend::Compilation;
use crate::plan::Plan;
use crate::run::{self, Conclusion, Jobserver, MakeRunner, Scratch, Streams};

/// Runs `plan`, and explains a step that fails.
pub fn run(
    compilation: &Compilation,
    plan: Plan,
    front_end_runner: Option<MakeRunner>,
    scratch: &Scratch,
    jobserver: &Jobserver,
    streams: &mut Streams,
) -> Result<Ending> {
    protect_sources(compilation, &plan)?;
    let context = run::Context {
        env: compilation.machine.env,
        settings: compilation.machine.settings,
        cache_dir: compilation.machine.cache_dir.as_ref(),
        scratch,
        jobserver,
        front_end_runner,
        thread_cap: compilation.request.thread_cap(),
        verbose: compilation.request.has(Opt::Verbose),
    };
    Ok(match run::run(plan, &context, streams)? {
        Conclusion::Finished => Ending::Exit(0),
        Conclusion::Exec(program) => Ending::Exec(program),
        Conclusion::Failed(failure) => {
            streams.tell(cure::for_failed_step(compilation, &failure));
            Ending::Exit(failure.outcome.status.code())
        }
    })
}

/// Fails if an output is also a source. nvcc would write the object over it.
fn protect_sources(compilation: &Compilation, plan: &Plan) -> Result<()> {
    let identity = |path: &Path| {
        let meta = compilation.machine.env.cwd.join(path).metadata().ok()?;
        meta.is_file().then(|| (meta.dev(), meta.ino()))
    };
    let sources: Vec<_> = (compilation.request.inputs())
        .filter(|input| input.kind.is_source())
        .filter_map(|input| identity(input.path))
        .collect();
    for output in plan.steps.iter().flat_map(|step| &step.outputs) {
        if let Some(path) = output.outside_scratch()
            && identity(path).is_some_and(|output| sources.contains(&output))
        {
            return Err(
                Error::new(format!("the output {} is also a source", path.display()))
                    .fix("give -o another name"),
            );
        }
    }
    Ok(())
}
