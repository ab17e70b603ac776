//! Lets the host compile run beside ptxas: it gets an empty fatbin, and the real one goes into
//! its object afterwards. The assembler is also spared the fatbin as megabytes of text.

use std::collections::HashMap;
use std::ffi::OsString;

use crate::flags::FlagEffect::{AddsImage, EmbedsFatbin, NoOrdinaryObject};
use crate::flags::Tool;
use crate::plan::{Action, Arg, Builtin, Command, File, Piece, Step, StepKind, parse_flags};

/// Splits each pair of a fatbinary step and the host compile that includes its output.
pub fn host_beside_ptxas(steps: Vec<Step>) -> Vec<Step> {
    let mut result: Vec<Step> = Vec::with_capacity(steps.len());
    // Where in the result each `.fatbin.c` is written.
    let mut embedded = HashMap::new();
    for step in steps {
        // An unknown tool may read or change any fatbin that is written by then.
        embedded.retain(|_, _| step.kind != StepKind::Unknown);
        let fatbinaries: Vec<_> = step
            .inputs
            .iter()
            .filter_map(|file| embedded.get(file).copied())
            .collect();
        if let (StepKind::Fatbinary, [file]) = (step.kind, step.outputs.as_slice()) {
            embedded.insert(file.clone(), result.len());
        }
        match fatbinaries[..] {
            [at] if let Some([real, rest @ ..]) = split(&result[at], &step) => {
                result[at] = real;
                result.extend(rest);
            }
            _ => result.push(step),
        }
    }
    result
}

/// The four steps that replace such a pair: the real fatbinary, the empty one, the host compile and
/// the rewrite. `None` where the host compiler's object could not be rewritten.
fn split(fatbinary: &Step, host: &Step) -> Option<[Step; 4]> {
    let (Action::Spawn(pack), Action::Spawn(compile)) = (&fatbinary.action, &host.action) else {
        return None;
    };
    let (StepKind::HostCompile, [object]) = (host.kind, host.outputs.as_slice()) else {
        return None;
    };
    let name = object.scratch_name()?;
    // The stub of a device link waits for nvlink anyway.
    if host.inputs.iter().any(|file| !file.is_scratch())
        || parse_flags(Tool::Compiler, &compile.args).has(NoOrdinaryObject)
    {
        return None;
    }
    let beside_object = |suffix: &str| File::scratch(OsString::from_iter([name, suffix.as_ref()]));
    let (fatbin, unfinished) = (beside_object(".fatbin"), beside_object(".host"));

    let pack_flags = parse_flags(Tool::Fatbinary, &pack.args);
    let embed = pack_flags.with(EmbedsFatbin).next()?.span().start;
    let mut real = pack.args.clone();
    real[embed] = Arg::glued("--create=", Piece::File(fatbin.clone()));
    let empty = (pack_flags.iter().filter(|flag| !flag.has(AddsImage)))
        .flat_map(|flag| &pack.args[flag.span()])
        .cloned()
        .collect();
    let mut host_args = compile.args.clone();
    *host_args.iter_mut().rfind(|arg| arg.files().eq([object]))? = Arg::file(unfinished.clone());

    let spawn = |like: &Command, args| {
        Action::Spawn(Command {
            program: like.program.clone(),
            args,
        })
    };
    Some([
        Step {
            action: spawn(pack, real),
            outputs: vec![fatbin.clone()],
            ..fatbinary.clone()
        },
        Step {
            action: spawn(pack, empty),
            inputs: Vec::new(),
            echo: Vec::new(),
            ..fatbinary.clone()
        },
        Step {
            action: spawn(compile, host_args),
            outputs: vec![unfinished.clone()],
            ..host.clone()
        },
        Step::builtin(
            Builtin::FillFatbin {
                object: unfinished,
                fatbin,
                ids: None,
                output: object.clone(),
            },
            host.source.as_deref(),
        ),
    ])
}

#[test]
fn a_fatbinary_that_reads_its_own_output_is_left_alone() {
    let file = File::scratch("k.fatbin.c");
    let command = Command::new("fatbinary", Vec::new());
    let steps = vec![Step {
        inputs: vec![file.clone()],
        outputs: vec![file],
        ..Step::new(StepKind::Fatbinary, Action::Spawn(command))
    }];
    assert_eq!(host_beside_ptxas(steps.clone()), steps);
}
