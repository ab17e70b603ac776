//! Building a layer, once however many compiles want it at the same time.

use std::fs::{self, File, TryLockError};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use bstr::ByteSlice;

use super::layer::{Layer, Layers, StoredLayer};
use super::macros::{Macro, MacroUse};
use super::precompiler::{Precompiler, include_lines};
use super::trial::Leftovers;
use crate::flags::FlagEffect;
use crate::inputs::scan::Scan;
use crate::inputs::{
    Manifest, Record, Recorder, Uncacheable, definitions, listed_files, record_headers,
};
use crate::plan::{Arg, StepKind, header_list_args};
use crate::run::Outcome;
use crate::store::Digest;
use crate::system::{Moment, make_private_dir, open_private};

/// The smallest cache in which layers are built. In a smaller one, they would crowd out the results, and each other.
const SMALLEST_CACHE: u64 = 256 << 20;
/// How long to wait for another compile's build. That one may have been suspended.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

fn wait_for(lock: &Path) -> Option<File> {
    let file = open_private(lock).ok()?;
    let start = Instant::now();
    loop {
        match file.try_lock() {
            Err(TryLockError::WouldBlock) if start.elapsed() > LONGEST_WAIT => return None,
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(5)),
            // Where the file system has no locks, the worst is to build twice.
            Ok(()) | Err(TryLockError::Error(_)) => return Some(file),
        }
    }
}

impl Precompiler<'_> {
    /// The layer of `names` on top of `below`, which is built unless another compile has just done so.
    pub(super) fn build(&self, below: &Layers, names: &[PathBuf]) -> Option<Layer> {
        if !self.inputs.store().is_writable() || self.inputs.cache_dir.limit() < SMALLEST_CACHE {
            return None;
        }
        make_private_dir(&self.dir).ok()?;
        let key = self.recipe.key("layer", below.file(), names);
        let _turn = wait_for(&self.dir.join(format!("{key}.lock")))?;
        let is_met = |usage: &MacroUse| usage.are_met_by(&self.recipe.macros);
        if let Some(layer) = self.find_with(below, names, is_met) {
            return Some(layer);
        }
        let started = Moment::now();
        let usage = self.try_macros(below, names)?;
        self.adopt(below, names, &usage, started).or_else(|| {
            let record = self.compile_layer(below, names, usage, started)?;
            let slot = self.inputs.store().add(key, &record)?;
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
        below: &Layers,
        macros: &[Macro],
        action: Vec<Arg>,
    ) -> Option<(Outcome, Vec<PathBuf>)> {
        let (list, _) = self.new_file();
        let rest = action
            .into_iter()
            .chain(self.loading(below).into_iter().map(Arg::text))
            .chain(header_list_args(&list))
            .chain([Arg::text(header)]);
        let outcome =
            Some(self.run_clang(StepKind::PchBuild, macros, rest)).filter(Outcome::is_success)?;
        let mut listed = below.as_if_parsed(listed_files(&list, self.inputs.scratch)?, header)?;
        listed.retain(|path| path == header || !path.starts_with(&self.dir));
        Some((outcome, listed.split_off(1 + below.headers().count())))
    }

    /// Whether the layer's templates may be instantiated as it is built.
    ///
    /// That halves a small compile, but reorders the functions of a source that calls one of them
    /// directly. The prelude only uses the inner workings of
    /// libstdc++'s special functions, which no source calls; of other headers that is not known.
    fn may_instantiate(&self, names: &[PathBuf]) -> bool {
        let flags = &self.call.flags;
        let uses_libcxx = flags
            .values_with(FlagEffect::CxxLibrary)
            .any(|name| name == "libc++");
        names.is_empty() && flags.forced_includes().is_empty() && !uses_libcxx
    }

    fn compile_layer(
        &self,
        below: &Layers,
        names: &[PathBuf],
        usage: MacroUse,
        started: Moment,
    ) -> Option<Record<StoredLayer>> {
        let header = self.prefix_header(below, names).ok()?;
        let macros = &usage.used;
        let (file, output) = self.new_file();
        let emit = |more: &[&str]| {
            // With timestamps, a cache that is restored elsewhere would find its headers changed.
            let flags = ["-emit-pch", "-fno-pch-timestamp"]
                .iter()
                .chain(more)
                .flat_map(|flag| ["-Xclang", flag]);
            let output = Arg::file(file.clone());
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
        let is_faithful = outcome.messages.stderr.is_empty()
            && headers.iter().all(|path| path.is_absolute())
            && !macros
                .iter()
                .any(|flag| flag.0.as_bytes().contains_str("__BASE_FILE__"));
        let leftovers = match is_faithful {
            true => self.leftovers(below, names, macros, &headers)?,
            false => Leftovers::Lost,
        };
        let defined = definitions(macros.iter().filter_map(Macro::definition));
        let generated = [include_lines(names), defined].map(|text| Scan::of(&text));
        let (group, is_known) = match record_headers(
            self.inputs,
            self.call,
            &self.identity,
            &headers,
            below.headers().collect(),
            generated.to_vec(),
            started,
        ) {
            Ok(group) => (group, generated.iter().all(|scan| scan.hazard.is_none())),
            // While that header stays as it is, building again would end the same way.
            Err(
                Uncacheable::Clock(path)
                | Uncacheable::Embeds(path)
                | Uncacheable::Unresolved(path),
            ) => {
                let mut recorder = Recorder::of_sources(self.files(), started);
                recorder.require(&path).ok()?;
                (recorder.finish(), false)
            }
            Err(_) => return None,
        };
        for lower in below.dependencies() {
            Recorder::confirm(lower, self.files(), started).ok()?;
        }
        let manifest = Manifest(vec![
            group,
            Recorder::confirm(&self.identity.files, self.files(), started).ok()?,
        ]);
        let (file, reopening) = match leftovers {
            Leftovers::Reopening(text) if is_known => (Some(self.keep(&output).ok()?), text),
            _ => (None, String::new()),
        };
        let headers = headers.into_iter().map(PathBuf::into_os_string).collect();
        Some(Record {
            manifest,
            value: StoredLayer {
                file,
                macros: usage,
                headers,
                reopening,
            },
        })
    }

    /// Moves a finished header from the scratch directory into the cache.
    fn keep(&self, built: &Path) -> io::Result<Digest> {
        let digest = Digest::of_reader(File::open(built)?)?;
        let copy = |file: &mut File| io::copy(&mut File::open(built)?, file).map(drop);
        self.inputs.cache_dir.create(&self.path(digest), copy)?;
        fs::remove_file(built).map(|()| digest)
    }
}
