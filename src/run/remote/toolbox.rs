//! The files that a tool needs on a worker that has only Linux: itself, its loader, its shared
//! libraries and libdevice. They are found and hashed once, and then remembered by their stamps.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use super::call::{Obstacle, PortableCall};
use crate::inputs::loaded_library;
use crate::plan::{Command, Step, Vars};
use crate::remote::{BlobId, Content, Input};
use crate::run::outcome::Outcome;
use crate::store::Memo;
use crate::system::files;

/// The directories of the tool's files on a worker. A run path of `$ORIGIN/../lib` finds the same libraries.
const PROGRAM_DIR: &str = "tool/bin";
const LIBRARY_DIR: &str = "tool/lib";
pub const LIBDEVICE_DIR: &str = "tool/libdevice";

/// A way to run a probe on this machine.
pub type RunProbe<'a> = &'a dyn Fn(Step) -> Outcome;

/// A tool with all that it loads.
#[derive(Serialize, Deserialize)]
pub struct Toolbox {
    /// The words that start it on a worker.
    pub command: Vec<String>,
    files: Vec<ToolFile>,
}

#[derive(Serialize, Deserialize)]
struct ToolFile {
    on_worker: String,
    here: OsString,
    id: BlobId,
}

impl Toolbox {
    /// The files of the call's tool. One compile at a time has the turn to hash, so the others find its answer.
    pub fn of<Turn>(
        call: &PortableCall,
        cwd: &Path,
        memo: &Memo,
        probe: RunProbe,
        take_turn: impl FnOnce() -> Turn,
    ) -> Result<Self, Obstacle> {
        let program = cwd.join(&call.tool.path);
        let libdevice = call.libdevice.map(|path| cwd.join(path));
        let search_path = call.tool.var("LD_LIBRARY_PATH").unwrap_or_default();
        let question = (
            "files for a farm",
            search_path,
            libdevice.as_ref().map(OsString::from),
        );
        if let Ok(known) = memo.remember_resting_on(&program, &question, || Err(())) {
            return Ok(known);
        }
        // The probe may have to wait for a core, which must not hold up the other compiles.
        let libraries = libraries(&program, call.step, probe)?;
        let _turn = take_turn();
        memo.remember_resting_on(&program, &question, || {
            let toolbox = Self::hash(&program, &libraries, libdevice.as_deref(), memo)
                .ok_or("the tool's files cannot be read")?;
            // A library may also turn up earlier on the search path.
            let candidates = std::env::split_paths(search_path).flat_map(|dir| {
                (libraries.iter()).filter_map(move |it| Some(dir.join(it.file_name()?)))
            });
            let watched = (candidates.chain(libraries.iter().cloned()))
                .chain(libdevice.clone())
                .chain(["/etc/ld.so.cache".into()]);
            Ok((toolbox, watched.collect()))
        })
    }

    fn hash(
        program: &Path,
        libraries: &[PathBuf],
        libdevice: Option<&Path>,
        memo: &Memo,
    ) -> Option<Self> {
        let file = |dir: &str, path: &Path| {
            let hash = || {
                tracing::debug!("hashing {} for the farm", path.display());
                BlobId::of_reader(files::open(path)?).ok()
            };
            Some(ToolFile {
                on_worker: format!("{dir}/{}", path.file_name()?.to_str()?),
                here: path.into(),
                id: memo.remember(path, &"SHA-256", hash)?,
            })
        };
        let program = file(PROGRAM_DIR, program)?;
        let loader = files::name(libraries.iter().find(|path| is_loader(path))?);
        let command = vec![
            format!("{LIBRARY_DIR}/{loader}"),
            "--library-path".into(),
            LIBRARY_DIR.into(),
            program.on_worker.clone(),
        ];
        let files = (libraries.iter().map(|path| file(LIBRARY_DIR, path)))
            .chain(libdevice.map(|path| file(LIBDEVICE_DIR, path)))
            .chain([Some(program)]);
        let files = files.collect::<Option<_>>()?;
        Some(Self { command, files })
    }

    pub fn inputs(&self) -> impl Iterator<Item = Input> {
        self.files.iter().map(|file| Input {
            path: file.on_worker.clone(),
            id: file.id,
            content: Content::Tool(file.here.clone().into()),
        })
    }
}

/// The program's shared libraries and its loader, as the loader lists them.
fn libraries(program: &Path, step: &Step, probe: RunProbe) -> Result<Vec<PathBuf>, Obstacle> {
    let listing = ("LD_TRACE_LOADED_OBJECTS".into(), "1".into());
    let env = Vars::new(step.env.iter().cloned().chain([listing]).collect());
    let outcome = probe(Step::probe(Command::new(program, Vec::new()), env));
    let listing = &outcome.messages.stdout;
    let libraries = Vec::from_iter(listing.lines().filter_map(loaded_library));
    let is_whole = outcome.is_success()
        && !listing.contains_str("=> not found")
        && libraries.iter().any(|path| is_loader(path));
    // A library in the working directory would not be found from the next one.
    match is_whole && libraries.iter().all(|path| path.is_absolute()) {
        true => Ok(libraries),
        false => Err("the tool's libraries cannot be listed".into()),
    }
}

fn is_loader(library: &Path) -> bool {
    let name = files::name(library);
    name.starts_with("ld-linux") || name.starts_with("ld64.so")
}
