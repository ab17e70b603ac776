//! The settings in force: option beats a view's pin beats variable beats `cudrive.toml`.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fmt;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::file::{CheckTable, ConfigFile, FileKeys, FileValue};
use super::values::{self, FrontEndChoice, Handoff, Size};
use super::{BaseDir, Environment, Options, Pin, RemoteSettings};
use crate::cuda::{FrontEndKind, Requirement};
use crate::error::{Error, Result};

const DEFAULT_CACHE_SIZE: Size = Size(10 << 30);

/// The toolkit setting that means the release of the active PyTorch.
pub const TORCH: &str = "torch";

/// Where a setting came from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    Option(&'static str),
    View(PathBuf),
    Variable(&'static str),
    File(PathBuf),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Option(name) | Self::Variable(name) => f.write_str(name),
            Self::View(path) => write!(f, "the view {}", path.display()),
            Self::File(path) => path.display().fmt(f),
        }
    }
}

/// The value of a setting, with where it came from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Setting<T> {
    pub value: T,
    pub origin: Origin,
}

/// Every setting in force, from options, a view's pin, variables and `cudrive.toml`.
#[derive(Debug, Clone, Default)]
pub struct Settings {
    /// A path, a version requirement or [`TORCH`].
    pub toolkit: Option<Setting<OsString>>,
    /// The front end that is asked for. `None` is `auto`.
    pub front_end: Option<Setting<FrontEndKind>>,
    pub clang: Option<Setting<OsString>>,
    pub search_root: Option<PathBuf>,
    pub install_toolkit: bool,
    /// Whether stored results and remembered probes are read and written.
    pub cache: bool,
    /// Where results are stored. `None` where the user has no home.
    pub cache_dir: Option<PathBuf>,
    pub cache_size: u64,
    /// The directory from which the paths in an output count.
    pub base_dir: Option<Setting<BaseDir>>,
    /// Where views and installed toolkits live.
    pub data_dir: PathBuf,
    pub memory: Option<u64>,
    /// The most tools that this user's compiles run at once, all together.
    pub jobs: Option<NonZeroUsize>,
    pub remote: RemoteSettings,
    pub handoff: Handoff,
    /// The LIST that `-arch=native` stands for where there is no GPU.
    pub native: Option<Setting<String>>,
    pub explain: bool,
    pub trace: Option<PathBuf>,
    /// The libraries that `install` adds and `check` requires.
    pub with: Option<Setting<BTreeSet<String>>>,
    /// The directory of `cudrive.toml`.
    pub project_dir: Option<PathBuf>,
    /// `[check]` of `cudrive.toml`.
    pub check: Option<Setting<CheckTable>>,
}

impl Settings {
    /// Reads the settings from all their sources. `view` is the view whose `bin/nvcc` was called,
    /// if one was.
    pub fn resolve(options: &Options, view: Option<&Path>, env: &Environment) -> Result<Self> {
        let file = ConfigFile::find(&env.cwd)?;
        let fallbacks = Fallbacks {
            env,
            file: file.as_ref(),
        };
        let pin = view
            .map(|view| Pin::read(view).map(|pin| (pin, view)))
            .transpose()?;
        let pinned = |field: fn(&Pin) -> Option<OsString>| {
            let (pin, view) = pin.as_ref()?;
            setting(field(pin), Origin::View(view.to_path_buf()))
        };
        let front_end = match (options.frontend, &pin) {
            (Some(choice), _) => setting(choice.named(), Origin::Option("--frontend")),
            (None, Some((pin, view))) => {
                setting(Some(pin.frontend), Origin::View(view.to_path_buf()))
            }
            (None, None) => fallbacks
                .parsed(
                    "CUDRIVE_FRONTEND",
                    |keys| &keys.frontend,
                    values::choice::<FrontEndChoice>,
                )?
                .and_then(|choice| setting(choice.value.named(), choice.origin)),
        };
        let search_root = fallbacks.path(
            options.sysroot_for_search.as_deref(),
            "CUDRIVE_SEARCH_ROOT",
            |keys| &keys.sysroot_for_search,
        );
        if let Some(root) = options
            .sysroot_for_search
            .as_ref()
            .filter(|root| !env.cwd.join(env.with_home(root)).is_dir())
        {
            return Err(Error::new(format!(
                "the search root {} is not a directory",
                root.display()
            ))
            .fix("give --sysroot-for-search the top of an unpacked image"));
        }
        let typed = |path: &Option<OsString>| Some(env.with_home(path.as_ref()?).into());
        let file_allows_cache = !file.as_ref().is_some_and(|file| file.keys.no_cache);
        Ok(Self {
            toolkit: setting(typed(&options.toolkit), Origin::Option("--toolkit"))
                .or_else(|| pinned(|pin| Some(pin.toolkit.clone().into())))
                .or_else(|| {
                    fallbacks.named("CUDRIVE_TOOLKIT", |keys| &keys.toolkit, toolkit_beside)
                }),
            front_end,
            clang: setting(typed(&options.clang), Origin::Option("--clang"))
                .or_else(|| pinned(|pin| pin.clang.clone().map(Into::into)))
                .or_else(|| {
                    fallbacks.named(
                        "CUDRIVE_CLANG",
                        |keys| &keys.clang,
                        ConfigFile::beside_if_path,
                    )
                }),
            search_root,
            install_toolkit: options.install_toolkit,
            cache: !options.no_cache
                && fallbacks
                    .value("CUDRIVE_CACHE", |keys| &keys.cache, values::switch)?
                    .unwrap_or(file_allows_cache),
            cache_dir: fallbacks
                .path(None, "CUDRIVE_CACHE_DIR", |keys| &keys.cache_dir)
                .or_else(|| env.cache_dir()),
            cache_size: fallbacks
                .value("CUDRIVE_CACHE_SIZE", |keys| &keys.cache_size, str::parse)?
                .unwrap_or(DEFAULT_CACHE_SIZE)
                .0,
            base_dir: fallbacks.base_dir(options.base_dir.as_deref())?,
            data_dir: env.data_dir(),
            memory: fallbacks
                .value("CUDRIVE_MEMORY", |keys| &keys.memory, str::parse)?
                .map(|Size(bytes)| bytes),
            jobs: fallbacks.value("CUDRIVE_JOBS", |keys| &keys.jobs, values::count)?,
            remote: RemoteSettings::read(env)?,
            handoff: fallbacks
                .value("CUDRIVE_HANDOFF", |keys| &keys.handoff, values::choice)?
                .unwrap_or_default(),
            native: fallbacks.parsed(
                "CUDRIVE_NATIVE",
                |keys| &keys.native,
                |text| Ok(text.to_owned()),
            )?,
            explain: options.explain
                || fallbacks
                    .value("CUDRIVE_EXPLAIN", |keys| &keys.explain, values::switch)?
                    .unwrap_or(false),
            trace: fallbacks.path(options.trace.as_deref(), "CUDRIVE_TRACE", |keys| {
                &keys.trace
            }),
            with: file.as_ref().and_then(|file| {
                let list = file.keys.with.as_ref()?.get_ref().text();
                setting(
                    Some(values::library_names(&[list])),
                    Origin::File(file.path.clone()),
                )
            }),
            project_dir: file.as_ref().map(|file| file.beside(Path::new(""))),
            check: file.as_ref().and_then(|file| {
                setting(
                    Some(CheckTable {
                        ccbin: (file.keys.check.ccbin.as_ref())
                            .map(|program| file.beside_if_path(&env.with_home(program))),
                        ..file.keys.check.clone()
                    }),
                    Origin::File(file.path.clone()),
                )
            }),
        })
    }
}

fn setting<T>(value: Option<T>, origin: Origin) -> Option<Setting<T>> {
    value.map(|value| Setting { value, origin })
}

/// The file's `toolkit` value, with a path made to count from the file's directory. `12.4` and
/// `>=12` are requirements; `./12` and `cuda` are paths.
fn toolkit_beside(file: &ConfigFile, value: &Path) -> PathBuf {
    let path = file.beside(value);
    match Requirement::meant_by(value.as_os_str(), || path.exists()) {
        Some(_) => value.to_owned(),
        None if value.as_os_str() == TORCH && !path.is_dir() => value.to_owned(),
        None => path,
    }
}

/// Picks one key out of `cudrive.toml`.
type KeyGetter = fn(&FileKeys) -> &FileValue;

/// Where a setting is looked for when no option gives it: the variables, and then the file.
struct Fallbacks<'a> {
    env: &'a Environment,
    file: Option<&'a ConfigFile>,
}

impl Fallbacks<'_> {
    fn named(
        &self,
        variable: &'static str,
        key: KeyGetter,
        anchor: fn(&ConfigFile, &Path) -> PathBuf,
    ) -> Option<Setting<OsString>> {
        setting(
            self.env
                .var(variable)
                .map(|path| self.env.with_home(path).into()),
            Origin::Variable(variable),
        )
        .or_else(|| {
            let file = self.file?;
            let text = key(&file.keys).as_ref()?.get_ref().text();
            setting(
                Some(anchor(file, &self.env.with_home(text)).into()),
                Origin::File(file.path.clone()),
            )
        })
    }

    fn path(
        &self,
        option: Option<&Path>,
        variable: &'static str,
        key: KeyGetter,
    ) -> Option<PathBuf> {
        let fallbacks = || {
            self.named(variable, key, ConfigFile::beside)
                .map(|path| path.value.into())
        };
        option
            .map(|path| self.env.with_home(path))
            .or_else(fallbacks)
            .map(|path| self.env.cwd.join(path))
    }

    fn base_dir(&self, option: Option<&Path>) -> Result<Option<Setting<BaseDir>>> {
        let as_written = |_: &ConfigFile, path: &Path| path.to_owned();
        let typed = option.map(|path| self.env.with_home(path).into());
        let named = setting(typed, Origin::Option("--base-dir"))
            .or_else(|| self.named("CUDRIVE_BASE_DIR", |keys| &keys.base_dir, as_written));
        let Some(Setting { value, origin }) = named.filter(|named| !named.value.is_empty()) else {
            return Ok(None);
        };
        let from = match &origin {
            Origin::File(path) => path.parent().unwrap_or(path),
            _ => &self.env.cwd,
        };
        let value = BaseDir::parse(value.as_ref(), from).map_err(|error| error.within(&origin))?;
        Ok(Some(Setting { value, origin }))
    }

    fn parsed<T>(
        &self,
        variable: &'static str,
        key: KeyGetter,
        parse: fn(&str) -> Result<T>,
    ) -> Result<Option<Setting<T>>> {
        if let Some(text) = self.env.var(variable) {
            let value = parse(&text.to_string_lossy()).map_err(|error| error.within(variable))?;
            return Ok(setting(Some(value), Origin::Variable(variable)));
        }
        let Some((file, entry)) = self
            .file
            .and_then(|file| Some((file, key(&file.keys).as_ref()?)))
        else {
            return Ok(None);
        };
        let value = parse(&entry.get_ref().text())
            .map_err(|error| error.within(file.place(entry.span().start)))?;
        Ok(setting(Some(value), Origin::File(file.path.clone())))
    }

    fn value<T>(
        &self,
        variable: &'static str,
        key: KeyGetter,
        parse: fn(&str) -> Result<T>,
    ) -> Result<Option<T>> {
        Ok(self
            .parsed(variable, key, parse)?
            .map(|setting| setting.value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(
        toml: &str,
        vars: &[(&str, &str)],
        options: &Options,
    ) -> (tempfile::TempDir, Result<Settings>) {
        let dir = tempfile::tempdir().unwrap();
        fs_err::write(dir.path().join("cudrive.toml"), toml).unwrap();
        let env = Environment {
            vars: vars
                .iter()
                .map(|&(name, value)| (name.into(), value.into()))
                .collect(),
            cwd: dir.path().join("build/deep"),
            exe: PathBuf::new(),
        };
        let settings = Settings::resolve(options, None, &env);
        (dir, settings)
    }

    #[test]
    fn option_beats_variable_beats_file() {
        let toml = "toolkit = 'cuda'\nfrontend = 'clang'\nmemory = '2G'\n";
        let options = Options {
            frontend: Some(FrontEndChoice::Auto),
            ..Options::default()
        };
        let (dir, settings) = resolve(
            toml,
            &[("CUDRIVE_FRONTEND", "nvidia"), ("CUDRIVE_MEMORY", "1G")],
            &options,
        );
        let settings = settings.unwrap();
        assert_eq!(settings.front_end, None);
        assert_eq!(settings.memory, Some(1 << 30));
        assert_eq!(settings.toolkit.unwrap().value, dir.path().join("cuda"));
    }

    #[test]
    fn a_tilde_is_the_home_directory_wherever_a_path_is_given() {
        let options = Options {
            toolkit: Some("~/cuda".into()),
            ..Options::default()
        };
        let toml = "cache-dir = '~/cache'\n[check]\nccbin = '~/g++'";
        let vars = [("HOME", "/home/u"), ("CUDRIVE_TRACE", "~/trace")];
        let settings = resolve(toml, &vars, &options).1.unwrap();
        let paths = [
            settings.toolkit.map(|toolkit| toolkit.value.into()),
            settings.cache_dir,
            settings.trace,
            settings.check.unwrap().value.ccbin,
        ];
        assert_eq!(
            paths,
            ["cuda", "cache", "trace", "g++"].map(|name| Some(Path::new("/home/u").join(name)))
        );
    }

    #[test]
    fn a_file_saved_on_windows_reads_the_same() {
        let toml = "\u{feff}toolkit = \">=12.4,<13\"\r\n\r\nfrontend = \"Clang\"\r\n[check]\r\narch = [80, \"sm_90a\"]\r\n";
        let settings = resolve(toml, &[], &Options::default()).1.unwrap();
        assert_eq!(settings.toolkit.unwrap().value, ">=12.4,<13");
        assert_eq!(settings.front_end.unwrap().value, FrontEndKind::Clang);
        assert_eq!(settings.check.unwrap().value.arch.unwrap(), "80,sm_90a");
    }

    #[test]
    fn a_bad_file_is_named_with_its_line() {
        for (toml, cause) in [
            (
                "\n\ntoolkti = '12'",
                "cudrive.toml:3: unknown key `toolkti`",
            ),
            ("[check]\narhc = '80'", "cudrive.toml:2: unknown key `arhc`"),
            ("\nmemory = 'lots'", "cudrive.toml:2: `lots` is not a size"),
            ("toolkit = 12.10", "cudrive.toml:1: expected text in quotes"),
            ("install-toolkit = true", "a file cannot ask for a download"),
            (
                "\nremote-cache = 'grpc://h'",
                ":2: a file cannot set up a server",
            ),
            (
                "[remote]\nexec = 'grpc://h'",
                ":1: a file cannot set up a server",
            ),
        ] {
            let error = resolve(toml, &[], &Options::default()).1.unwrap_err();
            assert!(error.cause.contains(cause), "{error}");
        }
    }
}
