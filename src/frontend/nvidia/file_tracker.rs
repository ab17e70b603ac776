//! Which files a line of the dry run reads and writes.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

use super::facts::NvidiaFacts;
use super::tools::DryRunCommand;
use crate::flags::{Flag, FlagEffect, ValueKind};
use crate::plan::{Arg, File, Piece, Step, StepKind};

/// Works out each step's inputs and outputs, line by line, from what earlier lines have written.
pub struct FileTracker<'a> {
    facts: &'a NvidiaFacts<'a>,
    /// The outputs of the steps so far.
    pub written: HashSet<File>,
    /// The generated files that a generated file includes.
    pub includes: HashMap<File, Vec<File>>,
}

impl<'a> FileTracker<'a> {
    pub fn new(facts: &'a NvidiaFacts<'a>) -> Self {
        Self {
            facts,
            written: HashSet::new(),
            includes: HashMap::new(),
        }
    }

    /// Fills in the step's files from its arguments, which `call` describes. `None` if it reads a
    /// scratch file that no line wrote.
    pub fn connect(
        &mut self,
        step: &mut Step,
        call: &DryRunCommand,
        args: &mut [Arg],
    ) -> Option<()> {
        let generates_id = call.flags.has(FlagEffect::GeneratesModuleId);
        let is_compile = matches!(call.kind, StepKind::Preprocess | StepKind::HostCompile);
        let mut included = Vec::new();
        let mut operands = 0;
        for (at, flag) in (call.flags.iter()).flat_map(|flag| flag.span().map(move |at| (at, flag)))
        {
            let holds_value = at + 1 == flag.span().end && flag.value().is_some();
            let value_kind = match holds_value {
                true => flag.value_kind(),
                false => ValueKind::Unspecified,
            };
            let follows_flag = (args[at.saturating_sub(1)..=at].iter())
                .any(|word| word.leading_text().starts_with(b"-"));
            let word = &mut args[at];
            if let Some(typed) = self.with_plain_name_typed(word, flag, value_kind) {
                *word = typed;
            }
            let files: Vec<_> = word.files().cloned().collect();
            match value_kind {
                ValueKind::Mention => {}
                ValueKind::Location => {
                    if let [file] = files.as_slice()
                        && let Some(source) = file.outside_scratch()
                    {
                        *word = Arg(vec![Piece::Location(self.facts.real_path(source))]);
                    }
                }
                ValueKind::Included => included.push(File::scratch(word.show(Path::new("")))),
                ValueKind::Output => step.outputs.extend(files),
                ValueKind::ModuleId if generates_id => step.outputs.extend(files),
                _ => {
                    let is_operand = !matches!(value_kind, ValueKind::Input | ValueKind::ModuleId);
                    for file in files {
                        operands += usize::from(is_operand);
                        if !file.is_scratch() || self.written.contains(&file) {
                            step.inputs.push(file);
                        } else if is_operand && follows_flag && !is_compile {
                            // A flag that the table lacks names a new file, so the step writes it.
                            step.set_kind(StepKind::Unknown);
                            step.outputs.push(file);
                        } else {
                            return None;
                        }
                    }
                }
            }
        }
        let lacks_output = step.outputs.is_empty() && !call.only_checks();
        if (call.operand_limit()).is_some_and(|limit| operands > limit || lacks_output) {
            // A flag that the table lacks names one of the files, or the output.
            step.set_kind(StepKind::Unknown);
        }
        if !included.is_empty() {
            self.includes.extend(
                step.outputs
                    .iter()
                    .map(|output| (output.clone(), included.clone())),
            );
        }
        match step.kind {
            StepKind::Preprocess | StepKind::HostCompile => self.add_included(&mut step.inputs)?,
            StepKind::Cicc => step
                .inputs
                .extend(self.facts.libdevice.as_ref().map(File::workspace)),
            _ => {}
        }
        Some(())
    }

    /// The word with its file marked as one, if that file has no stand-in and so is plain text in the dry run.
    fn with_plain_name_typed(&self, word: &Arg, flag: &Flag, value_kind: ValueKind) -> Option<Arg> {
        let text = word.as_text()?.as_bytes();
        let name = match value_kind {
            ValueKind::Input => text.rsplit_once_str("file=")?.1,
            ValueKind::Output => flag.value()?.as_bytes(),
            ValueKind::Included
            | ValueKind::Mention
            | ValueKind::Location
            | ValueKind::ModuleId => return None,
            _ if self.facts.asked.passed_through(text) || text.ends_with(b"link.stub") => text,
            _ => return None,
        };
        let file = File::workspace(OsStr::from_bytes(name));
        Some(match &text[..text.len() - name.len()] {
            [] => Arg::file(file),
            flag => Arg::glued(OsStr::from_bytes(flag), Piece::File(file)),
        })
    }

    /// Adds the files that the inputs `#include`: the stub and the fatbin. `None` if no line wrote one.
    fn add_included(&self, inputs: &mut Vec<File>) -> Option<()> {
        let mut next = 0;
        while let Some(file) = inputs.get(next) {
            for included in self.includes.get(file).into_iter().flatten() {
                self.written.get(included)?;
                if !inputs.contains(included) {
                    inputs.push(included.clone());
                }
            }
            next += 1;
        }
        Some(())
    }
}
