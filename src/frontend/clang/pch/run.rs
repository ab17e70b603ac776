//! A source's run: its leading statements, as the text from which layers are built.
//!
//! The run may descend into a header that is being edited or cannot be precompiled, and go on with that header's own leading
//! statements. So the stable headers that it includes are precompiled, while the pass reads the rest of it.

use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::leading::{Directive, Leading, Role, protection, statement};
use super::search::{Found, HeaderPlaces};
use super::spelling::FROM_HERE;
use crate::store::Digest;
use crate::system::Stamp;

/// A file whose statements are in a run.
#[derive(Debug)]
pub struct Holder {
    /// Its name, as clang spells it.
    pub path: PathBuf,
    pub stamp: Stamp,
    /// The bytes before its first statement that the pass must still read: those that protect it.
    pub start: usize,
    /// For a header, the statement that includes it.
    pub included_by: Option<Statement>,
    /// The protection of this file and of those that lead to it, outermost first.
    protection: Vec<Directive>,
}

/// An include, a macro or a whole `#if` block, in its place in a run.
#[derive(Debug, Clone)]
pub struct Statement {
    pub holder: Arc<Holder>,
    /// Its first line.
    pub line: usize,
    /// The holder's bytes up to the end of the statement before it, and up to its own.
    pub bytes: std::ops::Range<usize>,
    /// What it stands for in a layer's text. It is the same for all sources that it means the same in.
    pub text: Vec<u8>,
    pub includes: Vec<Found>,
    /// For each include, how many lines of `text` come before it, and its line in the holder.
    pub include_lines: Vec<(usize, usize)>,
    pub has_condition: bool,
}

#[derive(Debug, Clone)]
pub struct Run {
    pub statements: Vec<Statement>,
    /// The file and the line that follow the last statement.
    end: (PathBuf, usize),
}

/// The text of the empty header that stands for the header at `depth` in a layer's list of headers.
pub fn stand_in(depth: usize) -> Vec<u8> {
    format!("// The header at depth {depth} is read by the compile itself.\n").into_bytes()
}

/// The name of the header of cudrive's own that has this text.
pub fn own_name(text: &[u8]) -> String {
    format!("{}.h", Digest::of(text))
}

/// The line that includes that header.
pub fn include_own(text: &[u8]) -> Vec<u8> {
    format!("#include \"{}\"\n", own_name(text)).into_bytes()
}

pub fn count_lines(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}

impl Holder {
    /// The headers that lead from the source to this file, outermost first, with this one.
    pub fn descent(&self) -> Vec<&Self> {
        let Some(statement) = &self.included_by else {
            return Vec::new();
        };
        let mut headers = statement.holder.descent();
        headers.push(self);
        headers
    }

    /// Text that defines the guards, and fails unless the conditions above the statements hold.
    fn entering(&self) -> Vec<u8> {
        let text = |directive: &Directive| match directive.role {
            Role::If => [&directive.text, &b"#else\n#error\n#endif\n"[..]].concat(),
            Role::Macro => directive.text.clone(),
            _ => Vec::new(),
        };
        self.protection.iter().flat_map(text).collect()
    }

    /// The macros with which this file, and those that lead to it, protect themselves.
    pub fn guards(&self) -> impl Iterator<Item = &[u8]> {
        let macros = self.protection.iter().filter(|it| it.role == Role::Macro);
        macros.map(|guard| guard.first_words().1)
    }

    /// Text that takes the guards away again, so that the pass can read the headers.
    fn leaving(&self) -> Vec<u8> {
        let text =
            |name: &[u8]| [b"#ifndef ", name, b"\n#error\n#endif\n#undef ", name, b"\n"].concat();
        self.guards().flat_map(text).collect()
    }
}

impl Statement {
    fn of(
        directives: &[Directive],
        start: usize,
        holder: &Arc<Holder>,
        places: &HeaderPlaces,
    ) -> Option<Self> {
        let (mut text, mut includes, mut include_lines) =
            (holder.entering(), Vec::new(), Vec::new());
        for directive in directives {
            let (_, name) = directive.first_words();
            if directive.role == Role::Macro && holder.guards().any(|guard| guard == name) {
                return None;
            }
            let Role::Include(include) = &directive.role else {
                text.extend(&directive.text);
                continue;
            };
            let found = places.find(&holder.path, include)?;
            include_lines.push((count_lines(&text), directive.line));
            text.extend(include_line(&found));
            includes.push(found);
        }
        // The pass meets the conditions only after the layers, so they must still hold then.
        text.extend([holder.leaving(), holder.entering(), holder.leaving()].concat());
        let is_condition = |directive: &Directive| directive.role == Role::If;
        Some(Self {
            holder: holder.clone(),
            line: directives.first()?.line,
            bytes: start..directives.last()?.end,
            text,
            includes,
            include_lines,
            has_condition: directives
                .iter()
                .chain(&holder.protection)
                .any(is_condition),
        })
    }
}

/// The line with which a layer's text includes the same file.
fn include_line(found: &Found) -> Vec<u8> {
    let (open, name, close) = match found {
        Found::Beside(path) if path.is_relative() => (format!("\"{FROM_HERE}"), path, '"'),
        Found::Beside(path) => ("\"".into(), path, '"'),
        Found::OnPath(include) if include.is_quoted => ("\"".into(), &include.name, '"'),
        Found::OnPath(include) => ("<".into(), &include.name, '>'),
    };
    [
        b"#include ",
        open.as_bytes(),
        name.as_os_str().as_bytes(),
        &[close as u8, b'\n'],
    ]
    .concat()
}

impl Run {
    /// The run of no source, on which only the prelude is built.
    pub fn empty() -> Self {
        Self {
            statements: Vec::new(),
            end: Default::default(),
        }
    }

    pub fn of_source(source: &Path, places: &HeaderPlaces) -> Option<Self> {
        let leading = Leading::read(&places.files.absolute(source))?;
        // A guard that encloses more than statements is entered like a header's. clang warns about
        // `#pragma once` in a source, which would have to come before the warnings of the layers.
        let all = &leading.directives[..];
        let is_guard = |own: &&[Directive]| {
            statement(all).is_none() && own.iter().all(|it| it.role != Role::PragmaOnce)
        };
        let own = protection(all).filter(is_guard).unwrap_or_default();
        let holder = Holder {
            path: source.to_owned(),
            stamp: leading.stamp,
            start: own.last().map_or(0, |last| last.end),
            included_by: None,
            protection: own.to_vec(),
        };
        let mut run = Self::empty();
        run.add(
            &Arc::new(holder),
            &all[own.len()..],
            leading.next_line,
            places,
        );
        Some(run)
    }

    fn add(
        &mut self,
        holder: &Arc<Holder>,
        mut directives: &[Directive],
        next_line: usize,
        places: &HeaderPlaces,
    ) {
        let mut start = holder.start;
        while let Some(first) = statement(directives)
            && let Some(statement) = Statement::of(first, start, holder, places)
        {
            start = statement.bytes.end;
            self.statements.push(statement);
            directives = &directives[first.len()..];
        }
        self.end = (
            holder.path.clone(),
            directives.first().map_or(next_line, |next| next.line),
        );
    }

    /// The run that goes on in the header which the statement `at` includes. `None` unless that is
    /// one certain header of the project, which protects itself.
    pub fn descend(&self, at: usize, places: &HeaderPlaces) -> Option<Self> {
        let outer = self.statements.get(at)?;
        let is_in_block = outer.include_lines.first()?.1 != outer.line;
        let path = places.project_header(outer.includes.first().filter(|_| !is_in_block)?)?;
        places
            .files
            .status(&path)
            .filter(|status| status.kind.is_file())?;
        let leading = Leading::read(&places.files.absolute(&path))?;
        let own = protection(&leading.directives)?;
        let holder = Arc::new(Holder {
            path,
            stamp: leading.stamp,
            start: own.last()?.end,
            included_by: Some(outer.clone()),
            protection: [&outer.holder.protection, own].concat(),
        });
        let mut run = self.clone();
        run.statements.truncate(at);
        run.statements.push(Statement {
            holder: holder.clone(),
            line: 1,
            bytes: holder.start..holder.start,
            text: include_own(&stand_in(holder.descent().len())),
            includes: Vec::new(),
            include_lines: Vec::new(),
            has_condition: false,
        });
        run.add(
            &holder,
            &leading.directives[own.len()..],
            leading.next_line,
            places,
        );
        Some(run)
    }

    /// The lengths past `from` at which a layer may end, which is after a statement that includes something.
    pub fn cuts(&self, from: usize) -> impl DoubleEndedIterator<Item = usize> {
        (from + 1..=self.statements.len())
            .filter(|&end| !self.statements[end - 1].includes.is_empty())
    }

    /// The file and the line of the first include past `covered` statements, or else of the run's end.
    pub fn place_after(&self, covered: usize) -> (&Path, usize) {
        match self
            .cuts(covered)
            .next()
            .map(|end| &self.statements[end - 1])
        {
            Some(next) => (&next.holder.path, next.line),
            None => (&self.end.0, self.end.1),
        }
    }
}

/// The text of these statements.
pub fn text_of(statements: &[Statement]) -> Vec<u8> {
    statements
        .iter()
        .flat_map(|statement| &statement.text)
        .copied()
        .collect()
}
