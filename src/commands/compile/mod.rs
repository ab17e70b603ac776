//! `cudrive [nvcc options] FILES`.

mod cure;
mod ending;
mod entry;
mod explain;
mod help;
mod no_plan;
mod steps;

pub use self::ending::Ending;
pub use self::entry::{Caller, main};
use crate::args::{PlanFormat, Request};
use crate::cuda::FrontEndKind;
use crate::error::Result;
use crate::frontend::clang::ClangFrontEnd;
use crate::frontend::nvidia::NvidiaFrontEnd;
use crate::frontend::{Answer, Compilation, FrontEnd};
use crate::plan::Roots;
use crate::provision::View;
use crate::run::{Jobserver, Scratch, Streams};
use crate::toolchain::{HostOptions, Machine, Toolchain};

/// Does what `request` asks. With `print_plan`, it shows the steps in place of running them.
pub fn compile(
    machine: &Machine,
    request: &Request,
    print_plan: Option<PlanFormat>,
    jobserver: &Jobserver,
    streams: &mut Streams,
) -> Result<Ending> {
    let toolkit = machine.unless_limited(machine.select())?;
    // An nvcc that is there answers for itself, whichever front end would compile.
    let answer = match toolkit.own_front_end() {
        FrontEndKind::Nvidia => NvidiaFrontEnd::answer,
        FrontEndKind::Clang => ClangFrontEnd::answer,
    };
    match answer(machine, &toolkit, request)? {
        Some(Answer::Reply(reply)) => return no_plan::show(&reply, streams),
        Some(Answer::OwnHelp) => return Ok(Ending::ShowHelp),
        None => {}
    }
    let toolchain = machine.unless_limited(Toolchain::for_toolkit(
        machine,
        toolkit,
        &HostOptions::of(request),
    ))?;
    let request = &toolchain.resolve_native(machine, request)?;
    let view = View::ensure(machine, &toolchain)?;
    let scratch = Scratch::new(machine.env)?;
    let compilation = Compilation {
        machine,
        request,
        toolchain: &toolchain,
        view: &view,
        scratch_dir: scratch.path(),
        prints_plan: print_plan.is_some(),
    };
    streams.tell(explain::choices(&compilation));
    let compile_with = match toolchain.front_end() {
        FrontEndKind::Nvidia => compile_with::<NvidiaFrontEnd>,
        FrontEndKind::Clang => compile_with::<ClangFrontEnd>,
    };
    compile_with(&compilation, print_plan, &scratch, jobserver, streams)
}

/// Has the front end `F` probe and plan, and then prints or runs the steps.
fn compile_with<F: FrontEnd>(
    compilation: &Compilation,
    print_plan: Option<PlanFormat>,
    scratch: &Scratch,
    jobserver: &Jobserver,
    streams: &mut Streams,
) -> Result<Ending> {
    let machine = compilation.machine;
    let planned = F::probe(compilation).and_then(|facts| F::plan(compilation.request, &facts));
    let mut plan = match planned {
        Ok(plan) => machine.unless_limited(Ok(plan))?,
        Err(instead) => return machine.unless_limited(no_plan::end(compilation, instead, streams)),
    };
    plan.keep_run_path(machine.env.var("LD_RUN_PATH"), &compilation.view.lib());
    let (toolkit, host) = (&compilation.toolchain.toolkit, &compilation.toolchain.host);
    let system_dirs = host
        .identity
        .as_ref()
        .map_or(&[][..], |host| &host.include_dirs);
    plan.name_files_by_target();
    if let Some(base_dir) = &machine.settings.base_dir {
        let roots = Roots {
            toolkit: toolkit.root.clone(),
            view: compilation.view.root.clone(),
        };
        plan.use_base_dirs(&machine.env.cwd, &roots, |source| base_dir.value.of(source));
    }
    plan.root_paths(&toolkit.root, &compilation.view.root, system_dirs);
    if machine.cache_dir.is_some() {
        plan.use_cache();
        F::add_helpers(&mut plan);
    }
    match print_plan {
        Some(PlanFormat::Text) => print_and_exit(&plan.to_text(), streams),
        Some(PlanFormat::Json) => print_and_exit(&plan.to_json(), streams),
        None => steps::run(compilation, plan, F::RUNNER, scratch, jobserver, streams),
    }
}

fn print_and_exit(text: &str, streams: &mut Streams) -> Result<Ending> {
    streams.print(text.as_bytes()).map(|()| Ending::Exit(0))
}
