//! The pass that plans what a step needs in order to be stored.

use super::arg::Arg;
use super::file::{File, FileType};
use super::kind::StepKind;
use super::policy::Caching;
use super::step::{Action, Expansion, Step};
use super::steps::Plan;

impl Plan {
    /// Makes the plan one that uses the cache, unless the cache can have no part in it. Kept files
    /// must really be made, and text from standard input carries the name of its scratch copy.
    pub fn use_cache(&mut self) {
        let reads_stdin = self.steps.iter().any(|step| step.kind == StepKind::Stdin);
        self.uses_cache = self.keep_dir.is_none() && !reads_stdin;
        for (at, step) in self
            .steps
            .iter_mut()
            .enumerate()
            .filter(|_| self.uses_cache)
        {
            let is_stored = matches!(
                step.policy.caching,
                Caching::DeclaredInputs | Caching::Headers
            );
            if is_stored && matches!(step.action, Action::Spawn(_)) && step.has_storable_outputs() {
                let identify = Action::Expand(Expansion::IdentifyTool);
                step.on_miss
                    .helpers
                    .push(Step::new(StepKind::Identify, identify));
                if step.policy.caching == Caching::Headers {
                    list_headers(step, at);
                }
            }
        }
    }
}

/// Has a compiler list the headers that it reads, unless it does so for the user's Make rule anyway.
fn list_headers(step: &mut Step, at: usize) {
    let own = step
        .outputs
        .iter()
        .find(|file| file.file_type == FileType::MakeRule);
    let on_miss = &mut step.on_miss;
    on_miss.asks_for_header_list = own.is_none();
    on_miss.header_list = Some(own.cloned().unwrap_or_else(|| {
        let list = File::internal(format!("headers-{at}.d").as_ref());
        on_miss.args.extend(header_list_args(&list));
        list
    }));
}

/// The flags with which gcc or clang writes every header that it reads into `list`, as a Make rule.
pub fn header_list_args(list: &File) -> impl Iterator<Item = Arg> + use<> {
    let flags = ["-MD", "-MT", "headers", "-MF"].map(Arg::text);
    flags.into_iter().chain([Arg::file(list.clone())])
}
