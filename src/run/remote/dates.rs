//! The dates of the sources in line information. Some releases of ptxas look each source up, which a
//! worker cannot do. They give the same cubin for PTX that states the dates, so a worker gets such PTX.

use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::call::{Obstacle, PortableCall};
use super::toolbox::RunProbe;
use crate::flags::{Flag, FlagEffect, ValueKind};
use crate::inputs::{PtxSource, SourceDate};
use crate::plan::{Arg, Command, File, Step, StepId};
use crate::store::Memo;

/// A kernel with line information, which follows the head of the real PTX in a probe.
const KERNEL: &str = ".visible .entry k()\n{\n.loc 1 1 0\nret;\n}\n";

/// What a ptxas does about a source whose date the PTX does not state.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum DateUse {
    Ignores,
    /// It records the file's date and size, just as if the PTX had stated them.
    LooksUp,
    Unknown,
}

/// The work of making one step's PTX independent of this machine's files.
pub struct Dating<'a> {
    pub id: StepId,
    pub call: &'a PortableCall<'a>,
    pub cwd: &'a Path,
    pub scratch: &'a Path,
    pub memo: &'a Memo,
    pub probe: RunProbe<'a>,
}

impl Dating<'_> {
    /// The PTX that a worker gets in place of `ptx`.
    pub fn for_worker(&self, ptx: Vec<u8>) -> Result<Vec<u8>, Obstacle> {
        let directives = ptx.find_iter(".file").count();
        let sources = || ptx.lines().filter_map(PtxSource::of);
        let fixed = || sources().filter(|source| source.date == SourceDate::Fixed);
        if directives == 0 || fixed().count() == directives {
            return Ok(ptx);
        }
        let obstacle = || "the tool may look at the sources".to_owned();
        // PTX that was written by hand may have a directive in the middle of a line.
        if self.call.flags.has(FlagEffect::Debug) || sources().count() != directives {
            return Err(obstacle());
        }
        let (program, head) = (self.cwd.join(&self.call.tool.path), head(&ptx));
        // Flags change the answer: relocatable code holds a hash of the PTX's text, dates and all.
        let is_file = |flag: &Flag| flag.is_operand() || flag.value_kind() == ValueKind::Output;
        let flags = self.call.flags.words_where(|flag| !is_file(flag));
        let question = ("use of dates", &head, &flags);
        let probe = || self.date_use(&head, &flags);
        match self.memo.remember(&program, &question, probe) {
            Some(DateUse::Ignores) => Ok(ptx),
            Some(DateUse::LooksUp) => with_dates(&ptx, self.cwd).ok_or_else(obstacle),
            Some(DateUse::Unknown) | None => Err(obstacle()),
        }
    }

    /// Assembles a small kernel beside its source, and then without it, as a worker would.
    fn date_use(&self, head: &[u8], flags: &[OsString]) -> Option<DateUse> {
        let [source, input, output] = ["cu", "ptx", "cubin"]
            .map(|ending| File::internal(format!("dates-{}.{ending}", self.id).as_ref()));
        let rest = [
            Arg::file(input.clone()),
            Arg::text("-o"),
            Arg::file(output.clone()),
        ];
        let args = flags.iter().map(Arg::text).chain(rest).collect();
        let command = Command::new(&self.call.tool.path, args);
        let step = Step::probe(command, self.call.step.env.clone());
        let assemble = |ptx: &[u8]| {
            std::fs::write(input.path(self.scratch), ptx).ok()?;
            (self.probe)(step.clone()).is_success().then_some(())?;
            std::fs::read(output.path(self.scratch)).ok()
        };
        let source = source.path(self.scratch);
        let declaration = format!("{KERNEL}.file 1 \"{}\"\n", source.display());
        let ptx = [head, declaration.as_bytes()].concat();
        std::fs::write(&source, KERNEL).ok()?;
        let (here, dated) = (assemble(&ptx)?, with_dates(&ptx, self.cwd)?);
        std::fs::remove_file(&source).ok()?;
        Some(if assemble(&ptx)? == here {
            DateUse::Ignores
        } else if assemble(&dated)? == here {
            DateUse::LooksUp
        } else {
            DateUse::Unknown
        })
    }
}

/// The three directives with which all PTX begins.
fn head(ptx: &[u8]) -> Vec<u8> {
    let directives = ptx
        .lines_with_terminator()
        .filter(|it| it.starts_with(b"."));
    bstr::concat(directives.take(3))
}

/// The PTX with the date and size of each source. `None` if ptxas might still look one up.
fn with_dates(ptx: &[u8], cwd: &Path) -> Option<Vec<u8>> {
    let mut dated = Vec::with_capacity(ptx.len());
    for line in ptx.lines_with_terminator() {
        let Some(source) = PtxSource::of(line).filter(|it| it.date != SourceDate::Fixed) else {
            dated.extend(line);
            continue;
        };
        let is_plain = source.date == SourceDate::Absent
            && line.find_iter("\"").count() == 2
            && line.trim_ascii_end().ends_with(b"\"")
            && !line.contains(&b'\\');
        let meta = cwd.join(source.path).metadata().ok();
        let meta = meta.filter(|it| is_plain && it.mtime() > 0 && it.size() > 0)?;
        dated.extend(line.trim_ascii_end());
        dated.extend(format!(", {}, {}\n", meta.mtime(), meta.size()).bytes());
    }
    Some(dated)
}
