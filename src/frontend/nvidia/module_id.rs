//! Puts cudrive's module id in the place of nvcc's, which differs between checkouts, and between
//! runs for a unit with no public symbol. The device passes then need not wait for cudafe++.

use std::collections::HashMap;
use std::path::Path;

use super::facts::NvidiaFacts;
use super::tools::DryRunCommand;
use crate::args::{Opt, Request};
use crate::cuda::{HostFamily, Release};
use crate::flags::{FlagEffect, ValueKind};
use crate::plan::{
    Action, Builtin, File, FileType, ModuleIdSteps, PathUse, Step, StepKind, UnitContent,
};

/// The last release that is known to write any file's name into a line marker as it has read it.
/// CUDA 13.5 turns `ö` into `303266`.
const LAST_TO_KEEP_NAMES: Release = Release::new(13, 0);

/// Rewrites the steps of each translation unit to use cudrive's id. A unit with a step that is not
/// understood stays as it is.
pub fn supply(steps: Vec<Step>, request: &Request, facts: &NvidiaFacts) -> Vec<Step> {
    let mut result = Vec::with_capacity(steps.len());
    let units = units(&steps);
    let mut steps = steps.into_iter();
    let mut done = 0;
    for (id, first, last) in units {
        result.extend(steps.by_ref().take(first.saturating_sub(done)));
        let unit: Vec<_> = steps
            .by_ref()
            .take((last + 1).saturating_sub(first.max(done)))
            .collect();
        let is_whole = done <= first && unit.iter().all(|step| is_understood(step, &id));
        done = done.max(last + 1);
        match unit.first().and_then(|step| step.source.clone()) {
            Some(source) if is_whole => {
                let source = &source;
                result.extend(rewrite(
                    &ModuleIdSteps {
                        request,
                        cwd: facts.cwd,
                        source,
                        id,
                    },
                    unit,
                    facts,
                ));
            }
            _ => result.extend(unit),
        }
    }
    result.extend(steps);
    result
}

/// The translation units: each one's id file, the step that writes it, and the last step of the unit.
fn units(steps: &[Step]) -> Vec<(File, usize, usize)> {
    let mut units: Vec<(File, usize, usize)> = Vec::new();
    let mut made_with: HashMap<&File, usize> = HashMap::new();
    for (at, step) in steps.iter().enumerate() {
        let unit = match id_file(step).filter(|id| step.outputs.contains(id)) {
            Some(id) => {
                units.push((id.clone(), at, at));
                Some(units.len() - 1)
            }
            None => step
                .inputs
                .iter()
                .find_map(|file| made_with.get(file).copied()),
        };
        if let Some(unit) = unit.filter(|_| !is_past_the_unit(step.kind)) {
            units[unit].2 = at;
            made_with.extend(step.outputs.iter().map(|file| (file, unit)));
        }
    }
    units
}

/// Whether such a step works on finished objects, and so belongs to no one unit.
fn is_past_the_unit(kind: StepKind) -> bool {
    use StepKind::{Archive, Link, Nvlink, Publish, Run};
    matches!(kind, Nvlink | Link | Archive | Publish | Run)
}

/// Whether the step is one of the two tools that read or write the module id.
fn takes_id(step: &Step) -> bool {
    matches!(step.kind, StepKind::Cudafe | StepKind::Cicc)
}

/// The step's flags, unless it goes through a shell or is cudrive's own.
fn call_of(step: &Step) -> Option<DryRunCommand> {
    match &step.action {
        Action::Spawn(command) => Some(DryRunCommand::new(step.kind, &command.args)),
        _ => None,
    }
}

/// The module id's file, as the step's command names it.
fn id_file(step: &Step) -> Option<&File> {
    let (Action::Spawn(command), true) = (&step.action, takes_id(step)) else {
        return None;
    };
    let flags = DryRunCommand::new(step.kind, &command.args).flags;
    let flag = flags
        .iter()
        .find(|flag| flag.value_kind() == ValueKind::ModuleId)?;
    command.args[flag.span()].last()?.files().next()
}

/// Takes the flags that have the effect out of the step's command.
fn remove_flags(step: &mut Step, effect: FlagEffect) {
    if let (Some(call), Action::Spawn(command)) = (call_of(step), &mut step.action) {
        for flag in call.flags.with(effect).rev() {
            command.args.drain(flag.span());
        }
    }
}

/// Whether the step can be rewritten. An unknown tool, or one behind a shell, may expect nvcc's own files.
fn is_understood(step: &Step, id: &File) -> bool {
    step.kind != StepKind::Unknown && (!takes_id(step) || id_file(step) == Some(id))
}

/// The steps of one unit, with those that make and stamp the id among them.
fn rewrite(module: &ModuleIdSteps, unit: Vec<Step>, facts: &NvidiaFacts) -> Vec<Step> {
    let texts = unit
        .iter()
        .filter(|step| takes_id(step))
        .flat_map(|step| &step.inputs)
        .filter(|file| **file != module.id && file.file_type != FileType::Bitcode)
        .cloned();
    let mut rewriter = UnitRewriter {
        module,
        id_inputs: Some(texts.map(|text| (UnitContent::Text, text)).collect()),
        // Only text can be stamped, and a file of the user's must never hold the placeholder.
        stamps: !module.request.has(Opt::Xcicc)
            && unit
                .iter()
                .filter(|step| takes_id(step))
                .all(|step| !writes_ir(step) && step.outputs.iter().all(|file| file.is_scratch())),
        stamps_object: can_stamp_object(&unit),
        paths: match facts.release <= LAST_TO_KEEP_NAMES {
            true => PathUse::Reports,
            false => PathUse::ReportsPlainNames,
        },
        host_id: None,
        host_text: None,
        steps: Vec::new(),
    };
    // clang names a lambda after its file and line.
    let host_only_reports =
        facts.host_family == Some(HostFamily::Gcc) && unit.iter().any(fills_fatbin);
    if rewriter.stamps {
        let placeholder = Builtin::Placeholder {
            stem: module.stem(),
            output: module.internal("placeholder"),
        };
        rewriter.steps.push(module.step(placeholder));
    }
    for mut step in unit {
        match (step.kind, &mut step.action) {
            (StepKind::Cudafe, _) => rewriter.cudafe(step),
            (StepKind::Cicc, _) => rewriter.cicc(step),
            (StepKind::HostCompile, _) if host_only_reports => {
                step.policy.paths = PathUse::Reports;
                rewriter.steps.push(step);
            }
            (_, Action::Builtin(Builtin::FillFatbin { ids, .. })) => {
                let host_ids = rewriter.host_id.as_ref().unwrap_or(&module.id);
                let files = ids.insert([module.id.clone(), host_ids.clone()]);
                step.inputs.extend(files.clone());
                rewriter.steps.push(step);
            }
            _ => rewriter.steps.push(step),
        }
    }
    rewriter.make_id(None);
    rewriter.steps
}

fn writes_ir(step: &Step) -> bool {
    step.kind == StepKind::Cicc && call_of(step).is_some_and(|call| call.writes_ir())
}

fn fills_fatbin(step: &Step) -> bool {
    matches!(step.action, Action::Builtin(Builtin::FillFatbin { .. }))
}

/// Whether the unit's host object is rewritten anyway, and holds the id only as plain text. Debug
/// information may be compressed, and instrumentation hashes names.
fn can_stamp_object(unit: &[Step]) -> bool {
    let compiles = unit
        .iter()
        .filter(|step| step.kind == StepKind::HostCompile);
    unit.iter().any(fills_fatbin)
        && (compiles.filter_map(call_of)).any(|call| !call.flags.has(FlagEffect::HidesNames))
}

/// The new steps of one unit, while its old ones are read in order.
struct UnitRewriter<'a> {
    module: &'a ModuleIdSteps<'a>,
    /// The files from which the id is to be made. `None` once the steps that make it are planned.
    id_inputs: Option<Vec<(UnitContent, File)>>,
    /// Whether cicc works with a placeholder, over which the real id is stamped afterwards.
    stamps: bool,
    /// Whether the host compiler may work with the placeholder too.
    stamps_object: bool,
    /// What cudafe++ and cicc do with paths, once their id is out of the way.
    paths: PathUse,
    /// The id that the host compiler works with: the real one, or the placeholder.
    host_id: Option<File>,
    /// The step that puts that id into cudafe++'s text, while it waits for the id to be planned.
    host_text: Option<Step>,
    steps: Vec<Step>,
}

impl UnitRewriter<'_> {
    /// The file for the id's salt, if the host compiler works with the placeholder.
    fn salt(&self) -> Option<File> {
        (self.stamps && self.stamps_object).then(|| self.module.internal("salt"))
    }

    /// Plans the steps that make the id, with one more input, unless they are planned already.
    fn make_id(&mut self, id_input: Option<(UnitContent, File)>) {
        if let Some(mut id_inputs) = self.id_inputs.take() {
            id_inputs.extend(id_input);
            self.steps.extend(self.module.steps(id_inputs, self.salt()));
        }
        self.steps.extend(self.host_text.take());
    }

    /// Adds the cudafe++ step. It still makes an id of its own, which shows whether the unit has a
    /// public symbol.
    fn cudafe(&mut self, mut step: Step) {
        let module = self.module;
        // Its own id follows the path, but is replaced.
        step.policy.paths = self.paths;
        let generated = module.internal("generated");
        step.rename(&module.id, &generated);
        // Given a random seed, cudafe++ makes an id that does not show whether there is a public symbol.
        remove_flags(&mut step, FlagEffect::RandomSeed);
        let text = step
            .outputs
            .iter()
            .find(|file| **file != generated)
            .cloned();
        let draft = module.internal("cudafe1.cpp");
        text.iter().for_each(|text| step.rename(text, &draft));
        self.steps.push(step);
        // Without -rdc only the stub can confirm it, and a cicc that needs the id has written none yet.
        if self.stamps || module.request.is_rdc() {
            let id_input = (UnitContent::GeneratedId, generated.clone());
            self.id_inputs
                .iter_mut()
                .for_each(|all| all.push(id_input.clone()));
        }
        if let Some(text) = text {
            let host_id = module.internal("host");
            self.host_text = Some(module.step(Builtin::HostText {
                module_id: module.id.clone(),
                generated_id: generated,
                text: draft,
                salt: self.salt(),
                output: text,
                id_in_output: host_id.clone(),
            }));
            self.host_id = Some(host_id);
        }
    }

    /// Adds a cicc step, and the steps that stamp the id into its outputs.
    fn cicc(&mut self, mut step: Step) {
        let module = self.module;
        remove_flags(&mut step, FlagEffect::GeneratesModuleId);
        if step.outputs.contains(&module.id) {
            step.outputs.retain(|file| *file != module.id);
            step.inputs.push(module.id.clone());
        }
        if self.stamps {
            step.policy.paths = self.paths;
            step.rename(&module.id, &module.internal("placeholder"));
        } else {
            self.make_id(None);
        }
        // The other outputs are read by nothing, unless they are kept.
        let is_kept = module.request.keep_dir().is_some();
        let is_stub = |file: &File| file.file_type == FileType::Stub;
        let is_unread = |file: &File| file.file_type == FileType::DeviceText;
        let (stubs, others): (Vec<_>, Vec<_>) = (step.outputs.iter())
            .filter(|file| is_kept || !is_unread(file))
            .filter(|file| self.stamps || is_stub(file) && file.is_scratch())
            .cloned()
            .partition(is_stub);
        let draft = |file: &File| File::internal(file.path(Path::new("")).as_os_str());
        for file in stubs.iter().chain(&others) {
            step.rename(file, &draft(file));
        }
        let ptx = others.iter().find(|file| !is_unread(file)).map(draft);
        let target = step.target;
        self.steps.push(step);
        self.make_id(match self.host_id {
            None => ptx.map(|ptx| (UnitContent::Ptx, ptx)),
            Some(_) if module.request.is_rdc() => None,
            Some(_) => stubs.first().map(|stub| (UnitContent::Stub, draft(stub))),
        });
        let host_id = self.host_id.clone().unwrap_or_else(|| module.id.clone());
        for (module_id, files) in [(module.id.clone(), others), (host_id, stubs)] {
            let copies = files.into_iter().map(|file| (draft(&file), file)).collect();
            let stamp = module.step(Builtin::Stamp {
                module_id,
                copies,
                is_kept,
            });
            self.steps
                .extend((!stamp.outputs.is_empty()).then_some(Step { target, ..stamp }));
        }
    }
}
