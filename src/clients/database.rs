//! `compile_commands.json`: its entries, and the nvcc command in one.

use std::ffi::OsString;
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::error::{Error, Result};
use crate::system::files;
use crate::system::is_launcher;

const MAX_BYTES: u64 = 512 << 20;

/// An entry as it was read, so that fields of any other tool survive.
pub type DatabaseEntry = Map<String, Value>;

pub fn read(path: &Path) -> Result<Vec<DatabaseEntry>> {
    let file = fs_err::File::open(path).map_err(|error| {
        Error::new(error)
            .fix("have the build write it: -DCMAKE_EXPORT_COMPILE_COMMANDS=ON in CMake")
    })?;
    let wrong = |cause: String| {
        Error::new(cause)
            .within(path.display())
            .fix("name a build's compile_commands.json")
    };
    let too_large = || wrong(format!("it is larger than {} MiB", MAX_BYTES >> 20));
    if file.metadata()?.len() > MAX_BYTES {
        return Err(too_large());
    }
    // A pipe has no length to go by.
    let mut text = Vec::new();
    if file.take(MAX_BYTES + 1).read_to_end(&mut text)? as u64 > MAX_BYTES {
        return Err(too_large());
    }
    serde_json::from_slice(text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&text))
        .map_err(|error| wrong(format!("not a compilation database: {error}")))
}

/// The fields of a database entry that cudrive reads.
#[derive(Deserialize)]
struct CommandFields {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// The nvcc command of a database entry, split into words.
pub struct NvccCall {
    pub directory: PathBuf,
    pub file: PathBuf,
    pub compiler: PathBuf,
    pub args: Vec<OsString>,
}

impl NvccCall {
    /// Reads an entry's command. `None` for an entry of another compiler, and for one that only
    /// another tool can read.
    pub fn of(entry: &DatabaseEntry) -> Option<Self> {
        let fields = CommandFields::deserialize(entry).ok()?;
        let words = (fields.arguments).or_else(|| shlex::split(&fields.command?))?;
        let mut words = (words.into_iter().map(PathBuf::from)).skip_while(|word| is_launcher(word));
        let compiler = words.next()?;
        let name = files::name(&compiler);
        (name == "cudrive" || name == "nvcc" || name.starts_with("nvcc-")).then(|| Self {
            directory: fields.directory,
            file: fields.file,
            args: words.map(Into::into).collect(),
            compiler: compiler.clone(),
        })
    }
}
