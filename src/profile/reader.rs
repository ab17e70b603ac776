//! Cuts a trace into its events. One that ends early, as a killed build's may, keeps its whole ones.

use std::fmt::Display;
use std::io::Read;
use std::path::Path;

use bstr::ByteSlice;
use serde::de::IgnoredAny;

use super::event::Event;
use crate::config::Size;
use crate::error::{Error, Result};

/// The largest trace that is read. It would hold about two million steps.
const MAX_SIZE: u64 = 1 << 30;
/// The most levels of brackets within one event. cudrive writes three.
const MAX_DEPTH: usize = 32;
/// The most bytes of a title or a path, which the sums and the reports may repeat for many steps.
const MAX_NAME: usize = 8 << 10;
/// How much of a file is read to see that it begins like a trace.
const BEGINNING: u64 = 4096;

/// The events of a trace, in the file's order.
#[derive(Debug, Default)]
pub struct Trace {
    pub(super) events: Vec<Event>,
    /// Whether the file ends before its closing bracket.
    pub is_cut: bool,
}

impl Trace {
    /// Reads a file or a pipe. Every error names `path`.
    pub fn read(path: &Path) -> Result<Self> {
        let mut file = fs_err::File::open(path)?;
        // A running build holds this lock while it adds events. Not every file system has locks.
        let _ = file.file().lock_shared();
        let too_large = || {
            Error::new(format!("it is larger than {}", Size(MAX_SIZE)))
                .fix("give each build a new trace")
        };
        let named =
            |error: Error| error.within(format!("cannot read the trace {}", path.display()));
        let size = file.metadata()?.len();
        if size > MAX_SIZE {
            return Err(named(too_large()));
        }
        let mut text = Vec::new();
        file.by_ref().take(BEGINNING).read_to_end(&mut text)?;
        after_bracket(&text).map_err(named)?;
        text.reserve(size as usize);
        file.take(MAX_SIZE).read_to_end(&mut text)?;
        if text.len() as u64 > MAX_SIZE {
            return Err(named(too_large()));
        }
        Self::parse(&text).map_err(named)
    }

    pub fn parse(text: &[u8]) -> Result<Self> {
        let mut rest = after_bracket(text)?;
        // After a crash of the machine, a file may end in zeros that were never written.
        rest = rest.trim_end_with(|c| c == '\0' || c.is_ascii_whitespace());
        let first = rest;
        let from_first_event = first.trim_ascii_start().len();
        let mut trace = Self::default();
        loop {
            rest = rest.trim_ascii_start();
            let is_first = rest.len() == from_first_event;
            let damaged = |why: &dyn Display| {
                let opening = text.find_byte(b'[').unwrap_or_default();
                let before = &text[..opening + 1 + first.len() - rest.len()];
                let line = 1 + memchr::memchr_iter(b'\n', before).count();
                Error::new(format!("it is damaged at line {line}: {why}"))
                    .fix("remove it, and record the build again with `cudrive profile -- COMMAND`")
            };
            let length = match rest {
                b"]" => return Ok(trace),
                [] => None,
                [b'{', ..] => object_length(rest).map_err(|why| damaged(&why))?,
                _ if is_first => return Err(foreign()),
                _ => return Err(damaged(&"an event is expected")),
            };
            let Some(length) = length else {
                return match serde_json::from_slice::<IgnoredAny>(rest) {
                    Err(error) if !error.is_eof() => Err(damaged(&reason(&error))),
                    _ => Ok(Self {
                        is_cut: true,
                        ..trace
                    }),
                };
            };
            let (object, after) = rest.split_at(length);
            match serde_json::from_slice::<Event>(object) {
                Ok(event) if event.longest_name() > MAX_NAME => {
                    return Err(damaged(&format!(
                        "a name is longer than {}",
                        Size(MAX_NAME as u64)
                    )));
                }
                Ok(event) => trace.events.push(event),
                Err(error) => match serde_json::from_slice(object) {
                    Ok(Phase { ph: Some(ph) }) if ph != "X" => {}
                    Ok(Phase { ph: None }) if is_first => return Err(foreign()),
                    _ => return Err(damaged(&reason(&error))),
                },
            }
            rest = match after.trim_ascii_start() {
                [b',', next @ ..] => next,
                end @ ([] | [b']', ..]) => end,
                _ => return Err(damaged(&"no comma follows the event")),
            };
        }
    }

    pub fn is_empty(&self) -> bool {
        self.events.is_empty()
    }

    /// Leaves out the steps that began before this many microseconds after 1970.
    pub fn keep_from(&mut self, start: u64) {
        self.events.retain(|event| event.ts.0 >= start);
    }
}

/// What follows the opening bracket.
fn after_bracket(text: &[u8]) -> Result<&[u8]> {
    let text = text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text);
    match text.trim_ascii_start() {
        [b'[', rest @ ..] => Ok(rest),
        [] => Ok(&[]),
        _ => Err(foreign()),
    }
}

/// For a file of another kind, which nobody should be told to remove.
fn foreign() -> Error {
    Error::new("it is not a list of events")
        .fix("name a file that --trace or CUDRIVE_TRACE has written")
}

/// The length of the object with which `text` begins, or `None` if the text ends within it.
fn object_length(text: &[u8]) -> Result<Option<usize>, String> {
    let (mut depth, mut in_string, mut is_escaped) = (0, false, false);
    for (at, byte) in text.iter().enumerate() {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'"' => in_string = !in_string,
            b'\\' => is_escaped = in_string,
            _ if in_string => {}
            b'{' | b'[' if depth == MAX_DEPTH => {
                return Err(format!("brackets nest more than {MAX_DEPTH} deep"));
            }
            b'{' | b'[' => depth += 1,
            b'}' | b']' if depth == 1 => return Ok(Some(at + 1)),
            b'}' | b']' => depth -= 1,
            _ => {}
        }
    }
    Ok(None)
}

/// What sort of event an object is. Only `X` is a step; another may be a name for a viewer's row.
#[derive(serde::Deserialize)]
struct Phase {
    ph: Option<String>,
}

/// The parser's message without its place, which counts from the event and not from the file.
fn reason(error: &serde_json::Error) -> String {
    let text = error.to_string();
    let reason = text.rsplit_once(" at line ").map_or(&*text, |it| it.0);
    crate::text::shortened(reason, 100)
}
