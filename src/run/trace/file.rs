//! The file of a trace: a JSON array with one event on each line, which many processes add to.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;

use bstr::ByteSlice;
use serde::de::IgnoredAny;

/// The end of a trace. Each writer replaces it with its events and writes it again, so the file is always JSON.
const END: &str = "\n]\n";
/// How the trace of every release begins. No other file is ever mended.
const START: &str = "[\n{\"args\":{\"after\":[";
/// How much of a trace's end is searched for its last whole event.
const SEARCHED: u64 = 16 << 20;

/// Adds `events`, which are lines with commas between them. `InvalidData` means that the file is no trace.
pub fn add(path: &Path, events: &str) -> io::Result<()> {
    let (mut file, end) = open(path)?;
    if end == 0 {
        // This may be a pipe, which cannot seek.
        let written = file.write_all(format!("[\n{events}{END}").as_bytes());
        return written.inspect_err(|_| _ = file.set_len(0));
    }
    let added = file.write_all_at(format!(",\n{events}{END}").as_bytes(), end);
    // On a full disk, the other compiles' events stay readable.
    added.inspect_err(|_| {
        _ = file
            .set_len(end + END.len() as u64)
            .and_then(|()| file.write_all_at(END.as_bytes(), end))
    })
}

/// Opens and locks a trace, and says where its next event goes. A missing file is made.
pub fn open(path: &Path) -> io::Result<(File, u64)> {
    let mut file = File::options()
        .read(true)
        .write(true)
        .create(true)
        .truncate(false)
        .open(path)?;
    file.lock()?;
    let length = file.metadata()?.len();
    let end = match length {
        0 => 0,
        _ if last_bytes(&mut file, length, END.len() as u64)? == END.as_bytes() => {
            length - END.len() as u64
        }
        _ => drop_cut_event(&mut file, length)?,
    };
    Ok((file, end))
}

fn last_bytes(file: &mut File, length: u64, count: u64) -> io::Result<Vec<u8>> {
    file.seek(SeekFrom::Start(length.saturating_sub(count)))?;
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Shortens a trace whose writer was killed to its last whole event, and returns its new length.
fn drop_cut_event(file: &mut File, length: u64) -> io::Result<u64> {
    let foreign = || io::Error::new(io::ErrorKind::InvalidData, "it holds something else");
    let mut start = vec![0; length.min(START.len() as u64) as usize];
    file.read_exact_at(&mut start, 0)?;
    if !START.as_bytes().starts_with(&start) {
        return Err(foreign());
    }
    let tail = last_bytes(file, length, SEARCHED)?;
    let end = match end_of_last_event(&tail) {
        Some(end) => length - (tail.len() - end) as u64,
        None if tail.len() as u64 == length && tail.lines().count() <= 2 => 0,
        None => return Err(foreign()),
    };
    file.set_len(end)?;
    file.rewind()?;
    Ok(end)
}

/// Where the last whole event of `text` ends. Only one line after it may hold part of another.
fn end_of_last_event(text: &[u8]) -> Option<usize> {
    let mut rest = text;
    for _ in 0..2 {
        rest = rest.trim_end_with(|c| c.is_ascii_whitespace() || ",]\0".contains(c));
        let (before, line) = rest.rsplit_once_str("\n")?;
        if line.starts_with(b"{") && serde_json::from_slice::<IgnoredAny>(line).is_ok() {
            return Some(rest.len());
        }
        rest = before;
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    const EVENT: &str = r#"{"args":{"after":[1]},"name":"a}, b"}"#;

    #[test]
    fn a_trace_that_was_cut_anywhere_keeps_its_whole_events_and_takes_more() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let whole = format!("[\n{EVENT},\n{EVENT}{END}");
        for length in 0..=whole.len() {
            let cut = &whole[..length];
            fs_err::write(&file, cut).unwrap();
            add(file.path(), EVENT).unwrap();
            let events = vec![EVENT; cut.matches(EVENT).count() + 1].join(",\n");
            let text = fs_err::read_to_string(&file).unwrap();
            assert_eq!(text, format!("[\n{events}{END}"), "after {cut:?}");
        }
    }

    #[test]
    fn another_file_is_left_as_it_is() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let damaged = format!("[\n{EVENT},\nwords\nand more");
        for text in ["int main() {}\n", "[\n{\"mine\":1}", &damaged] {
            fs_err::write(&file, text).unwrap();
            let error = add(file.path(), EVENT).unwrap_err();
            assert_eq!(error.kind(), io::ErrorKind::InvalidData, "{text}");
            assert_eq!(fs_err::read_to_string(&file).unwrap(), text);
        }
    }
}
