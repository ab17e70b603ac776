//! Which files a line of the dry run reads and writes.

use std::collections::{HashMap, HashSet};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use bstr::ByteSlice;

use super::facts::NvidiaFacts;
use super::tools::{self, GENERATE_MODULE_ID, Role};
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

    /// Fills in the step's files. `None` if it reads a scratch file that no line wrote.
    pub fn connect(&mut self, step: &mut Step, words: &mut [Arg]) -> Option<()> {
        let kind = step.kind;
        let generates_id = words
            .iter()
            .any(|word| word.as_text() == Some(GENERATE_MODULE_ID.as_ref()));
        let mut included = Vec::new();
        let mut operands = 0;
        for at in 1..words.len() {
            let role = tools::role(kind, words, at);
            let follows_flag = words[at - 1].leading_text().starts_with(b"-")
                || words[at].leading_text().starts_with(b"-");
            let word = &mut words[at];
            if let Some(typed) = self.with_plain_name_typed(kind, role, word) {
                *word = typed;
            }
            let files: Vec<_> = word.files().cloned().collect();
            if role.is_none() {
                operands += files.len();
            }
            match role {
                Some(Role::Mentions) => {}
                Some(Role::Locates) => {
                    if let [file] = files.as_slice()
                        && let Some(source) = file.outside_scratch()
                    {
                        *word = Arg(vec![Piece::Location(self.facts.real_path(source))]);
                    }
                }
                Some(Role::Includes) => included.push(File::scratch(word.show(Path::new("")))),
                Some(Role::Writes) => step.outputs.extend(files),
                Some(Role::ModuleId) if generates_id => step.outputs.extend(files),
                Some(Role::Reads | Role::ModuleId) | None => {
                    for file in files {
                        if !file.is_scratch() || self.written.contains(&file) {
                            step.inputs.push(file);
                        } else if role.is_none()
                            && follows_flag
                            && !matches!(kind, StepKind::Preprocess | StepKind::HostCompile)
                        {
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
        let lacks_output = step.outputs.is_empty() && !tools::only_checks(kind, words);
        if tools::operands(kind).is_some_and(|known| operands > known || lacks_output) {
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
    fn with_plain_name_typed(&self, kind: StepKind, role: Option<Role>, word: &Arg) -> Option<Arg> {
        let text = word.as_text()?.as_bytes();
        let name = match role {
            Some(Role::Reads) => text.rsplit_once_str("file=")?.1,
            Some(Role::Writes) if kind == StepKind::Fatbinary => text.split_once_str("=")?.1,
            Some(Role::Writes) => text,
            None if self.facts.asked.passed_through(text) || text.ends_with(b"link.stub") => text,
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
