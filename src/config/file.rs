//! `cudrive.toml`: the nearest one above the working directory.

use std::io::Read;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Deserializer};
use toml::Spanned;

use crate::error::{Error, Result};
use crate::system::files;
use crate::text::joined;

const NAME: &str = "cudrive.toml";
const MAX_BYTES: u64 = 1 << 20;

/// A value with its place in the file. Its text is read as a variable's would be.
pub type FileValue = Option<Spanned<Scalar>>;

/// The keys of `cudrive.toml`, as they are written.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct FileKeys {
    pub toolkit: FileValue,
    pub frontend: FileValue,
    pub clang: FileValue,
    #[serde(alias = "search-root", alias = "search_root")]
    pub sysroot_for_search: FileValue,
    pub cache: FileValue,
    #[serde(alias = "no_cache")]
    pub no_cache: bool,
    #[serde(alias = "cache_dir")]
    pub cache_dir: FileValue,
    #[serde(alias = "cache_size")]
    pub cache_size: FileValue,
    #[serde(alias = "base_dir")]
    pub base_dir: FileValue,
    pub memory: FileValue,
    pub jobs: FileValue,
    pub handoff: FileValue,
    pub native: FileValue,
    pub explain: FileValue,
    pub trace: FileValue,
    pub with: FileValue,
    install_toolkit: FileValue,
    pub check: CheckTable,
}

/// `[check]`: a project's requirements, in the words of `cudrive check`'s options.
#[derive(Debug, Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct CheckTable {
    #[serde(deserialize_with = "text")]
    pub cuda: Option<String>,
    #[serde(deserialize_with = "text")]
    pub arch: Option<String>,
    #[serde(deserialize_with = "text")]
    pub driver: Option<String>,
    #[serde(deserialize_with = "text")]
    pub std: Option<String>,
    pub ccbin: Option<PathBuf>,
    #[serde(alias = "no_probe")]
    pub no_probe: bool,
    pub allow: Vec<String>,
    pub deny: Option<String>,
}

/// A value in `cudrive.toml`. It cannot be a float, since TOML reads `12.10` as 12.1.
#[derive(Debug, Deserialize)]
#[serde(
    untagged,
    expecting = "expected text in quotes, a whole number, true, false or a list"
)]
pub enum Scalar {
    Text(String),
    Integer(u64),
    Switch(bool),
    List(Vec<Scalar>),
}

impl Scalar {
    pub fn text(&self) -> String {
        match self {
            Self::Text(text) => text.clone(),
            Self::Integer(number) => number.to_string(),
            Self::Switch(on) => on.to_string(),
            Self::List(items) => joined(items.iter().map(Self::text), ","),
        }
    }
}

fn text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    Scalar::deserialize(deserializer).map(|scalar| Some(scalar.text()))
}

/// A `cudrive.toml` that has been read.
#[derive(Debug)]
pub struct ConfigFile {
    pub path: PathBuf,
    pub keys: FileKeys,
    text: String,
}

impl ConfigFile {
    /// Reads the nearest `cudrive.toml` in or above `cwd`.
    pub fn find(cwd: &Path) -> Result<Option<Self>> {
        cwd.ancestors()
            .map(|dir| dir.join(NAME))
            .find(|path| is_trusted(path))
            .map(Self::read)
            .transpose()
    }

    fn read(path: PathBuf) -> Result<Self> {
        let text = read_text(&path)?;
        let mut file = Self {
            path,
            keys: FileKeys::default(),
            text,
        };
        file.keys = toml::from_str(&file.text).map_err(|error| {
            refusal(error.message()).within(file.place(error.span().map_or(0, |span| span.start)))
        })?;
        if let Some(entry) = &file.keys.install_toolkit {
            return Err(Error::new(
                "`install-toolkit` is not allowed here: a file cannot ask for a download",
            )
            .within(file.place(entry.span().start))
            .fix("pass --install-toolkit, or run `cudrive install`"));
        }
        Ok(file)
    }

    /// `path:line` of a byte offset.
    pub fn place(&self, offset: usize) -> String {
        format!("{}:{}", self.path.display(), line_at(&self.text, offset))
    }

    /// `path` as the file means it: a relative one counts from the file's directory.
    pub fn beside(&self, path: &Path) -> PathBuf {
        self.path.with_file_name("").join(path)
    }

    /// As [`Self::beside`], but a bare name stays one, to be looked up on `PATH`.
    pub fn beside_if_path(&self, program: &Path) -> PathBuf {
        files::program_from(&self.path.with_file_name(""), program)
    }
}

/// The error for what the TOML reader has said of a line.
fn refusal(message: &str) -> Error {
    match message.starts_with("unknown field `remote") {
        true => Error::new("a file cannot set up a server, since it comes with the sources")
            .fix("remove that line, and set CUDRIVE_REMOTE_CACHE or CUDRIVE_REMOTE_EXEC instead"),
        false => Error::new(message.replace("unknown field", "unknown key"))
            .fix("correct or remove that line"),
    }
}

/// Whether `path` is a file of this user's or of root's. Another user's could name any program as
/// the compiler.
pub(super) fn is_trusted(path: &Path) -> bool {
    path.metadata().is_ok_and(|meta| {
        meta.is_file() && [0, rustix::process::geteuid().as_raw()].contains(&meta.uid())
    })
}

pub(super) fn read_text(path: &Path) -> Result<String> {
    let file = fs_err::File::open(path)?;
    if file.metadata()?.len() > MAX_BYTES {
        return Err(
            Error::new(format!("{} is larger than 1 MiB", path.display()))
                .fix("keep only cudrive's settings in it"),
        );
    }
    let mut text = String::new();
    file.take(MAX_BYTES)
        .read_to_string(&mut text)
        .map_err(|error| {
            Error::new(error)
                .within(path.display())
                .fix("save it as UTF-8")
        })?;
    Ok(text)
}

/// The number of the line that a byte offset is in.
pub(super) fn line_at(text: &str, offset: usize) -> usize {
    1 + (text.bytes().take(offset).filter(|&byte| byte == b'\n')).count()
}
