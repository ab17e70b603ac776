//! The module id, which names a file's registration code and its anonymous namespaces.

use std::io::{self, BufWriter, Write};
use std::path::PathBuf;

use super::{for_each_line, line_marker};

/// The id has nvcc's shape, `_<hash>_<length>_<file name>_<hash>`, which demanglers know. Line
/// markers and blank lines are left out: they hold the paths of the toolkit and the checkout.
pub fn of(stem: &str, seed: &[u8], inputs: &[PathBuf]) -> io::Result<String> {
    let mut hasher = blake3::Hasher::new();
    let mut text = BufWriter::with_capacity(1 << 16, hasher.update(seed));
    for input in inputs {
        for_each_line(input, |line| {
            if line_marker(line).is_none() && !line.trim_ascii().is_empty() {
                let _ = text.write_all(line);
            }
        })?;
    }
    drop(text);
    let hash = hasher.finalize().to_hex();
    Ok(format!(
        "_{}_{}_{stem}_{}",
        &hash[..8],
        stem.len(),
        &hash[8..16]
    ))
}
