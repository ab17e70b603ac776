//! Building a layer, once however many compiles want it at the same time.

use std::fs::{self, File, TryLockError};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bstr::ByteSlice;
use tempfile::NamedTempFile;

use super::macros::{Macro, Needs};
use super::pragmas::closing_text;
use super::trial::Leftovers;
use super::{Built, Job, Layer, Precompiled};
use crate::cache::digest::Digest;
use crate::cache::flags;
use crate::cache::manifest::{Manifest, Names, Recorder, Role};
use crate::cache::observe::{Executed, depfile_args};
use crate::cache::record::Record;
use crate::cache::scan::Scan;
use crate::cache::store::touch;
use crate::cache::verdict::Uncacheable;
use crate::plan::{self, Arg};
use crate::system::{Moment, make_private_dir, open_private};

/// In a smaller cache, precompiled headers would crowd out the results, and each other.
const SMALLEST_CACHE: u64 = 256 << 20;
/// How long to wait for another compile's build. That one may have been suspended.
const PATIENCE: Duration = Duration::from_secs(60);

fn wait_for(lock: &Path) -> Option<File> {
    let file = open_private(lock).ok()?;
    let start = Instant::now();
    loop {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if start.elapsed() > PATIENCE => return None,
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(5)),
            // Where the file system has no locks, the worst is to build twice.
            Ok(()) | Err(TryLockError::Error(_)) => return Some(file),
        }
    }
}

pub fn prefix_text(names: &[PathBuf]) -> Vec<u8> {
    names
        .iter()
        .flat_map(|name| [b"#include <", name.as_os_str().as_bytes(), b">\n"].concat())
        .collect()
}

impl<O: Executed> Job<'_, '_, O> {
    /// The file that a layer is compiled from. clang wants to find it whenever the layer is used.
    pub(super) fn prefix_header(
        &self,
        below: &Precompiled,
        names: &[PathBuf],
    ) -> io::Result<PathBuf> {
        let closing = self.own_header(closing_text().as_bytes())?;
        let closing = closing.file_name().unwrap_or_default().display();
        let last_line = format!("#include \"{closing}\"\n");
        self.own_header(
            &[
                below.reopening().as_bytes(),
                &prefix_text(names),
                last_line.as_bytes(),
            ]
            .concat(),
        )
    }

    /// A header of cudrive's own beside the layers, which is named after its text.
    pub(super) fn own_header(&self, text: &[u8]) -> io::Result<PathBuf> {
        let path = self.dir.join(format!("{}.h", Digest::of(text)));
        if !(touch(&path) && fs::read(&path)? == text) {
            let mut file = NamedTempFile::new_in(&self.dir)?;
            file.write_all(text)?;
            file.persist(&path)?;
            self.cache.files.store.count_added(text.len() as u64);
        }
        Ok(path)
    }

    pub(super) fn build(&self, below: &Precompiled, names: &[PathBuf]) -> Option<Layer> {
        if !self.cache.files.store.is_writable() || self.cache.limit < SMALLEST_CACHE {
            return None;
        }
        make_private_dir(&self.dir).ok()?;
        let key = self.recipe.key("layer", below.file(), names);
        let _turn = wait_for(&self.dir.join(format!("{key}.lock")))?;
        let is_met = |needs: &Needs| needs.are_met_by(&self.recipe.macros);
        if let Some(layer) = self.find_with(below, names, is_met) {
            return Some(layer);
        }
        let started = Moment::now();
        let needs = self.needs(below, names)?;
        self.adopt(below, names, &needs, started).or_else(|| {
            let record = self.compile_layer(below, names, needs, started)?;
            let slot = record.save(&self.cache.files, key).ok()?;
            Some(Layer {
                record,
                slot,
                names: names.to_vec(),
                is_new: true,
            })
        })
    }

    /// Runs clang on a prefix header. Returns its outcome, and the headers that it adds to `below`.
    fn run(
        &self,
        header: &Path,
        below: &Precompiled,
        macros: &[Macro],
        action: Vec<Arg>,
    ) -> Option<(O, Vec<PathBuf>)> {
        let depfile = self.cache.new_file();
        let rest = action
            .into_iter()
            .chain(self.include(below))
            .chain(depfile_args(&depfile))
            .chain([Arg::text(header)]);
        let outcome = Some((self.execute)(&self.recipe.step(macros, rest))).filter(O::succeeded)?;
        let mut listed = below.as_if_parsed(self.cache.read_depfile(&depfile)?, header)?;
        listed.retain(|path| path == header || !path.starts_with(&self.dir));
        Some((outcome, listed.split_off(1 + below.headers().count())))
    }

    /// Instantiating a header's templates ahead halves a small compile, but reorders the functions of
    /// a source that calls one of them directly. The prelude only uses the inner workings of
    /// libstdc++'s special functions, which no source calls; of other headers that is not known.
    fn may_instantiate(&self, names: &[PathBuf]) -> bool {
        let flags = &self.call.flags;
        names.is_empty() && flags.forced_includes().is_empty() && !flags.has("-stdlib=libc++")
    }

    fn compile_layer(
        &self,
        below: &Precompiled,
        names: &[PathBuf],
        needs: Needs,
        started: Moment,
    ) -> Option<Record<Built>> {
        let header = self.prefix_header(below, names).ok()?;
        let macros = &needs.used;
        let name = self.cache.new_file();
        let output = self.cache.scratch.path(&name);
        let emit = |more: &[&str]| {
            // With timestamps, a cache that is restored elsewhere would find its headers changed.
            let flags = ["-emit-pch", "-fno-pch-timestamp"]
                .iter()
                .chain(more)
                .flat_map(|flag| ["-Xclang", flag]);
            let output = Arg::file(plan::File::scratch(name.clone()));
            self.run(
                &header,
                below,
                macros,
                flags.chain(["-o"]).map(Arg::text).chain([output]).collect(),
            )
        };
        // clang before 11 does not know the flag.
        let instantiated = self
            .may_instantiate(names)
            .then(|| emit(&["-fpch-instantiate-templates"]));
        let (outcome, headers) = instantiated.flatten().or_else(|| emit(&[]))?;

        // Warnings would vanish on use, and clang would make relative names absolute.
        let is_faithful = outcome.stderr().is_empty()
            && headers.iter().all(|path| path.is_absolute())
            && !macros
                .iter()
                .any(|flag| flag.0.as_bytes().contains_str("__BASE_FILE__"));
        let leftovers = match is_faithful {
            true => self.leftovers(below, names, macros, &headers)?,
            false => Leftovers::Lost,
        };
        let defined = flags::definitions(macros.iter().filter_map(Macro::definition));
        let generated = [prefix_text(names), defined].map(|text| Scan::of(&text));
        let (part, is_known) = match self.cache.record_headers(
            self.call,
            &self.survey,
            &headers,
            Some(below),
            generated.to_vec(),
            started,
        ) {
            Ok(part) => (part, generated.iter().all(|scan| scan.hazard.is_none())),
            // While that header stays as it is, building again would end the same way.
            Err(
                Uncacheable::Clock(path)
                | Uncacheable::Embeds(path)
                | Uncacheable::Unresolved(path),
            ) => {
                let mut recorder =
                    Recorder::new(&self.cache.files, started, Role::Source, Names::default());
                recorder.require(&path).ok()?;
                (recorder.finish(), false)
            }
            Err(_) => return None,
        };
        for lower in below.parts() {
            lower.confirm(&self.cache.files, started).ok()?;
        }
        let manifest = Manifest(vec![
            part,
            self.survey
                .identity
                .confirm(&self.cache.files, started)
                .ok()?,
        ]);
        let (file, reopening) = match leftovers {
            Leftovers::Reopening(text) if is_known => (Some(self.keep(&output).ok()?), text),
            _ => (None, String::new()),
        };
        let headers = headers.into_iter().map(PathBuf::into_os_string).collect();
        Some(Record {
            manifest,
            value: Built {
                file,
                needs,
                headers,
                reopening,
            },
        })
    }

    /// Moves a finished header from the scratch directory into the cache.
    fn keep(&self, built: &Path) -> io::Result<Digest> {
        let digest = Digest::of_reader(File::open(built)?)?;
        let mut file = NamedTempFile::new_in(&self.dir)?;
        let length = io::copy(&mut File::open(built)?, file.as_file_mut())?;
        file.persist(self.path(digest))?;
        self.cache.files.store.count_added(length);
        fs::remove_file(built).map(|()| digest)
    }
}
